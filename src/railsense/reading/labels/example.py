"""One thing to learn from."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Example:
    """A recording, or the stretch of it from `start_s` to `end_s`, with its label."""

    path: Path
    label: str | None
    run: str
    """Examples of one run stay on one side of every split."""
    fold: str | None = None
    start_s: float | None = None
    end_s: float | None = None
    channel: str | None = None
    """The one rail that the label holds for; None for all."""
    speed_kmh: float | None = None
    """For a recording that states no speed of its own."""
    amount: float | None = None
    """How much of it there is, from the manifest's column that `--amount` names."""
