"""What a reader of the list must be told first: what it lacks, and what is out of date."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from railsense.history.results import Site
from railsense.history.rides import Ride
from railsense.history.trends import STALE_PASSES
from railsense.scanning.folder import Failure


def is_latest(failure: Failure, folder: Path, rides: Sequence[Ride]) -> bool:
    """Return whether a recording that failed may be later than all rides, which are in order.

    Its clock is unknown. Its name tells, if the names beside it are in order; else its file's date.
    """
    names = [_in_numbers(ride.scan.recording) for ride in rides if ride.folder == folder]
    if rides[-1].folder == folder and len(names) > 1 and names == sorted(names):
        return _in_numbers(failure.recording) > names[-1]
    latest = rides[-1].scan.start
    return not (latest and failure.modified) or failure.modified > latest.astimezone()


def _in_numbers(name: str) -> str:
    """Return a name by which `ride_9` sorts before `ride_10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def list_notices(
    failures: Sequence[tuple[Failure, bool]],
    set_aside: Mapping[str, str],
    sites: Sequence[Site],
    *,
    all_stale: bool,
) -> Iterator[str]:
    """Each failure comes with whether it is the latest recording."""
    for failure, latest in sorted(failures, key=lambda it: not it[1]):
        if latest:
            yield (
                f"The latest recording, {failure.recording}, failed to scan, so every trend is "
                f"stale. Mend it or move it away, and scan again. {failure.message}"
            )
        else:
            yield f"{failure.recording} failed to scan, and is left out. {failure.message}"
    for name, cause in set_aside.items():
        yield f"{name} is set aside: {cause}"
    stale = sum(site.trend == "stale" for site in sites)
    if all_stale and not any(latest for _, latest in failures):
        yield "The latest recording assessed nothing, so every trend is stale."
    elif stale and not all_stale:
        yield (
            f"The last {STALE_PASSES} passes did not assess {stale} of the {len(sites)} sites, so "
            f"{'its' if stale == 1 else 'their'} trend is stale."
        )
