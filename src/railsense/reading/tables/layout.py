"""Which columns of a table are channels, which are context, and in what units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from railsense.arrays import Floats
from railsense.reading import units
from railsense.reading.options import ReadOptions
from railsense.reading.tables import names
from railsense.reading.tables.gravity import shows_gravity
from railsense.reading.tables.names import NO_SIGNAL, OTHER, PLACE_ROLES, TIME, Name
from railsense.reading.tables.table import Chunk, Kind, Table
from railsense.reading.units import Unit
from railsense.recording.recording import AXES, RAILS, UNSTATED, Channel

SENSOR_NAMES = {"acc": AXES[:3], "gyro": AXES[3:]}
"""Stand for three axes at once in `--units`."""


@dataclass(frozen=True)
class Column:
    """One column of a table, and what it means."""

    index: int
    header: str
    name: Name
    role: str
    unit: Unit | None
    chosen: bool = False
    """Whether `--units` named it."""
    gravity: bool | None = None

    @property
    def channel(self) -> Channel:
        name = self.name.text if self.role == OTHER else self.role
        return Channel(name, self.unit.name if self.unit else UNSTATED, self.gravity)

    @property
    def factor(self) -> float:
        return self.unit.factor if self.unit else 1.0

    def answers_to(self, name: str) -> bool:
        """Whether a user's `name` means this column."""
        wanted = name.strip().lower()
        own = (self.header.lower(), self.name.text.lower())
        is_fixed = self.role not in (OTHER, NO_SIGNAL) and wanted == self.role
        return is_fixed or wanted in own or self.role in SENSOR_NAMES.get(wanted, ())


@dataclass(frozen=True)
class Layout:
    """A table's columns, by their use."""

    signals: tuple[Column, ...]
    times: tuple[Column, ...]
    places: tuple[Column, ...]
    """Speed, distance and position, where their units are known."""
    assumptions: tuple[str, ...]
    problems: tuple[str, ...]


def plan_layout(table: Table, options: ReadOptions) -> Layout:
    """Give each column its role and unit. `select_channels` then narrows the signals."""
    problems: list[str] = []
    columns = [_column(table, index) for index in range(len(table.headers))]
    columns = _drop_rivals(table, columns)
    for name, text in options.units:
        named = [column for column in columns if column.answers_to(name)]
        if not named:
            problems.append(f"--units names {name}, but there is no such column")
        for column in [each for each in named if each.role != NO_SIGNAL] or named:
            columns[column.index] = _state_unit(table, column, text, problems)
    columns = _mark_gravity(columns, table.head)
    places = [column for column in columns if column.role in PLACE_ROLES]
    return Layout(
        signals=tuple(column for column in columns if column.role in (*AXES, *RAILS, OTHER)),
        times=tuple(column for column in columns if column.role == TIME),
        places=tuple(column for column in places if column.unit),
        assumptions=_describe(columns),
        problems=tuple(problems),
    )


def select_channels(
    table: Table, signals: Sequence[Column], wanted: Sequence[str] | None
) -> tuple[Column, ...]:
    """Return the channels that `--channels` asks for, or all of them with the axes in order."""
    if not signals:
        raise table.error(
            f"has no column of vibration or sound among {', '.join(table.headers)}. "
            "If it holds positions, pass it with --gps."
        )
    order = {name: at for at, name in enumerate((*AXES, *RAILS))}
    ordered = sorted(signals, key=lambda column: order.get(column.role, len(order)))
    if wanted is None:
        return tuple(ordered)
    chosen: dict[int, Column] = {}
    for name in wanted:
        found = [column for column in ordered if column.channel.name == name]
        found = found or [column for column in ordered if column.answers_to(name)]
        if not found:
            have = ", ".join(column.channel.name for column in ordered)
            raise table.error(
                f"has no channel {name}. Its channels are {have}; --columns renames them."
            )
        chosen |= {column.index: column for column in found}
    return tuple(chosen.values())


def rename(table: Table, columns: Sequence[str] | None) -> Table:
    """Apply `--columns`."""
    if columns is None:
        return table
    if len(columns) != len(table.headers):
        raise table.error(
            f"has {len(table.headers)} columns, but --columns names {len(columns)}. "
            "Name each one; an empty name leaves a column out."
        )
    return replace(table, headers=tuple(columns))


def rises(values: Floats) -> bool:
    """Whether a column behaves like a clock: it goes up, and hardly ever down."""
    steps = np.diff(values[np.isfinite(values)])
    return bool(np.count_nonzero(steps > 0) > 4 * np.count_nonzero(steps < 0))


def _column(table: Table, index: int) -> Column:
    header, kind, head = table.headers[index], table.kinds[index], table.head[index]
    name = names.parse_name(header, table.path.stem)
    role, unit = name.role, units.parse_unit(name.unit)
    if kind is Kind.TEXT and role in (*AXES, *RAILS):
        raise table.error(f"column {header} holds text, not numbers. Save it as plain numbers.")
    if kind is Kind.TEXT:
        role = NO_SIGNAL
    elif kind is not Kind.NUMBER:
        role, unit = TIME, Unit(units.TIME)
    elif role == TIME and names.key(header) in ("t", "s", "ts") and not rises(head):
        role, unit = OTHER, None  # A temperature, perhaps.
    elif role == OTHER:
        role, unit = _role_by_unit(name, unit, head)
    elif role in (names.LATITUDE, names.LONGITUDE) and not name.unit:
        unit = Unit(units.ANGLE)
    elif role in (TIME, *PLACE_ROLES):
        unit = unit if unit and unit.name == names.QUANTITIES[role] else None
    if unit is None and name.unit and role in (*AXES, *RAILS, OTHER):
        unit = Unit(name.unit)
    return Column(index, header, name, role, unit)


def _role_by_unit(name: Name, unit: Unit | None, head: Floats) -> tuple[str, Unit | None]:
    if not np.isfinite(head).any():
        return NO_SIGNAL, None
    if unit is None or re.match("mag|[mbh][xyz]$", names.key(name.text)):  # There, G is gauss.
        return OTHER, None
    if unit.name == units.TIME:
        return (TIME if rises(head) else NO_SIGNAL), unit
    if unit.name == units.SPEED and unit.factor != 1:
        return names.SPEED, unit
    if unit.name == units.DISTANCE and unit.factor >= 1000:
        return names.DISTANCE, unit
    return OTHER, unit


def _drop_rivals(table: Table, columns: list[Column]) -> list[Column]:
    """Of several columns with one role, keep the one in physical units and with gravity."""

    def rank(column: Column) -> tuple[bool, ...]:
        name = column.name
        is_force = names.key(name.text).startswith("gf")
        return name.raw, name.bare, name.linear, column.unit is None, not is_force

    rivals: dict[str, list[Column]] = {}
    for column in columns:
        if column.role not in (TIME, NO_SIGNAL):
            rivals.setdefault(column.channel.name, []).append(column)
    for best, *others in (sorted(group, key=rank) for group in rivals.values()):
        if others and best.role not in PLACE_ROLES and rank(best) == rank(others[0]):
            raise table.error(
                f"columns {best.header!r} and {others[0].header!r} both mean "
                f"{best.channel.name}. Give them different names with --columns."
            )
        for other in others:
            columns[other.index] = replace(other, role=NO_SIGNAL)
    return columns


def _state_unit(table: Table, column: Column, text: str, problems: list[str]) -> Column:
    unit, role = units.parse_unit(text), column.role
    if unit and role in (OTHER, NO_SIGNAL):
        role = {units.TIME: TIME, units.SPEED: names.SPEED}.get(unit.name, role)
        if unit.name == units.DISTANCE and unit.factor >= 1:
            role = names.DISTANCE
    if unit and column.name.bare and unit.name == units.ROTATION and role in AXES:
        role = "g" + role[1]
    unit = _check_unit(table, column.header, text, unit, names.QUANTITIES.get(role))
    if column.unit and not column.chosen and units.parse_unit(column.name.unit):
        if unit.name != column.unit.name or not np.isclose(unit.factor, column.factor, atol=0):
            problems.append(
                f"--units {column.name.text}={text} was not used, as the file states "
                f"{column.name.unit}; if the file is wrong, rename the column with --columns"
            )
        unit = column.unit
    if table.kinds[column.index] is not Kind.NUMBER:
        return column
    return replace(column, role=role, unit=unit, chosen=True)


def _check_unit(table: Table, header: str, text: str, unit: Unit | None, want: str | None) -> Unit:
    if want is None and (unit or not re.match(r"[-+.\d]", text)):
        return unit or Unit(text)
    if unit is None or unit.name != want:
        raise table.error(
            f"{text!r} is not a unit for column {header}. In --units, use one of "
            f"{units.EXAMPLES[want or units.ACCELERATION]}, with a scale before it for raw counts."
        )
    return unit


def _mark_gravity(columns: list[Column], head: Chunk) -> list[Column]:
    axes = [column for column in columns if column.role in AXES[:3]]
    if not axes:
        return columns
    values = np.array([head[axis.index][:2048] * axis.factor for axis in axes])
    stated = all(axis.channel.unit == units.ACCELERATION for axis in axes)
    gravity = shows_gravity(values[:, (np.abs(values) < 1e12).all(axis=0)], stated=stated)
    if not gravity and all(axis.role != "az" for axis in axes):
        gravity = None  # Level axes show none either way.
    if gravity is None and axes[0].name.linear:
        gravity = False
    return [replace(column, gravity=gravity) if column in axes else column for column in columns]


def _describe(columns: list[Column]) -> tuple[str, ...]:
    notes = []
    for column in columns:
        if column.role in PLACE_ROLES and column.unit is None:
            notes.append(f"{column.header} locates nothing until --units states its unit")
        elif column.role in PLACE_ROLES:
            notes.append(f"{column.header} is the {column.role}")
    renamed = [
        f"{column.header} is {column.role}"
        + (f" (× {column.factor:.6g})" if column.factor != 1 else "")
        for column in columns
        if column.role in (*AXES, *RAILS) and (column.header != column.role or column.factor != 1)
    ]
    unused = [column.header for column in columns if column.role == NO_SIGNAL and column.header]
    if renamed:
        notes.append(", ".join(renamed))
    if unused:
        notes.append(f"not used: {', '.join(unused)}")
    return tuple(notes)
