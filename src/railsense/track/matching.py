"""Which halt was at which stop? A hidden Markov model over lengths and curves gives the odds.

Every weight here is a likelihood ratio against "this ride has nothing to do with these stops".
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from railsense.arrays import Floats, Ints
from railsense.track.pace import Guess

SIGNAL, PASSED = 0.2, 0.07
"""The odds that a vehicle halts between two stops, and that it passes a stop."""
TURN_AT_END, TURN_EARLY = 1.0, 0.002
"""The odds that it turns back at an end of the line, and elsewhere."""
MOST = 4
"""A vehicle is at a stop again within this many halts, and within this many stops."""
ANY_LENGTH = 2.5
"""The range of the logarithm of a run's length, when nothing is known of the line."""
PLATFORM_M = 25.0
"""The standard deviation of the distance between two halts, about that between their stops."""
SHARED = 1.4
"""All runs of a ride may seem too long or too short together: so many times as much as one."""
STRAIGHT_SHORTFALL = 0.04
"""The share by which a straight line from stop to stop is shorter than the track."""
CLIPPED = 0.3
"""The standard deviation of the share of a run that a recording's start or end cuts off."""
BELL_PEAK = 0.375
"""What makes a density of `_bell`."""
FEWEST_ROWS = 16
"""A shorter run shows no curves."""
CURVE_GAINS = (0.4, 1.2)
"""The share of a curve's push that is felt: cant takes a part of it."""
CURVE_FACTS = 5.0
"""How many independent facts the curves of one run amount to."""
CURVE_NOISE = 0.08
"""In m/s^2: the sideways push on straight track."""
FACE_DOWN = 0.1
"""The odds that left and right are mistaken, as when no gravity shows which way is up."""
WAYS = np.array([1, -1])


@dataclass(frozen=True)
class Hop:
    """The movement from one event to the next. An event is a halt, or an end of the ride."""

    guess: Guess
    across: Floats | None = None
    """The push to the left at the guess's times."""
    clipped: bool = False
    """Whether a part of it may be missing from the recording."""


@dataclass(frozen=True)
class Landmarks:
    """The places at which an event may be, in rising order."""

    metres: Floats
    lap_m: float | None = None
    curvature: tuple[Floats, Floats] | None = None
    """Chainages, and the curvature at each."""
    straightened: bool = False
    """Whether lengths are those of straight lines, and so a little short."""

    @cached_property
    def reached(self) -> Ints:
        """Shape (MOST, 2, stops): the stop so many stops on, in each direction, wrapped around."""
        return self._onward % len(self.metres)

    @cached_property
    def distances(self) -> Floats:
        """To each of `reached`; NaN past an end of the line."""
        laps = self._onward // len(self.metres)
        beyond = laps * self.lap_m if self.lap_m else np.where(laps, np.nan, 0)
        return np.asarray(abs(self.metres[self.reached] + beyond - self.metres))

    @property
    def _onward(self) -> Ints:
        steps = np.arange(1, MOST + 1)[:, None, None] * WAYS[:, None]
        return np.asarray(np.arange(len(self.metres)) + steps)


@dataclass(frozen=True)
class Odds:
    """`at` has shape (events, 2, stops): the probability of each stop, by the direction of arrival.

    What is left of 1 is for an event that is at no stop.
    """

    at: Floats
    evidence: float
    """The logarithm of the odds that the ride ran along this line at all."""


def weigh(
    runs: list[Hop], line: Landmarks, begins: Floats, ends: Floats, *, may_turn: bool
) -> Odds:
    """Return where each event was.

    `begins` and `ends` have the shape of `Odds.at`, and hold the weight of an event being the
    first and the last at a stop.
    """
    model, count = _Model(runs, line, may_turn), len(runs) + 1
    with np.errstate(divide="ignore"):
        forward = np.log(begins)[:, None] + model.prior[:, None, None]
        backward = np.log(ends)[:, None] + 0 * model.prior[:, None, None]
    ways = np.arange(2)[:, None]
    for event in range(count - 1):
        leaving = model.turn(forward[event])
        for later in range(event + 1, min(event + MOST + 1, count)):
            for reached, weights in zip(line.reached, model.step(event, later), strict=True):
                there = forward[later][:, ways, reached]
                forward[later][:, ways, reached] = np.logaddexp(there, leaving + weights)
    evidence = float(np.logaddexp.reduce(forward + backward, axis=None))
    for event in reversed(range(count - 1)):
        onward = [
            weights + backward[later][:, ways, reached]
            for later in range(event + 1, min(event + MOST + 1, count))
            for reached, weights in zip(line.reached, model.step(event, later), strict=True)
        ]
        backward[event] = np.logaddexp(backward[event], model.turn(np.logaddexp.reduce(onward)))
    if not np.isfinite(evidence):
        return Odds(np.zeros_like(begins), evidence)
    return Odds(np.exp(forward + backward - evidence).sum(axis=1), evidence)


def open_end(runs: list[Hop], line: Landmarks) -> Floats:
    """Return the weight, shape (2, stops), of leaving a stop by these runs to reach no other."""
    if not runs:
        return np.ones((2, len(line.metres)))
    gone_m = sum(run.guess.length_m for run in runs)
    spread = 1.5 * max(run.guess.trust.length for run in runs) + 0.03
    over = np.log(max(gone_m, 1) / np.nan_to_num(line.distances[0], nan=4 * PLATFORM_M))
    return np.asarray(SIGNAL ** (len(runs) - 1) * (PASSED / 2 + _bell(over.clip(min=0) / spread)))


class _Model:
    """The weights of the steps. Their first axis is the hypothesis: a scale, and a handedness."""

    def __init__(self, runs: list[Hop], line: Landmarks, may_turn: bool) -> None:
        self._runs, self._line = runs, line
        self._curves: dict[tuple[int, int], Floats] = {}
        spread = SHARED * float(np.median([run.guess.trust.length for run in runs] or [0]))
        felt = line.curvature is not None and any(run.across is not None for run in runs)
        steps, hands = np.meshgrid(np.linspace(-3, 3, 9), np.arange(1 + felt))
        self._scales, self._hands = steps.ravel() * spread, hands.ravel()
        prior = np.exp(-0.5 * steps.ravel() ** 2) * FACE_DOWN**self._hands
        self.prior = np.log(prior / prior.sum())
        self._turns = np.full(len(line.metres), np.log(TURN_EARLY) if may_turn else -np.inf)
        if may_turn and not line.lap_m:
            self._turns[[0, -1]] = np.log(TURN_AT_END)

    def turn(self, weights: Floats) -> Floats:
        return np.asarray(np.logaddexp(weights, weights[:, ::-1] + self._turns))

    def step(self, event: int, later: int) -> Floats:
        """Return shape (MOST, hypotheses, 2, stops): from a stop at `event` to the next one."""
        runs, distances = self._runs[event:later], self._line.distances[:, None]
        lengths = np.array([max(run.guess.length_m, 1) for run in runs])
        own = np.linalg.norm(lengths * [run.guess.trust.length for run in runs]) / lengths.sum()
        detour = STRAIGHT_SHORTFALL * self._line.straightened
        spread = np.sqrt(own**2 + detour**2 + (PLATFORM_M / distances) ** 2)
        miss = np.log(lengths.sum() / distances) - detour + self._scales[:, None, None]
        if any(run.clipped for run in runs):
            spread = np.where(miss < 0, np.hypot(spread, CLIPPED), spread)
        weights = np.log(BELL_PEAK * ANY_LENGTH * _bell(miss / spread) / spread)
        weights += (len(runs) - 1) * np.log(SIGNAL)
        weights += np.arange(MOST)[:, None, None, None] * np.log(PASSED)
        if self._hands.any():
            if (event, later) not in self._curves:
                self._curves[event, later] = self._weigh_curves(runs).astype(np.float32)
            weights += self._curves[event, later][:, self._hands]
        return np.asarray(np.nan_to_num(weights, nan=-np.inf, neginf=-np.inf))

    def _weigh_curves(self, runs: list[Hop]) -> Floats:
        """Return shape (MOST, 2 hands, 2, stops): how well the line's curves explain the push."""
        line, total_m = self._line, max(sum(run.guess.length_m for run in runs), 1)
        distances, gone_m = np.nan_to_num(line.distances)[..., None], 0.0
        weights = np.zeros((MOST, 2, *line.distances.shape[1:]))
        for run in runs:
            shares, gone_m = (gone_m + run.guess.metres) / total_m, gone_m + run.guess.length_m
            if run.across is None or line.curvature is None or len(shares) < FEWEST_ROWS:
                continue
            speeds = np.gradient(shares, run.guess.time)[::2] * distances
            places = line.metres[:, None] + WAYS[:, None, None] * distances * shares[::2]
            bends = np.interp(places % line.lap_m if line.lap_m else places, *line.curvature)
            expected, felt = (
                _wiggles(WAYS[:, None, None] * speeds**2 * bends),
                _wiggles(run.across[::2]),
            )
            shared, power = (expected * felt).mean(axis=-1), (expected**2).mean(axis=-1) + 1e-12
            total = (felt**2).mean() + CURVE_NOISE**2
            for hand, sign in enumerate((1, -1)):
                gain = np.clip(sign * shared / power, *CURVE_GAINS)
                left = total - 2 * gain * sign * shared + gain**2 * power
                weights[:, hand] += CURVE_FACTS / 2 * np.log(total / left)
        return weights


def _bell(misses: Floats) -> Floats:
    """Student's t with four degrees of freedom, scaled to 1 at its middle: it allows surprises."""
    return np.asarray((1 + misses**2 / 4) ** -2.5)


def _wiggles(push: Floats) -> Floats:
    """Keep what lasts from about 3 to 20 rows: neither shaking nor a sensor's drift."""

    def mean(reach: int) -> Floats:
        rows = np.arange(push.shape[-1])
        first, end = np.maximum(rows - reach, 0), np.minimum(rows + reach + 1, len(rows))
        return np.asarray((total[..., end] - total[..., first]) / (end - first))

    total = np.concatenate([np.zeros_like(push[..., :1]), push.cumsum(axis=-1)], axis=-1)
    return mean(2) - mean(12)
