"""Spare a recording that is read several times from being parsed and measured each time.

A ride is read to set its clock, to learn from it, and then to scan it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from railsense.recording.inputs import Input
from railsense.recording.recording import Block, Channel, Recording
from railsense.recording.ticks import Ticker, Ticks

MOST_KEPT_BYTES = 96 * 2**20
"""Of samples: four hours of three axes at 500 Hz. Sound is quicker to read again than to keep."""


class _Blocks:
    """Stands in for a recording's `blocks`, so that what it keeps goes wherever they go."""

    def __init__(self, read: Callable[[], Iterator[Block]]) -> None:
        self._read = read
        self.keeps = False
        self._kept: list[Block] | None = None
        self.ticks: dict[object, Sequence[Ticks | None]] = {}

    def __call__(self) -> Iterator[Block]:
        if self._kept is not None:
            yield from self._kept
            return
        kept: list[Block] = []
        size = 0
        for block in self._read():
            size += block.samples.nbytes
            self.keeps &= size <= MOST_KEPT_BYTES
            kept = [*kept, block] if self.keeps else []
            yield block
        self._kept = kept if self.keeps else None


class _Replay(Ticker):
    """Answers each call as a ticker did that was given the same blocks."""

    answers: Iterator[Ticks | None]

    def push(self, block: Block) -> Ticks | None:
        return next(self.answers, None)

    def close(self) -> Ticks | None:
        return next(self.answers, None)


def remembering(recording: Recording) -> Recording:
    """Return the same recording, which from now on keeps what `measure_pieces` finds."""
    is_so = isinstance(recording.blocks, _Blocks)
    return recording if is_so else replace(recording, blocks=_Blocks(recording.blocks))


def ticker_for(recording: Recording, wanted: Input, channels: Sequence[Channel]) -> Ticker:
    """Return a ticker that is to get all of the blocks, and a `close` after each piece."""
    ticker = Ticker(recording, wanted, channels)
    if not isinstance(recording.blocks, _Blocks) or _key(ticker) not in recording.blocks.ticks:
        return ticker
    replay = _Replay(recording, wanted, channels)
    replay.answers = iter(recording.blocks.ticks[_key(ticker)])
    return replay


def measure_pieces(
    recording: Recording, ticker: Ticker, on_block: Callable[[Block], None]
) -> list[Ticks]:
    """Read a recording through, and return the ticks of each unbroken piece that has some."""
    memory = (
        recording.blocks if isinstance(recording.blocks, _Blocks) else _Blocks(recording.blocks)
    )
    memory.keeps = memory is recording.blocks and not ticker.is_sound
    pieces: list[list[Ticks | None]] = [[]]
    end = 0
    for block in memory():
        on_block(block)
        if block.start > end:
            pieces[-1].append(ticker.close())
            pieces.append([])
        pieces[-1].append(ticker.push(block))
        end = block.end
    pieces[-1].append(ticker.close())
    memory.ticks[_key(ticker)] = [answer for piece in pieces for answer in piece]
    return [Ticks.join(list(filter(None, piece))) for piece in pieces if any(piece)]


def _key(ticker: Ticker) -> object:
    return tuple(ticker.lanes), ticker.views
