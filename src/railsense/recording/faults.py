"""Recorders that fail without falling silent: they repeat themselves, hiss, or copy a channel."""

import numpy as np

from railsense.arrays import Bools, Floats, Ints
from railsense.recording.backlog import Backlog

RECORDER_FAULT = "recorder fault"
LONGEST_BUFFER_S = 4.0
"""A recorder that hangs repeats a buffer of up to this length."""
REMEMBERED_TICKS = 17
"""Enough to reach back over the longest buffer."""
LEAST_VALUES = 6
"""Fewer different values than this can come again by chance."""
TONE_CREST = 1.5
"""A pure tone repeats itself too. Its peak is 1.41 times its rms."""
HISS_OCTAVES = slice(-5, -1)
"""The four below the highest, which the recorder's own filter may cut."""
LOWEST_HISS_HZ = 30
"""Below this, an octave's level in one tick is too uncertain."""
HISS_FLAT_DB = 5.5
"""Hiss has the same density, within this, in those octaves."""
HISS_CREST = 4.8
"""A blow is as flat as hiss, but its peak is more than this many times its rms."""
COLOURED_DB = 10.0
"""Hiss can be told from track only if track's density varies more than this over those octaves."""
COPY_CORRELATION = 0.9995
"""Of two channels' slopes. Microphones a rail apart never come near it."""
_GLANCE = 256


class Repeats:
    """Finds ticks whose samples came before, bit for bit.

    The search is cheap since it starts from each tick's highest sample and the two that follow it.
    """

    def __init__(self, rate: float, channels: int) -> None:
        self.reach = round((LONGEST_BUFFER_S + 0.5) * rate)
        """How many earlier samples `find` needs."""
        self._channels = channels
        self.forget()

    def forget(self) -> None:
        """Begin anew, as after a gap."""
        self._marks = np.full((REMEMBERED_TICKS, self._channels, 3), np.nan, np.float32)
        self._places = np.zeros((REMEMBERED_TICKS, self._channels), int)
        self._lags = [0] * self._channels

    def find(self, held: Backlog, ticks: Floats, starts: Ints, highest: Ints) -> Bools:
        """Mark ticks (n, channels, samples), which begin at `starts` and are part of `held`.

        `highest` is where in each its highest sample is.
        """
        count, _, length = ticks.shape
        highest, late = highest.copy(), highest >= length - 2
        highest[late] = ticks[late][:, :-2].argmax(axis=-1)
        own = np.take_along_axis(ticks, highest[..., None] + np.arange(3), axis=-1)
        marks = np.concatenate([self._marks, own])
        places = np.concatenate([self._places, starts[:, None] + highest])
        self._marks, self._places = marks[-REMEMBERED_TICKS:], places[-REMEMBERED_TICKS:]
        earlier = np.arange(count)[:, None] + np.arange(REMEMBERED_TICKS)
        alike = marks[..., 0][earlier] == own[:, None, :, 0]
        rows, backs, lanes = np.nonzero(alike)
        alike[alike] = (marks[rows + backs, lanes] == own[rows, lanes]).all(axis=-1)
        repeated = np.zeros((count, self._channels), bool)
        for channel, lag in enumerate(self._lags):
            suspect = alike[..., channel].any(axis=1).tolist()
            for tick in range(count) if lag or any(suspect) else ():
                if not (lag or suspect[tick]):
                    continue
                before = places[earlier[tick, alike[tick, :, channel]], channel]
                lags = [lag, *(places[REMEMBERED_TICKS + tick, channel] - before[::-1]).tolist()]
                start, samples = int(starts[tick]), ticks[tick, channel]
                longest = min(start - held.start, self.reach - length)
                fitting = (it for it in lags if 0 < it <= longest)
                lag = next((it for it in fitting if _holds(held, channel, start - it, samples)), 0)
                repeated[tick, channel] = bool(lag) and _is_varied(samples)
            self._lags[channel] = lag
        return repeated


def _holds(held: Backlog, channel: int, start: int, samples: Floats) -> bool:
    return np.array_equal(held.between(start, start + len(samples))[channel], samples)


def _is_varied(samples: Floats) -> bool:
    is_tone = np.ptp(samples) / 2 < TONE_CREST * samples.std()
    return len(np.unique(samples[:_GLANCE])) >= LEAST_VALUES and not is_tone


def can_tell_hiss(octaves_hz: Floats) -> bool:
    """Return whether a rate gives the octaves that it takes."""
    return len(octaves_hz) > 4 and bool(octaves_hz[HISS_OCTAVES][0] > LOWEST_HISS_HZ)


def colour_db(octaves_db: Floats) -> Floats:
    """Return how far the density varies over `HISS_OCTAVES`, or rises in the one above them."""
    densities = octaves_db - 10 * np.log10(2) * np.arange(octaves_db.shape[-1])
    highest = densities[..., HISS_OCTAVES.start :].max(axis=-1)
    return np.asarray(highest - densities[..., HISS_OCTAVES].min(axis=-1))


def hissing(octaves_db: Floats, crests: Floats, *, is_sound: bool) -> Bools:
    """Mark the ticks (ticks, rails, octaves) that hold only hiss, on track that is coloured.

    A sensor other than a microphone is blamed only while the other rail's gives something else.
    """
    flat = (colour_db(octaves_db) < HISS_FLAT_DB) & (crests < HISS_CREST)
    coloured = colour_db(octaves_db) > COLOURED_DB - 2
    return np.asarray(flat if is_sound else flat & coloured.any(axis=1, keepdims=True))


def copied(windows: Floats) -> Bools:
    """Mark the windows (n, 2, samples) whose two channels are one signal, at any gain."""
    step = max(1, windows.shape[-1] // _GLANCE)
    with np.errstate(invalid="ignore", over="ignore"):
        slopes = (windows[..., 1::step] - windows[..., :-1:step]).astype(np.float64)
        products = slopes @ slopes.swapaxes(1, 2)
        own = products[:, 0, 0] * products[:, 1, 1]
        return np.asarray(products[:, 0, 1] ** 2 > COPY_CORRELATION**2 * own)
