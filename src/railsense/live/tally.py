"""How much of a live stream was assessed, and when a channel stops or starts being so."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from railsense.model.labels import NOT_ASSESSED
from railsense.scanning.results import WindowScore

Row = dict[str, Any]
"""An event, as the keys and values of one JSON line."""


class Tally:
    """Each second counts once per channel, for the first window that covers it."""

    def __init__(self) -> None:
        self.latest: dict[str, WindowScore] = {}
        self._seconds: dict[str | None, float] = defaultdict(float)

    def take(self, windows: Iterable[WindowScore]) -> Iterator[Row]:
        """Yield `not_assessed` where a channel gets a new reason, `assessed` where it has none."""
        for window in windows:
            before = self.latest.get(window.channel)
            self.latest[window.channel] = window
            reason = _reason(window)
            self._seconds[reason] += window.end_s - (before.end_s if before else 0)
            if reason != (_reason(before) if before else None):
                change = {"channel": window.channel, "start_s": window.start_s}
                if reason:
                    yield {"event": NOT_ASSESSED, **change, "reason": reason}
                else:
                    yield {"event": "assessed", **change}

    @property
    def is_whole(self) -> bool:
        """Whether every channel's latest window was assessed."""
        return not any(map(_reason, self.latest.values()))

    def summary(self) -> Row:
        """Return each channel's latest label, and the seconds so far, averaged over channels."""
        seconds = {key: round(it / len(self.latest), 3) for key, it in self._seconds.items()}
        return {
            "channels": {
                name: {"label": window.label, "reason": _reason(window)}
                for name, window in self.latest.items()
            },
            "assessed_s": seconds.pop(None, 0.0),
            "not_assessed_s": seconds,
        }


def _reason(window: WindowScore) -> str | None:
    return window.reason if window.label == NOT_ASSESSED else None
