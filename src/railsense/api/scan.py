"""`railsense.scan`: recordings in, a folder of findings out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from railsense.api.arguments import PathLike, Paths, Scanning, as_paths, scan_options
from railsense.api.model import Model, as_model
from railsense.errors import RailsenseError
from railsense.output import staged_folder
from railsense.recording.formats import find_recordings, open_recording
from railsense.scanning.folder import write_scans
from railsense.scanning.results import Finding, Scan, worst_first
from railsense.scanning.whole import scan_recording


@dataclass(frozen=True)
class Batch:
    """The scans of the recordings that could be read, and a message for each of the others."""

    scans: tuple[Scan, ...]
    failures: tuple[str, ...]

    @property
    def findings(self) -> list[Finding]:
        """Those of all recordings, worst first."""
        return worst_first(finding for scan in self.scans for finding in scan.findings)


def scan(
    model: Model | PathLike,
    recordings: Paths,
    output: PathLike,
    *,
    jobs: int | None = None,
    **options: Unpack[Scanning],
) -> Batch:
    """Scan files and folders, and write the results into the folder `output`."""
    checked, scorer = scan_options(**options), as_model(model).scorer
    scans, failures = [], []
    for path in find_recordings(as_paths(recordings)):
        try:
            scans.append(scan_recording(scorer, open_recording(path, checked.reading), checked))
        except RailsenseError as error:
            failures.append(str(error))
    if not scans:
        raise RailsenseError("\n".join(failures))
    with staged_folder(Path(output)) as stage:
        write_scans(scans, stage)
    return Batch(tuple(scans), tuple(failures))
