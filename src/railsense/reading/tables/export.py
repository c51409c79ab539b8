"""A phone's export, from phyphox or Sensor Logger: a table per sensor, put on one clock."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np

from railsense.arrays import Floats
from railsense.errors import RailsenseError
from railsense.reading.gps.table import read_log
from railsense.reading.options import ReadOptions
from railsense.reading.rows import read_rows
from railsense.reading.tables import names
from railsense.reading.tables.assemble import Assembly, plan_reading, to_recording
from railsense.reading.tables.clock import estimate_rate
from railsense.reading.tables.delimited import NoTable, open_table
from railsense.reading.tables.grid import join_sensors
from railsense.reading.tables.layout import plan_layout, select_channels
from railsense.reading.tables.table import Chunk, Table, known
from railsense.reading.text import Text
from railsense.recording.recording import AXES, Block, Recording
from railsense.track.fixes import Fixes

Members = Mapping[str, Text]
"""An export's tables by file or sheet name, as `names.key` leaves it."""

LINEAR = ("linearacceleration", "linearaccelerometer", "accelerationwithoutg")
ACCELERATION = ("totalacceleration", "accelerometer", "acceleration", "accelerationwithg")
ONLY_TABLE = ("rawdata",)
"""phyphox's name for the table of an experiment with one sensor."""
GYROSCOPE = ("gyroscope", "gyroscoperotationrate")
LOCATION = ("location", "locationgps", "gps")
PAUSES = ("metatime", "metadatatime")

_LATEST_S = 1e10
"""A later Unix time is garbled."""
_SENSOR_LOGGER = {
    "totalacceleration": "acceleration {axis} ({sign}m/s^2)",
    "accelerometer": "linear acceleration {axis} ({sign}m/s^2)",
    "gravity": "acceleration {axis} ({sign}m/s^2)",
    "gyroscope": "gyroscope {axis} (rad/s)",
}
"""What the app's manual says that its columns x, y and z are."""


def read(path: Path, options: ReadOptions) -> Recording:
    """Open an export's folder."""
    return read_export(path, folder_members(path), options)


def read_alone(path: Path, options: ReadOptions) -> Recording:
    """Open a table of text by itself."""
    return to_recording(open_alone(path), options)


def open_alone(path: Path) -> Table:
    """Open a table, with the units, signs and pauses of an export that it is part of."""
    table = open_table(Text.of(path))
    may_pause = _phyphox_clock(table) is not None and (path.parent / "meta").is_dir()
    is_sensor = _is_sensor_logger(table) and names.key(path.stem) != "gravity"
    return _in_export(table, folder_members(path.parent)) if may_pause or is_sensor else table


def nameless(table: Table) -> Table:
    """Take Sensor Logger's x, y and z for acceleration, where no file name tells the sensor."""
    if not _is_sensor_logger(table):
        return table
    return replace(table, units=tuple("m/s^2" * (it in ("x", "y", "z")) for it in table.headers))


def read_export(
    path: Path, members: Members, options: ReadOptions, *, linear: bool = False
) -> Recording:
    """Put the gyroscope and the GPS on the clock of the acceleration.

    That is the one with gravity, if the export has it and `linear` is not asked for.
    """
    choices = (*LINEAR, "accelerometer") if linear else ACCELERATION + ONLY_TABLE + LINEAR
    tables = [table for table in (find(members, choices), find(members, GYROSCOPE)) if table]
    if not tables:
        raise RailsenseError(
            f"{path}: holds no table of acceleration or rotation, such as Accelerometer.csv. "
            "Export it as CSV with those sensors on, or pass a single recording."
        )
    main, recording = plan_reading(tables[0], _own(tables[0], options))
    linear_names = {*LINEAR, "accelerometer"} if _is_sensor_logger(main.table) else set(LINEAR)
    is_linear = recording.channels[0].gravity is False
    if is_linear and not linear and (gravity := find(members, ("gravity",))):
        recording = _add_gravity(recording, _follow(gravity, main, ReadOptions()))
    has_both = recording.channels[0].gravity and linear_names & set(members) and not linear
    other_kind = partial(read_export, path, members, options, linear=True) if has_both else None
    signals = main.signals
    for table in tables[1:]:
        other = _follow(table, main, _own(table, options))
        if not {column.role for column in other.signals} & {column.role for column in signals}:
            recording, signals = _add_channels(recording, other), signals + other.signals
    numbered = [replace(column, index=at) for at, column in enumerate(signals)]
    chosen = select_channels(replace(main.table, path=path), numbered, options.channels)
    rows, whole = [column.index for column in chosen], recording
    fixes, problems = _fixes(find(members, LOCATION), main)
    return replace(
        whole,
        name=path.resolve().name,
        path=path,
        channels=tuple(whole.channels[row] for row in rows),
        blocks=lambda: (replace(block, samples=block.samples[rows]) for block in whole.blocks()),
        fixes=fixes,
        assumptions=(f"from {main.table.path.name}", *whole.assumptions),
        problems=whole.problems + problems,
        picked=options.channels is not None,
        without_gravity=other_kind,
    )


def is_export(members: Members) -> bool:
    """Whether one of these tables is named after a motion sensor."""
    return any(name in members for name in ACCELERATION + ONLY_TABLE + LINEAR + GYROSCOPE)


def member_name(path: str) -> str:
    """Return the key of a file, given its path within the export."""
    folder, name = os.path.split(path.replace("\\", "/").lower().removesuffix(".gz"))
    return names.key("meta" * (os.path.basename(folder) == "meta") + os.path.splitext(name)[0])


def folder_members(folder: Path) -> Members:
    """List the tables in an export's folder."""
    return {
        member_name(str(file.relative_to(folder))): Text.of(file)
        for file in [*folder.iterdir(), *folder.glob("meta/*")]
        if file.name.lower().endswith((".csv", ".csv.gz")) and not file.name.startswith(".")
    }


def find(members: Members, choices: tuple[str, ...]) -> Table | None:
    """Open the first of some tables that has rows. A sensor that reported nothing leaves none."""
    table = _first_with_rows(members, choices)
    return table and _in_export(table, members)


def _first_with_rows(members: Members, choices: tuple[str, ...]) -> Table | None:
    for name in filter(members.__contains__, choices):
        with suppress(NoTable):
            return open_table(members[name])
    return None


def _in_export(table: Table, members: Members) -> Table:
    pattern = _SENSOR_LOGGER.get(member_name(table.path.name))
    if pattern and _is_sensor_logger(table):
        sign = "-1 " if _is_reversed(members) else ""
        headers = (
            it if it.lower() not in ("x", "y", "z") else pattern.format(axis=it, sign=sign)
            for it in table.headers
        )
        return replace(table, headers=tuple(headers))
    clock = _phyphox_clock(table)
    events = None if clock is None else _first_with_rows(members, PAUSES)
    return table if clock is None or events is None else _with_pauses(table, clock, events)


def _is_sensor_logger(table: Table) -> bool:
    return "secondselapsed" in map(names.key, table.headers)


def _is_reversed(members: Members) -> bool:
    """An iPhone's acceleration has the opposite sign, unless the app was set to standardise it."""
    rows = read_rows(members["metadata"], expect=["platform"]) if "metadata" in members else []
    if not rows or rows[0]["platform"].lower() != "ios":
        return False
    return rows[0]["standardisation"][:1].lower() in ("", "f", "0")  # A spreadsheet may say FALSCH.


def _phyphox_clock(table: Table) -> int | None:
    clocks = (at for at, header in enumerate(table.headers) if names.key(header) in ("times", "ts"))
    return next(clocks, None)


def _with_pauses(table: Table, clock: int, events: Table) -> Table:
    """phyphox's time stands still in a pause. Its table of starts and pauses has the true time."""
    columns = dict(zip(map(names.key, events.headers), events.head, strict=True))
    own, unix = (columns.get(name, np.empty(0))[::2] for name in ("experimenttime", "systemtime"))
    is_whole = len(own) and len(own) == len(unix) == len(known(own))
    if not is_whole or not (np.abs(unix) < _LATEST_S).all():
        return table
    offsets = np.maximum.accumulate(unix - own)

    def shifted(chunk: Chunk, _: float) -> Floats:
        started = np.searchsorted(own, chunk[clock], side="right") - 1
        return np.asarray(chunk[clock] + (offsets - offsets[0])[np.maximum(started, 0)])

    note = f"{len(offsets) - 1} pause(s) that the time column leaves out are put back as gaps"
    return replace(
        table.with_column(clock, shifted),
        zero=datetime.fromtimestamp(np.clip(offsets[0], 0, _LATEST_S), UTC),
        assumptions=table.assumptions + (note,) * (len(offsets) > 1),
    )


def _own(table: Table, options: ReadOptions) -> ReadOptions:
    """Keep the options that bear on one table of several."""
    layout = plan_layout(table, ReadOptions())
    columns = (*layout.signals, *layout.times)
    units = (pair for pair in options.units if any(each.answers_to(pair[0]) for each in columns))
    return ReadOptions(rate=options.rate, units=tuple(units))


def _follow(table: Table, main: Assembly, options: ReadOptions) -> Assembly:
    plan, _ = plan_reading(table, replace(options, rate=None))
    period = main.clock.rate / estimate_rate(plan.sensors[0].times)
    clock = replace(main.clock, slack=None, batch=max(1, round(2 * period)))
    return replace(plan, clock=clock, follows=True)


def _add_channels(recording: Recording, other: Assembly) -> Recording:
    note = f"{other.table.path.name}, at {estimate_rate(other.sensors[0].times):.4g} Hz, is joined"
    return replace(
        recording,
        channels=recording.channels + tuple(column.channel for column in other.signals),
        blocks=lambda: join_sensors(recording.blocks(), other.blocks(), len(other.signals)),
        assumptions=(*recording.assumptions, note),
    )


def _add_gravity(recording: Recording, gravity: Assembly) -> Recording:
    """An iPhone reports gravity and the rest apart; their sum is what the sensor felt."""
    names_of = [[each.name for each in recording.channels], [each.role for each in gravity.signals]]
    if names_of != [list(AXES[:3])] * 2:
        return recording

    def blocks() -> Iterator[Block]:
        for block in join_sensors(recording.blocks(), gravity.blocks(), 3):
            yield replace(block, samples=block.samples[:3] + block.samples[3:])

    return replace(
        recording,
        channels=tuple(replace(channel, gravity=True) for channel in recording.channels),
        blocks=blocks,
        assumptions=(*recording.assumptions, f"{gravity.table.path.name} is added to it"),
    )


def _fixes(table: Table | None, main: Assembly) -> tuple[Fixes | None, tuple[str, ...]]:
    """Both apps count the time of all their tables from the same moment."""
    if table is None:
        return None, ()
    try:
        log = read_log(table)
    except RailsenseError as error:
        return None, (f"its positions are not used: {error}",)
    began = 0.0 if log.clock == "elapsed" else log.began_s
    if began is None:
        began = main.timebase.epoch if main.timebase else None
    if began is None or not len(log.fixes):
        return None, log.problems
    fixes = log.fixes.shifted(-began).shifted(-main.clock.origin)
    order = np.unique(fixes.time_s, return_index=True)[1]
    return fixes[order], log.problems
