"""Correct places from GPS by the signal: first the recorder's clock, then metre by metre."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from railsense.arrays import Bools, Floats
from railsense.history.legs import Leg, find_legs
from railsense.history.memo import Memo
from railsense.history.rides import VIEWS, Ride, views
from railsense.history.series import window_means
from railsense.history.signatures import detail
from railsense.recording.ticks import TICK_S
from railsense.track.rails import rail_of

CELL_M = 0.5
REACH_M = 25.0
"""How far a place may be moved, after the clock is set."""
CLOCK_S = 10.0
"""How far off a clock may be."""
BLOCK = 8
"""Ticks that move together."""
DRIFT_M, ERROR_M = 1.0, 10.0
"""How much the error of a smoothed fix changes from one block to the next, and how large it is."""
LASTING = 5
"""For how many blocks an error lasts."""
WEIGHT = 0.5
"""The log-likelihood in the product of two details, if they correlate at 0.4."""
SURE = 4.0
"""Standard deviations of a sum of such products, between rides that have nothing in common."""
MEMORY = 8
"""The line's pattern is the mean of about so many of the latest passes."""
DETAIL_S, DETAIL_LIMIT = 2.5, 4.0
"""The pattern is what varies faster than this, up to so many deviations, so that blows count."""
MARGIN = round(REACH_M / CELL_M)


class Refiner:
    """Keeps the line's pattern of loud and quiet spots, and fits each ride to it in turn."""

    def __init__(self, start: float, end: float, rails: Sequence[str], memo: Memo) -> None:
        self._first, self._rails, self._memo = int(start // CELL_M) - 3 * MARGIN, rails, memo
        cells = int(end // CELL_M) + 3 * MARGIN - self._first
        self._pattern = np.zeros((cells, len(rails) * len(VIEWS)), np.float32)
        self._passes = np.zeros((cells, 1), np.float32)

    def refine(self, ride: Ride, places: Floats, names: Mapping[str, str]) -> tuple[Floats, bool]:
        """Return better places, and whether the signal bears them out."""
        legs = find_legs(ride.time_s, places)
        if not legs or not ride.levels:
            return places, False
        details = self._details(ride, legs, names)
        used = np.asarray(details.any(axis=0))
        low, high = int(np.nanmin(places) // CELL_M), int(np.nanmax(places) // CELL_M)
        near = slice(low - self._first - MARGIN - 1, high - self._first + MARGIN + 2)
        origin = (near.start + self._first) * CELL_M
        fitted = self._memo.call(
            _fit, details[:, used], self._pattern[near][:, used], places - origin
        )
        places = places + fitted[:-1]
        for leg in find_legs(ride.time_s, places):
            self._learn(leg, details, used)
        return places, bool(fitted[-1] >= SURE)

    def _details(self, ride: Ride, legs: Sequence[Leg], names: Mapping[str, str]) -> Floats:
        details = np.zeros((len(ride.time_s), len(self._rails), len(VIEWS)), np.float32)
        for channel, levels in ride.levels.items():
            own = np.column_stack([detail(it, 0, DETAIL_S, DETAIL_LIMIT) for it in views(levels).T])
            for leg in legs:
                rail = self._rails.index(rail_of(channel, leg.direction) or names[channel])
                details[leg.rows, rail] = own[leg.rows]
        return details.reshape(len(details), -1)

    def _learn(self, leg: Leg, details: Floats, used: Bools) -> None:
        cells = leg.cells(CELL_M)
        at, own = np.arange(cells.start, cells.stop) * CELL_M, _from(cells, self._first)
        self._passes[own] = np.minimum(self._passes[own] + 1, MEMORY)
        for column in np.flatnonzero(used):
            news = np.nan_to_num(leg.at(at, details[:, column])) - self._pattern[own, column]
            self._pattern[own, column] += news / self._passes[own, 0]


def _from(cells: slice, first: int) -> slice:
    return slice(cells.start - first, cells.stop - first)


def _fit(details: Floats, pattern: Floats, places: Floats) -> Floats:
    """Return what to add to each place, and last how well the signal then fits, as for `SURE`."""
    if not pattern.any():
        return np.zeros(len(places) + 1)
    late = _clock_error(details, _along(pattern, places))
    timed = places[(np.arange(len(places)) + late).clip(0, len(places) - 1)]
    moved = timed + _shifts(details, pattern, timed)
    expected = _along(pattern, moved)
    fit = np.vdot(details, expected) / _chance(details, expected)
    return np.append(moved - places, fit)


def _along(pattern: Floats, places: Floats) -> Floats:
    cells = np.nan_to_num(places / CELL_M).round().astype(int).clip(0, len(pattern) - 1)
    return np.asarray(pattern[cells] * np.isfinite(places)[:, None])


def _chance(details: Floats, expected: Floats) -> float:
    """Return the deviation of the sum of products by chance. Neighbouring ticks count as one."""
    return float(2 * np.sqrt((details**2).mean(axis=0) @ (expected**2).sum(axis=0))) + 1e-9


def _clock_error(details: Floats, expected: Floats) -> int:
    """Return by how many ticks the places lag, if that fits clearly better than about none."""
    reach, second = round(CLOCK_S / TICK_S), round(1 / TICK_S)
    padded = np.pad(expected, ((reach, reach), (0, 0)))
    fits = np.array([np.vdot(details, padded[at:][: len(details)]) for at in range(2 * reach + 1)])
    fits /= _chance(details, expected)
    on_time = fits[reach - second : reach + second + 1].max()
    clearly = fits.max() >= max(SURE, on_time + 1)
    return int(fits.argmax()) - reach if clearly else 0


def _shifts(details: Floats, pattern: Floats, places: Floats) -> Floats:
    """Return the likeliest slowly changing shift of the places, by Viterbi's algorithm."""
    rows = np.flatnonzero(np.isfinite(places) & details.any(axis=1))
    blocks = rows[: len(rows) // BLOCK * BLOCK].reshape(-1, BLOCK)
    if not len(blocks):
        return np.zeros(len(places))
    shifts = (np.arange(-MARGIN, MARGIN + 1) * CELL_M).astype(np.float32)
    around = sliding_window_view(pattern, len(shifts), axis=0)
    cells = (np.nan_to_num(places) / CELL_M).round().astype(int) - MARGIN
    moving = ((shifts[:, None] - shifts) / DRIFT_M) ** 2 / 2
    staying = (shifts / ERROR_M) ** 2 / 2 / LASTING
    total, came = np.zeros(len(shifts), np.float32), np.zeros((len(blocks), len(shifts)), np.int16)
    for index, block in enumerate(blocks):
        options = total - moving
        came[index] = options.argmax(axis=1)
        earned = details[block].ravel() @ around[cells[block]].reshape(-1, len(shifts))
        total = options[np.arange(len(shifts)), came[index]] + WEIGHT * earned - staying
    path = [int(total.argmax())]
    for step in came[:0:-1]:
        path.append(step[path[-1]])
    stepped = np.interp(np.arange(len(places)), blocks.mean(axis=1), shifts[path[::-1]])
    return window_means(stepped, -BLOCK // 2, BLOCK // 2)
