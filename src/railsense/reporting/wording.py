"""Numbers as pages show them. Each function is also a filter in the templates."""

from collections.abc import Callable


def counted(count: int, noun: str) -> str:
    """Return "1 finding" or "1,200 findings"."""
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith(("s", "ch")) else "s")


def percent(share: float) -> str:
    """Return a share from 0 to 1 as "97.5%". Rounding never makes it all or nothing."""
    share = round(share, 9)
    return f"{100 * (min(max(share, 0.001), 0.999) if 0 < share < 1 else share):.1f}%"


def duration(seconds: float) -> str:
    """Return "2.5 s", "4 min 10 s" or "2 h 05 min"."""
    if seconds < 59.5:
        return f"{seconds:.3g} s"
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes} min {rest:02} s"
        if minutes < 60
        else "{} h {:02} min".format(*divmod(minutes, 60))
    )


def clock(seconds: float) -> str:
    """Return a time within a recording as a player shows it: "4:10.5" or "2:05:00.0"."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    head = f"{minutes}" if minutes < 60 else "{}:{:02}".format(*divmod(minutes, 60))
    return f"{head}:{tenths / 10:04.1f}"


def km(chainage_m: float | None) -> str:
    """Return a chainage in kilometres, to the metre, or a dash if it is unknown."""
    return "–" if chainage_m is None else f"{chainage_m / 1000:z.3f}"


FILTERS: dict[str, Callable[..., str]] = {
    function.__name__: function for function in (counted, percent, duration, clock, km)
}
