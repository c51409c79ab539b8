"""What a user may tell a reader about a file."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from railsense.errors import RailsenseError
from railsense.recording.limits import MAX_RATE_HZ

Names = str | Sequence[str] | None
Units = str | Mapping[str, str] | Sequence[tuple[str, str]] | None


@dataclass(frozen=True)
class ReadOptions:
    """The options `--rate`, `--channels`, `--units` and `--columns`."""

    rate: float | None = None
    """Of a file that carries no time. A file's own rate wins, with a warning."""
    channels: tuple[str, ...] | None = None
    """The channels to keep, in this order."""
    units: tuple[tuple[str, str], ...] = ()
    """Pairs of a column, by its own or its fixed name, and a unit such as `g` or `0.122mg`."""
    columns: tuple[str, ...] | None = None
    """A name for every column, in place of the file's own."""

    @classmethod
    def parse(
        cls,
        *,
        rate: float | None = None,
        channels: Names = None,
        units: Units = None,
        columns: Names = None,
    ) -> "ReadOptions":
        """Check options given as on the command line, or as sequences and mappings."""
        if rate is not None and not 0 < rate <= MAX_RATE_HZ:
            raise RailsenseError(f"--rate must be above 0 and at most {MAX_RATE_HZ} Hz: {rate:g}.")
        kept = _names(channels)
        if kept is not None and (not all(kept) or len(set(map(str.lower, kept))) < len(kept)):
            raise RailsenseError("--channels must name each channel once, as in ax,ay,az.")
        return cls(None if rate is None else float(rate), kept, _pairs(units), _names(columns))


def unused_rate(options: ReadOptions, rate: float) -> tuple[str, ...]:
    """Return the problem to report if `--rate` differs from a file's own `rate`, which wins."""
    if options.rate is None or math.isclose(options.rate, rate, rel_tol=1e-6):
        return ()
    return (f"--rate {options.rate:g} was not used, as the file's own rate is {rate:.6g} Hz",)


def _names(names: Names) -> tuple[str, ...] | None:
    if names is None:
        return None
    listed = names.split(",") if isinstance(names, str) else names
    return tuple(name.strip() for name in listed) or None


def _pairs(units: Units) -> tuple[tuple[str, str], ...]:
    if isinstance(units, str):
        units = [item.rpartition("=")[::2] for item in units.split(",") if item.strip()]
    items = units.items() if isinstance(units, Mapping) else units or ()
    pairs = tuple((column.strip(), unit.strip()) for column, unit in items)
    for column, unit in pairs:
        if not column or not unit:
            raise RailsenseError(
                f"--units takes COLUMN=UNIT pairs, as in ax=g,Speed=km/h, not {column or unit!r}."
            )
    return pairs
