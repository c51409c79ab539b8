"""Which sightings are of one thing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from railsense.history.passes import Sighting
from railsense.model.labels import UNKNOWN
from railsense.scanning.results import QUIET

JOIN_M = 5.0
"""Sightings of one label are one site if no more than this, or their error, lies between them."""
MARGIN_M = 15.0
"""An `unknown` sighting joins a named site if half of it lies this near."""
APART = 3
"""Two spots are one site unless more passes than this saw them apart for each that did not."""
SURE = 0.9
"""A label that never reaches this confidence at a place joins a surer one, as `unknown` does."""


@dataclass
class Group:
    """Sightings on one rail."""

    label: str
    own: list[Sighting]
    """Those that say where it lies."""
    guests: list[Sighting]
    """Doubtful ones with other labels."""

    @property
    def sightings(self) -> list[Sighting]:
        return self.own + self.guests

    @property
    def rail(self) -> str:
        return self.own[0].rail

    @property
    def reach(self) -> tuple[float, float]:
        return min(seen.start for seen in self.own), max(seen.end for seen in self.own)

    @property
    def confidence(self) -> float:
        return max(seen.finding.confidence for seen in self.sightings)

    @property
    def is_quiet(self) -> bool:
        return 2 * sum(map(is_quiet, self.own)) > len(self.own)


def is_quiet(seen: Sighting) -> bool:
    return seen.finding.kind == QUIET or (seen.finding.severity_db or 0) < 0


def find_groups(sightings: Sequence[Sighting]) -> list[Group]:
    """Join one rail's sightings by label; doubtful ones go to a surer site where there is one.

    A window that holds only the edge of a fault is often given another label, or `unknown`.
    """
    named = _link(seen for seen in sightings if seen.finding.label != UNKNOWN)
    sure = [group for group in named if group.confidence >= SURE]
    doubtful = _absorb(sure, [group for group in named if group.confidence < SURE])
    unknown = [Group(UNKNOWN, [seen], []) for seen in sightings if seen.finding.label == UNKNOWN]
    strays = _absorb(sure + doubtful, unknown)
    return sure + list(map(_by_majority, doubtful)) + _link(group.own[0] for group in strays)


def _by_majority(group: Group) -> Group:
    """Call a doubtful site `unknown` if most of the scans that saw it gave it no other name."""
    naming = {seen.visit for seen in group.own}
    if 2 * len(naming) >= len({it.visit for it in group.sightings if not it.is_change}):
        return group
    return Group(UNKNOWN, group.sightings, [])


def _absorb(hosts: list[Group], guests: list[Group]) -> list[Group]:
    """Add each guest's sightings to the host that it overlaps most; return those that fit none."""
    if not hosts:
        return guests
    (starts, ends), strays = np.array([host.reach for host in hosts]).T, []
    for guest in guests:
        start, end = guest.reach
        shared = np.minimum(ends, end) - np.maximum(starts, start)
        near = np.minimum(ends + MARGIN_M, end) - np.maximum(starts - MARGIN_M, start)
        fits = np.flatnonzero((shared >= -JOIN_M) & (2 * near >= end - start))
        if len(fits):
            hosts[fits[shared[fits].argmax()]].guests += guest.sightings
        else:
            strays.append(guest)
    return strays


def _link(sightings: Iterable[Sighting]) -> list[Group]:
    alike: dict[tuple[str, bool], list[Sighting]] = defaultdict(list)
    for seen in sightings:
        alike[seen.finding.label, seen.finding.label == UNKNOWN and is_quiet(seen)].append(seen)
    return [
        Group(label, members, [])
        for (label, _), own in alike.items()
        for chain in _chains(own)
        for members in _clusters(chain)
    ]


def _slack(seen: Sighting) -> float:
    return max(JOIN_M, seen.error_m)


def _chains(sightings: list[Sighting]) -> Iterator[list[Sighting]]:
    """Yield the sets in which each sighting touches another."""
    chain: list[Sighting] = []
    reach = -np.inf
    for seen in sorted(sightings, key=lambda seen: seen.start - _slack(seen)):
        if chain and seen.start - _slack(seen) > reach:
            yield chain
            chain = []
        chain.append(seen)
        reach = max(reach, seen.end + _slack(seen))
    yield chain


def _clusters(chain: list[Sighting]) -> list[list[Sighting]]:
    """Gather sightings around their mean stretch, the shortest first.

    Touching alone would not do: over many passes, chance findings join a whole line into one site.
    """
    clusters: list[list[Sighting]] = []
    starts, ends, slacks = np.empty((3, len(chain)))
    bridges: dict[tuple[int, int], set[int]] = defaultdict(set)
    for seen in sorted(chain, key=lambda seen: (seen.end - seen.start, seen.start)):
        count = len(clusters)
        shared = np.minimum(ends[:count], seen.end) - np.maximum(starts[:count], seen.start)
        near = np.flatnonzero(shared >= -np.maximum(slacks[:count], _slack(seen))).tolist()
        if not near:
            clusters.append([seen])
            starts[count], ends[count], slacks[count] = seen.start, seen.end, _slack(seen)
            continue
        best = max(near, key=shared.__getitem__)
        clusters[best].append(seen)
        for means, value in (starts, seen.start), (ends, seen.end), (slacks, _slack(seen)):
            means[best] += (value - means[best]) / len(clusters[best])
        for other in near:
            if other != best and shared[other] > 0:
                bridges[best, other].add(seen.visit)
    return _bridged(clusters, bridges)


def _bridged(
    clusters: list[list[Sighting]], bridges: dict[tuple[int, int], set[int]]
) -> list[list[Sighting]]:
    """Join two clusters that enough passes saw as one thing."""
    visits = [{seen.visit for seen in cluster} for cluster in clusters]
    homes = list(range(len(clusters)))
    for (one, other), whole in bridges.items():
        whole = whole | bridges.get((other, one), set())
        if APART * len(whole) >= max(len(visits[one] - whole), len(visits[other] - whole)):
            old, new = homes[other], homes[one]
            homes = [new if home == old else home for home in homes]
    joined: dict[int, list[Sighting]] = defaultdict(list)
    for home, cluster in zip(homes, clusters, strict=True):
        joined[home] += cluster
    return list(joined.values())
