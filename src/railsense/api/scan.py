"""`railsense.scan`: recordings in, a folder of findings out."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Unpack

import polars as pl

from railsense.api.arguments import Scanning, scan_options
from railsense.api.checking import checked
from railsense.api.inputs import PathLike, Paths, as_paths, recordings_in
from railsense.api.model import Model, as_model
from railsense.api.simulate import is_simulated
from railsense.batch.cache import Cache
from railsense.batch.gather import Runner, gather
from railsense.batch.local import run_locally
from railsense.batch.names import name_jobs
from railsense.batch.worker import Job, Teacher
from railsense.cores import cores, limit_threads
from railsense.errors import MisfitWarning, RailsenseError, require, warn
from railsense.model.scorer import Scorer
from railsense.output import as_text, staged_folder
from railsense.reporting.coverage import all_windows
from railsense.reporting.scan_folder import GEOJSON, LABELS, PAGE, write_reports
from railsense.scanning.chainage import share_chainage
from railsense.scanning.folder import FINDINGS, INDEX, WINDOWS, Failure, write_scans
from railsense.scanning.options import ScanOptions
from railsense.scanning.results import Finding, Scan, worst_first

RESULTS = (FINDINGS, WINDOWS, INDEX, PAGE, GEOJSON)


@dataclass(frozen=True)
class Batch:
    """The scans of the recordings that could be read, and a message for each of the others."""

    scans: tuple[Scan, ...]
    """In the order given. Only the worst findings of the whole batch have excerpts."""
    failures: tuple[str, ...]
    resumed: int = 0
    """How many of the scans an earlier run had already made."""

    @property
    def findings(self) -> list[Finding]:
        """Those of all recordings, worst first."""
        return worst_first(finding for scan in self.scans for finding in scan.findings)

    @property
    def duration_s(self) -> float:
        return sum(scan.duration_s for scan in self.scans)

    @property
    def not_assessed_s(self) -> dict[str, float]:
        """By reason, longest first. One rail's second counts half in a recording of two rails."""
        totals = (
            all_windows(self.scans)
            .with_columns(pl.col("seconds") / pl.n_unique("channel").over("recording"))
            .filter(assessed=False)
            .group_by("reason")
            .agg(pl.sum("seconds").round(6))
        )
        return dict(Counter(dict(totals.sort("reason").iter_rows())).most_common())


@checked
def scan(
    model: Model | PathLike | None,
    recordings: Paths,
    output: PathLike,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[Scanning],
) -> Batch:
    """Scan files and folders, and write the results into the folder `output`.

    Recordings that an earlier call with the same model, options and `output` has scanned are not
    scanned again. One that cannot be scanned is listed in `failures`; if none can be, this raises.

    Parameters
    ----------
    model
        A model or its file. With None, each recording is its own training data.
    recordings
        Files, and folders to search for them.
    output
        The folder. Earlier results are replaced, but never a file that a person wrote or edited.
    jobs
        How many cores to use; by default all.
    scheduler
        The address of a Dask cluster, such as "tcp://HOST:8786".
    **options
        The command's options of the same names. To read the files: `rate`, `channels`, `units`
        and `columns`. To place the findings: `gps`, `speed` (km/h), `start`, `start_km`, `route`,
        `line`, `stops`, `first_stop`, `last_stop` and `assets`. To judge them: `sensitivity`.

    Examples
    --------
    >>> batch = railsense.scan(None, "rides", "scans", route="line4.geojson")
    >>> worst = batch.findings[0]
    >>> worst.kind, worst.rail, worst.start_m
    """
    settings, folder = scan_options(**options), Path(output)
    scorer = _teacher() if model is None else as_model(model).scorer
    run = _runner(scorer, settings, jobs, scheduler)
    # Read now, so that a fault in one of these is told once and not for every recording.
    _ = settings.placement.log
    settings.placement.read_maps()
    work = name_jobs(recordings_in(as_paths(recordings)))
    if len(work) > 1 and settings.placement.states_a_time:
        raise RailsenseError(
            f"--start gives one time, but there are {len(work)} recordings. Scan them one at a "
            "time; or, if they have clocks of their own, give only the zone, as in --start +01:00."
        )
    cache = Cache(folder, work, scorer, settings)
    with (
        staged_folder(folder, "scan", expected=RESULTS, editable=[f"{LABELS}/*"]) as stage,
        limit_threads(),
    ):
        scans, failures, resumed = gather(work, cache, run)
        batch = Batch(share_chainage(list(scans.values())), tuple(failures.values()), resumed)
        left_out = [Failure.of(job.name, job.path, message) for job, message in failures.items()]
        write_scans(batch.scans, stage, left_out)
        write_reports(
            batch.scans,
            scorer.card if isinstance(scorer, Scorer) else None,
            stage,
            failures=batch.failures,
            simulated=is_simulated(work[0].path),
            marks_from=folder,
        )
        cache.prune()
    _warn_of_problems(scans)
    return batch


def _warn_of_problems(scans: Mapping[Job, Scan]) -> None:
    """Tell each misfit, and then each problem once, however many recordings have it."""
    sufferers = defaultdict(list)
    for job, scanned in scans.items():
        if scanned.misfit:
            warn(f"{as_text(job.given)}: {scanned.misfit}", MisfitWarning)
        for problem in scanned.problems:
            sufferers[problem].append(as_text(job.given))
    for problem, (first, *others) in sufferers.items():
        warn(f"{first}{f' and {len(others):,} more' if others else ''}: {problem}")


def _teacher() -> Teacher:
    from railsense.learning.rides import learn_ride  # a scan with a model does without it

    return learn_ride


def _runner(
    scorer: Scorer | Teacher, options: ScanOptions, jobs: int | None, address: str | None
) -> Runner:
    allowed = cores(jobs)
    if address is None:
        return partial(run_locally, scorer=scorer, options=options, cores=allowed)
    if not address.strip():
        raise RailsenseError("--scheduler is empty. Give an address such as tcp://HOST:8786.")
    require("distributed", extra="fleet", purpose="--scheduler")
    from railsense.batch.cluster import run_on_cluster

    return partial(run_on_cluster, scorer=scorer, options=options, address=address, most=jobs)
