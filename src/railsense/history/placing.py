"""Give all rides their places on one line, each by the best that it has, or set it aside."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.history.centreline import Centreline
from railsense.history.guide import Guide
from railsense.history.legs import find_legs
from railsense.history.memo import Memo
from railsense.history.pinning import pin
from railsense.history.refining import Refiner
from railsense.history.rides import Ride
from railsense.history.series import window_means
from railsense.track.rails import RAILS
from railsense.track.route import OFF_ROUTE_M

LONGEST_M = 2e6
MATCHED_M = 5.0
"""How far a ride may be off the others where the signal bears out its places."""
SOUND_M = 20.0
"""How far, if it has no curves to go by."""
CENTRING_M = 10.0
"""The step at which the line is moved to where most passes had it."""
COURSE_M = 5.0
SEEDS = 10
"""So many rides are tried as the first of the line, until most of the others join one."""
LEAST_SHARE = 0.1
"""A ride that has less than this share of its running on the line only crosses it."""
OUTNUMBERED = (
    "it does not match most of the passes, so it seems to be from another line. "
    "Compare each line on its own."
)


@dataclass
class Placed:
    ride: Ride
    places: Floats
    """For each of the ride's rows; NaN where it is not on the line."""
    by_signal: bool = False
    """Whether the signal gave or bore out the places."""
    by_sound: bool = False
    """Whether it gave them with no curves to go by."""
    on_trust: bool = False
    """Whether they are its own chainage, which nothing ties to the other rides."""

    @property
    def error_m(self) -> Floats:
        """How far each place may be from the same spot in the other rides."""
        if self.by_sound:
            return np.full(len(self.places), SOUND_M)
        return np.minimum(self.ride.error_m, MATCHED_M) if self.by_signal else self.ride.error_m


@dataclass
class Arrangement:
    placed: list[Placed] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    set_aside: dict[str, str] = field(default_factory=dict)
    """By name, why a ride is left out."""
    surveyed: tuple[float, float] = (-np.inf, np.inf)
    """Between these places, metres are chainage. Elsewhere they are guessed from running time."""
    course: Floats = field(default_factory=lambda: np.empty((0, 3)))
    """Place, latitude and longitude along the line."""

    @property
    def joined(self) -> list[str]:
        """The names of the rides that are known to lie on the line."""
        return [it.ride.name for it in self.placed if not it.on_trust]


def place_rides(rides: Sequence[Ride], names: Mapping[str, str], memo: Memo) -> Arrangement:
    """Take rides oldest first, and the rail's name for each channel that has no side."""
    result = _on_one_line(rides, names, memo)
    # The best-placed ride founds the line, but it may be the stranger: most rides decide.
    joined = result.joined
    rest = [ride for ride in rides if ride.name not in joined]
    if 0 < len(joined) < len(rest):
        other = _on_one_line(rest, names, memo)
        if len(other.joined) > len(joined):
            other.set_aside |= dict.fromkeys(joined, OUTNUMBERED)
            result = other
    order = {id(ride): at for at, ride in enumerate(rides)}
    result.placed.sort(key=lambda it: order[id(it.ride)])
    _extent(result.placed)
    pinned = pin([it.ride for it in result.placed], [it.places for it in result.placed], names)
    for it, places in zip(result.placed, pinned, strict=True):
        it.places = places
    return result


def _on_one_line(rides: Sequence[Ride], names: Mapping[str, str], memo: Memo) -> Arrangement:
    result = Arrangement()
    located = [ride for ride in rides if _is_located(ride)]
    _by_position(_on_one_route(located, result), result, memo)
    result.course = _mean_course(result.placed)
    _refine(result.placed, names, memo)
    _by_signal([ride for ride in rides if not _is_located(ride)], result, memo)
    return result


def _is_located(ride: Ride) -> bool:
    """Return whether a receiver or an odometer says where a ride was."""
    measured = ride.position is not None or ride.scan.basis in ("route", "column")
    return measured and ride.has_chainage and ride.scan.basis != "stops"


def _on_one_route(rides: Sequence[Ride], result: Arrangement) -> list[Ride]:
    """Leave out the rides on another route than most are on."""
    frames = {it.name: (it.scan.route, it.scan.start_km or 0) for it in rides if it.scan.route}
    if not frames:
        return list(rides)
    ((usual, _),) = Counter(frames.values()).most_common(1)
    example = next(name for name, frame in frames.items() if frame == usual)
    for name, frame in frames.items():
        if frame[0] != usual[0]:
            cause = "were scanned along different routes. Scan both with the same --route."
        elif frame != usual:
            cause = "give their route different starts. Scan both with the same --start-km."
        else:
            continue
        result.set_aside[name] = f"it and {example} {cause}"
    return [ride for ride in rides if ride.name not in result.set_aside]


def _by_position(rides: Sequence[Ride], result: Arrangement, memo: Memo) -> None:
    loose = [it for it in rides if it.position is not None and not it.scan.route]
    fixed = [it for it in rides if it.position is None or it.scan.route]
    placed = {ride.name: ride.chainage_m for ride in fixed}
    routed = [it for it in fixed if it.position is not None]
    founder = "the others"
    joined: dict[str, Floats] = {}
    for seed in routed[:1] or loose[:SEEDS]:
        if seed.name not in joined and 2 * len(joined) < len(loose):
            found = _along(seed, routed, loose, memo)
            if len(found) > len(joined):
                founder, joined = seed.name, found
    if joined and len(routed) + len(loose) > 1:
        result.notes.append(f"With no common route, passes were matched by position to {founder}.")
    placed |= joined
    for ride in rides:
        if ride.name in placed:
            result.placed.append(Placed(ride, placed[ride.name]))
        else:
            result.set_aside[ride.name] = (
                f"it does not run within {OFF_ROUTE_M:.0f} m of {founder}, so they "
                "are not passes over one line. Compare each line on its own."
            )


def _along(
    seed: Ride, routed: Sequence[Ride], loose: Sequence[Ride], memo: Memo
) -> dict[str, Floats]:
    """Return the places of the loose rides that join up with one ride's path."""
    course = None if seed.position is None else Centreline.of(seed, seed.position)
    found: dict[str, Floats] = {}
    count = -1
    while course and count < len(found):  # A later ride may bridge the way to an earlier one.
        count = len(found)
        for ride in [*routed[1:2], *loose]:
            if ride.name not in found and ride.position is not None:
                places = course.place(ride, ride.position, memo)
                if _is_on_line(ride, places) and not ride.scan.route:
                    found[ride.name] = places
    return found


def _is_on_line(ride: Ride, places: Floats) -> bool:
    rows = sum((~ride.standing[leg.rows]).sum() for leg in find_legs(ride.time_s, places))
    return bool(rows > LEAST_SHARE * (~ride.standing).sum())


def _extent(placed: Sequence[Placed]) -> tuple[float, float]:
    if not placed:
        return 0.0, 0.0
    ends = np.array([(np.nanmin(it.places), np.nanmax(it.places)) for it in placed])
    if np.ptp(ends) > LONGEST_M:
        raise RailsenseError(
            f"the passes span {np.ptp(ends) / 1000:,.0f} km of chainage, and the limit is "
            f"{LONGEST_M / 1000:,.0f} km. Check their distance columns and --start-km."
        )
    return float(ends.min()), float(ends.max())


def _refine(placed: Sequence[Placed], names: Mapping[str, str], memo: Memo) -> None:
    """Fit each ride to those before it. Then move all to where most of them had the line."""
    placed = [it for it in placed if it.ride.levels]
    if len(placed) < 2:
        return
    start, end = _extent(placed)
    rails = sorted({names.get(it, it) for one in placed for it in one.ride.levels})
    refiner = Refiner(
        start, end, sorted({*rails, *RAILS}) if set(rails) & set(RAILS) else rails, memo
    )
    grid = np.arange(start, end + CENTRING_M, CENTRING_M)
    shifts = np.full((len(placed), len(grid)), np.nan, np.float32)
    for it, shift in zip(placed, shifts, strict=True):
        before = it.places
        it.places, it.by_signal = refiner.refine(it.ride, before, names)
        for leg in find_legs(it.ride.time_s, it.places):
            shift[:] = np.where(np.isnan(shift), leg.at(grid, it.places - before), shift)
    placed[0].by_signal = placed[1].by_signal
    known = np.isfinite(shifts).any(axis=0)
    if known.any():
        usual = window_means(np.nanmedian(shifts[:, known], axis=0), -2, 2)
        for it in placed:
            it.places = it.places - np.interp(it.places, grid[known], usual)


def _mean_course(placed: Sequence[Placed]) -> Floats:
    """Return the mean position at each place. A wrong clock does not spoil that."""
    start, end = _extent(placed)
    grid = np.arange(start, end + COURSE_M, COURSE_M)
    total, count = np.zeros((len(grid), 2)), np.zeros(len(grid))
    for it in placed:
        if (position := it.ride.position) is not None:
            for leg in find_legs(it.ride.time_s, it.places):
                own = np.column_stack([leg.at(grid, degrees) for degrees in position.T])
                total += np.nan_to_num(own)
                count += np.isfinite(own[:, 0])
    return np.column_stack([grid[count > 0], total[count > 0] / count[count > 0, None]])


def _by_signal(rides: Sequence[Ride], result: Arrangement, memo: Memo) -> None:
    """Match rides to those that have places, or to each other. Failing that, trust their own."""
    heard = [ride for ride in rides if ride.levels]
    guide, found = Guide(), {}
    for it in result.placed if heard else []:
        guide.take_in(it.ride, it.places)
    if guide:
        found = _follow(guide, heard, {}, memo)
    elif not result.placed:
        guide, found = _largest_group(heard, memo)
    if found:
        result.surveyed = float(guide.surveyed[0]), float(guide.surveyed[1])
    others = [it.ride for it in result.placed] + [it for it in rides if it.name in found]
    routes, assumed = {it.scan.route for it in others}, []
    for ride in rides:
        stated = ride.scan.route in routes if ride.scan.route else ride.scan.start_km is not None
        if ride.name in found:
            result.placed.append(
                Placed(ride, found[ride.name], by_signal=True, by_sound=ride.push is None)
            )
        elif ride.has_chainage and (stated or not (found and ride.levels)):
            result.placed.append(Placed(ride, ride.chainage_m, on_trust=not stated))
            if ride.scan.basis != "stops":
                assumed.append(ride.name)
        elif ride.levels:
            result.set_aside[ride.name] = (
                "its signal matches no other pass, so it seems to be from another line. If it is "
                "not, scan it with --gps or --stops."
            )
        else:
            result.set_aside[ride.name] = (
                "has no chainage, and no running to match by its signal. Scan it again."
            )
    if any(it.by_sound for it in result.placed):
        result.notes.append(
            "Passes with no GPS were matched by their level alone, which may be tens of metres "
            "off. With a GPS log or a phone's accelerometer it is surer."
        )
    if assumed:
        result.notes.append(
            f"Without positions, {', '.join(assumed)} must have run towards higher chainage from "
            "--start-km. A pass that went the other way cannot be compared."
        )


def _largest_group(rides: Sequence[Ride], memo: Memo) -> tuple[Guide, dict[str, Floats]]:
    """Begin with the oldest ride, unless most of the others do not match it."""
    best: tuple[float, Guide, dict[str, Floats]] = 1, Guide(), {}
    left = sorted(rides, key=lambda ride: (ride.scan.basis != "stops", not ride.has_chainage))
    for _ in range(SEEDS):
        if len(left) <= best[0]:
            break
        guide, places = Guide.begun_by(left[0], memo)
        found = _follow(guide, rides, {left[0].name: places}, memo) if guide else {}
        shares = {name: float(np.isfinite(own).mean()) for name, own in found.items()}
        if len(found) > 1 and sum(shares.values()) > best[0]:
            best = sum(shares.values()), guide, found
        left = [ride for ride in left[1:] if shares.get(ride.name, 0) < 0.5]
    return best[1:]


def _follow(
    guide: Guide, rides: Sequence[Ride], found: dict[str, Floats], memo: Memo
) -> dict[str, Floats]:
    count = -1
    while count < len(found):  # A later ride may bridge the way to an earlier one.
        count = len(found)
        for ride in rides:
            if ride.name not in found and _is_on_line(ride, places := guide.place(ride, memo)):
                found[ride.name] = places
    return found
