"""The names of the two rails. A channel is named facing forward; a rail, facing rising chainage."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

RAILS = ("left", "right")


def rail_of(channel: str, direction: int | None) -> str | None:
    """Return the rail under a channel; None if the channel has no side, or the way is unknown."""
    if channel not in RAILS or not direction:
        return None
    return channel if direction > 0 else RAILS[1 - RAILS.index(channel)]


def rail_column() -> "pl.Expr":
    """Return `rail_of` for each row of a table with the columns `channel` and `direction`."""
    import polars as pl  # `watch` has no tables, and does without it

    def facing(direction: int) -> pl.Expr:
        rails = {channel: rail_of(channel, direction) for channel in RAILS}
        return pl.col("channel").replace_strict(rails, default=None, return_dtype=pl.String)

    way = pl.col("direction")
    return pl.when(way > 0).then(facing(1)).when(way < 0).then(facing(-1)).alias("rail")
