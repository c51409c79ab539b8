"""A trained model, as `train` and `load` return it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypedDict, Unpack

from railsense.api.arguments import Scanning, scan_options
from railsense.api.checking import checked
from railsense.api.inputs import PathLike
from railsense.cores import cores, limit_threads
from railsense.errors import RailsenseError, warn
from railsense.live.stream import Stream
from railsense.model.card import Card
from railsense.model.file import load_model, save_model
from railsense.model.scorer import Scorer
from railsense.reading.formats import open_recording
from railsense.reading.options import ReadOptions, Units
from railsense.recording.recording import Channel, Recording
from railsense.scanning.results import Scan


class Streaming(TypedDict, total=False):
    """Those options of a scan that also hold for pushed samples."""

    speed: float | None
    start_km: float | None
    route: PathLike | None
    assets: PathLike | None
    sensitivity: float | None


class Model:
    """Scans recordings. It needs neither scikit-learn nor PyTorch."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer

    def __repr__(self) -> str:
        return f"<Model {self.card.recipe} at {self.card.rate_hz:g} Hz: {', '.join(self.classes)}>"

    @property
    def card(self) -> Card:
        """What the model takes, what it says, and how well it did."""
        return self.scorer.card

    @property
    def classes(self) -> tuple[str, ...]:
        return self.card.classes

    @checked
    def save(self, path: PathLike) -> None:
        """Write the model file. An earlier file stays whole unless this succeeds."""
        save_model(self.scorer, Path(path))

    @checked
    def scan(
        self,
        recording: Recording | PathLike,
        *,
        jobs: int | None = None,
        **options: Unpack[Scanning],
    ) -> Scan:
        """Return the findings and the scored windows of one recording. Nothing is written.

        `jobs` and the other options are those of `railsense.scan`.
        """
        from railsense.scanning.finished import scan_recording

        settled = replace(scan_options(**options), cores=cores(jobs))
        if not isinstance(recording, Recording):
            recording = open_recording(Path(recording), settled.reading)
        elif settled.reading != ReadOptions():
            raise RailsenseError(
                "rate, channels, units and columns say how to read a file. This recording has "
                "been read already: give them to railsense.read."
            )
        with limit_threads():
            scan = scan_recording(self.scorer, recording, settled)
        if scan.misfit:
            warn(scan.misfit)
        for problem in scan.problems:
            warn(f"{recording.path or recording.name}: {problem}")
        return scan

    @checked
    def stream(
        self,
        rate: float | None = None,
        *,
        channels: str | Sequence[str | Channel] | None = None,
        units: Units = None,
        name: str = "stream",
        **options: Unpack[Streaming],
    ) -> Stream:
        """Start a live scan: `push` arrays to it, and `close` it.

        `channels` names the rows of a block. The rate, the channels and their units are the
        model's own (see `card`) unless they are stated, as in `units={"az": "g"}`.
        """
        if isinstance(channels, str):
            channels = [it.strip() for it in channels.split(",")]
        rows = list(channels or self.card.channels)
        names = [it if isinstance(it, str) else it.name for it in rows]
        settled = scan_options(rate=rate, channels=names, units=units, **options)
        return Stream(self.scorer, rows, settled, name)


@checked
def load(path: PathLike) -> Model:
    """Read a model file, and check it against its test vector."""
    with limit_threads():
        return Model(load_model(Path(path)))


def as_model(model: Model | PathLike) -> Model:
    """Return a model, loading it if a path is given."""
    return model if isinstance(model, Model) else load(model)
