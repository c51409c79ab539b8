"""Everything but the model and the recording that decides a scan's result."""

from dataclasses import dataclass, field

from railsense.reading.options import ReadOptions
from railsense.reading.placement import Placement


@dataclass(frozen=True)
class ScanOptions:
    reading: ReadOptions = field(default_factory=ReadOptions)
    placement: Placement = field(default_factory=Placement)
    sensitivity: float | None = None
    """None leaves it as the model has it."""
    cores: int = field(default=1, repr=False, compare=False)
    """How many threads may work on one recording. The result is the same."""
