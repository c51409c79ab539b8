"""A phone's export, from phyphox or Sensor Logger: a table per sensor, put on one clock."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from railsense.errors import RailsenseError
from railsense.reading.options import ReadOptions
from railsense.reading.tables import names
from railsense.reading.tables.assemble import Reading, in_si, plan_reading, to_recording
from railsense.reading.tables.clock import estimate_rate
from railsense.reading.tables.delimited import NoTable, open_file
from railsense.reading.tables.grid import join_sensors
from railsense.reading.tables.layout import plan_layout, select_channels
from railsense.reading.tables.pauses import Pauses
from railsense.reading.tables.places import to_fixes
from railsense.reading.tables.table import Table
from railsense.recording.recording import AXES, Block, Recording
from railsense.track.fixes import Fixes

Members = Mapping[str, Callable[[], Table]]
"""An export's tables by file or sheet name, as `names.key` leaves it; each opened on demand."""

# Best first: acceleration with gravity, then without.
ACCELERATION = (
    "totalacceleration",
    "accelerometer",
    "acceleration",
    "accelerationwithg",
    "rawdata",
    "linearacceleration",
    "linearaccelerometer",
    "accelerationwithoutg",
)
GYROSCOPE = ("gyroscope", "gyroscoperotationrate")
LOCATION = ("location", "locationgps", "gps")
GRAVITY = ("gravity",)
PAUSES = ("metatime", "metadatatime")

_SENSOR_LOGGER = {"time", "seconds_elapsed", "x", "y", "z"}
_SENSOR_LOGGER_UNITS = {
    "totalacceleration": "acceleration {} (m/s^2)",
    "accelerometer": "linear acceleration {} (m/s^2)",
    "gravity": "acceleration {} (m/s^2)",
    "gyroscope": "gyroscope {} (rad/s)",
}
_WORST_ACCURACY_M = 100


def read(path: Path, options: ReadOptions) -> Recording:
    """Open an export's folder."""
    return read_export(path, _folder_members(path), options)


def read_one_table(table: Table, options: ReadOptions) -> Recording:
    """Read a table by itself, but with the units and pauses of an export that it is part of."""
    in_export = (table.path.parent / "meta" / "time.csv").is_file()
    pauses = Pauses.of(_first(_folder_members(table.path.parent), PAUSES) if in_export else None)
    table = pauses.apply(table)
    is_gravity = names.key(table.path.stem) in GRAVITY
    return to_recording(table if is_gravity else _with_known_units(table), options)


def read_export(path: Path, members: Members, options: ReadOptions) -> Recording:
    """Put the gyroscope and the GPS on the clock of the acceleration."""
    pauses = Pauses.of(_first(members, PAUSES))

    def find(choices: tuple[str, ...]) -> Table | None:
        table = _first(members, choices)
        return table and pauses.apply(_with_known_units(table))

    tables = [table for table in (find(ACCELERATION), find(GYROSCOPE)) if table]
    if not tables:
        raise RailsenseError(
            f"{path}: holds no table of acceleration or rotation, such as Accelerometer.csv. "
            "Export it as CSV with those sensors on, or pass a single recording."
        )
    main, recording = plan_reading(tables[0], _own(tables[0], options))
    if main.signals[0].gravity is False and (gravity := find(GRAVITY)):
        recording = _add_gravity(recording, _follow(gravity, main, ReadOptions()))
    signals = main.signals
    for table in tables[1:]:
        other = _follow(table, main, _own(table, options))
        if not {column.role for column in other.signals} & {column.role for column in signals}:
            recording, signals = _add_channels(recording, other), signals + other.signals
    numbered = [replace(column, index=at) for at, column in enumerate(signals)]
    chosen = select_channels(replace(main.table, path=path), numbered, options.channels)
    location = find(LOCATION)
    return replace(
        _keep(recording, [column.index for column in chosen]),
        name=path.resolve().name,
        path=path,
        fixes=_fixes(location, main) if location else None,
        assumptions=(f"from {main.table.path.name}", *recording.assumptions),
    )


def is_export(members: Mapping[str, object]) -> bool:
    """Whether one of these tables is named after a motion sensor."""
    return any(name in members for name in (*ACCELERATION, *GYROSCOPE))


def _folder_members(folder: Path) -> Members:
    files = [*folder.iterdir(), *folder.glob("meta/*")]
    return {
        names.key(str(file.relative_to(folder).with_suffix(""))): partial(open_file, file)
        for file in files
        if file.suffix.lower() == ".csv" and not file.name.startswith(".")
    }


def _first(members: Members, choices: tuple[str, ...]) -> Table | None:
    """A sensor that was on but reported nothing leaves an empty table."""
    for name in filter(members.__contains__, choices):
        try:
            return members[name]()
        except NoTable:
            continue
    return None


def _with_known_units(table: Table) -> Table:
    """Sensor Logger names its columns x, y and z, in units that its manual fixes."""
    pattern = _SENSOR_LOGGER_UNITS.get(names.key(table.path.stem))
    if pattern is None or set(table.headers) != _SENSOR_LOGGER:
        return table
    headers = tuple(pattern.format(name) if len(name) == 1 else name for name in table.headers)
    return replace(table, headers=headers)


def _own(table: Table, options: ReadOptions) -> ReadOptions:
    """Keep the options that bear on one table of several."""
    layout = plan_layout(table, ReadOptions())
    columns = (*layout.signals, *layout.times)
    units = (pair for pair in options.units if any(each.answers_to(pair[0]) for each in columns))
    return ReadOptions(rate=options.rate, units=tuple(units))


def _keep(recording: Recording, rows: list[int]) -> Recording:
    return replace(
        recording,
        channels=tuple(recording.channels[row] for row in rows),
        blocks=lambda: (
            replace(block, samples=block.samples[rows]) for block in recording.blocks()
        ),
    )


def _follow(table: Table, main: Reading, options: ReadOptions) -> Reading:
    reading, _ = plan_reading(table, options)
    period = main.clock.rate / estimate_rate(reading.sensors[0].times)
    clock = replace(main.clock, slack=None, batch=max(1, round(2 * period)))
    return replace(reading, clock=clock, follows=True)


def _add_channels(recording: Recording, other: Reading) -> Recording:
    rate = estimate_rate(other.sensors[0].times)
    return replace(
        recording,
        channels=recording.channels + tuple(column.channel for column in other.signals),
        blocks=lambda: join_sensors(recording.blocks(), other.blocks(), len(other.signals)),
        assumptions=(
            *recording.assumptions,
            f"{other.table.path.name}, at {rate:.4g} Hz, is joined",
        ),
    )


def _add_gravity(recording: Recording, gravity: Reading) -> Recording:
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


def _fixes(table: Table, main: Reading) -> Fixes | None:
    """Both apps give all their tables the same time column, and speed in m/s."""
    clock = main.table.headers[main.timebase.index] if main.timebase else ""
    if main.timebase is None or clock not in table.headers:
        return None
    speed = (("speed", "m/s"),) if "speed" in table.headers else ()
    places = plan_layout(table, ReadOptions(units=speed)).places
    rows = table.whole()
    time_s = rows[table.headers.index(clock)] * main.timebase.factor - main.clock.origin
    good = np.isfinite(time_s)
    for header, values in zip(table.headers, rows, strict=True):
        if re.match("horizontalaccuracy", names.key(header)):
            good &= ~((values < 0) | (values > _WORST_ACCURACY_M))
    order = np.flatnonzero(good)[np.unique(time_s[good], return_index=True)[1]]
    if not places or not len(order):
        return None
    return to_fixes(time_s[order], [each.role for each in places], in_si(rows, places)[:, order])
