"""`railsense.scan`: recordings in, a folder of findings out."""

from functools import partial
from pathlib import Path
from typing import Unpack

from railsense.api.arguments import PathLike, Paths, Scanning, as_paths, scan_options
from railsense.api.model import Model, as_model
from railsense.cores import cores
from railsense.errors import RailsenseError, require
from railsense.model.scorer import Scorer
from railsense.output import staged_folder
from railsense.recording.formats import find_recordings
from railsense.scanning.batch.cache import Cache
from railsense.scanning.batch.gather import Batch, Runner, scan_batch
from railsense.scanning.batch.names import name_jobs
from railsense.scanning.batch.threads import run_on_threads
from railsense.scanning.folder import write_scans
from railsense.scanning.options import ScanOptions


def scan(
    model: Model | PathLike,
    recordings: Paths,
    output: PathLike,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    simulated: bool = False,
    **options: Unpack[Scanning],
) -> Batch:
    """Scan files and folders, and write the results into the folder `output`.

    Recordings that an earlier call with the same model, options and `output` has scanned are not
    scanned again. One that cannot be scanned is listed in `failures`; if none can be, this raises.
    `scheduler` is the address of a Dask cluster. `simulated` makes the report say that the data is.
    """
    checked, scorer, folder = scan_options(**options), as_model(model).scorer, Path(output)
    run = _runner(scorer, checked, jobs, scheduler)
    if folder.exists() and not folder.is_dir():
        raise RailsenseError(f"{folder}: is a file, and -o takes a folder. Choose another name.")
    # Read now, so that a fault in one of these is told once and not for every recording.
    _ = checked.placement.log, checked.placement.line, checked.placement.known_assets
    work = name_jobs(_find(as_paths(recordings)))
    cache = Cache(folder, work, scorer, checked)
    batch = scan_batch(work, cache, run)
    with staged_folder(folder) as stage:
        write_scans(batch.scans, stage)
    cache.prune()
    return batch


def _find(paths: list[Path]) -> list[Path]:
    if found := find_recordings(paths):
        return found
    where = ", ".join(map(str, paths)) or "an empty list"
    raise RailsenseError(f"{where}: holds no recordings. Name sounds, tables or folders of them.")


def _runner(scorer: Scorer, options: ScanOptions, jobs: int | None, address: str | None) -> Runner:
    threads = cores(jobs)
    if address is None:
        return partial(run_on_threads, scorer=scorer, options=options, threads=threads)
    if not address.strip():
        raise RailsenseError("--scheduler is empty. Give an address such as tcp://HOST:8786.")
    require("distributed", extra="fleet", purpose="--scheduler")
    from railsense.scanning.batch.cluster import run_on_cluster

    return partial(run_on_cluster, scorer=scorer, options=options, address=address, most=jobs)
