"""The pauses that phyphox leaves out of its time column."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np

from railsense.arrays import Floats
from railsense.reading.tables import names
from railsense.reading.tables.table import Chunk, Table


@dataclass(frozen=True)
class Pauses:
    """phyphox's time stands still in a pause; a table of its starts has the true time of each."""

    experiment_s: Floats
    unix_s: Floats

    @classmethod
    def of(cls, events: Table | None) -> "Pauses":
        """Read the table of events, in which starts and pauses alternate."""
        columns = (
            dict(zip(map(names.key, events.headers), events.whole(), strict=True)) if events else {}
        )
        return cls(
            *(columns.get(name, np.empty(0))[::2] for name in ("experimenttime", "systemtime"))
        )

    def apply(self, table: Table) -> Table:
        """Put the pauses back into a table's time, and give the table its start."""
        clocks = [at for at, name in enumerate(table.headers) if names.key(name) in ("times", "ts")]
        if not clocks or not len(self.unix_s) == len(self.experiment_s) > 0:
            return table
        offsets = np.maximum.accumulate(self.unix_s - self.experiment_s)

        def shift(chunk: Chunk) -> Chunk:
            time = chunk[clocks[0]]
            started = np.searchsorted(self.experiment_s, time, side="right") - 1
            time = time + (offsets - offsets[0])[np.maximum(started, 0)]
            return [time if at == clocks[0] else column for at, column in enumerate(chunk)]

        note = f"{len(offsets) - 1} pause(s) that the time column leaves out are put back as gaps"
        head = shift(table.head)
        return replace(
            table,
            head=head,
            chunks=lambda: map(shift, table.chunks()),
            start=datetime.fromtimestamp(offsets[0] + np.nanmin(head[clocks[0]]), UTC),
            assumptions=table.assumptions + (note,) * (len(offsets) > 1),
        )
