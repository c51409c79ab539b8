"""Which columns of a table are channels, which are context, and in what units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from railsense.arrays import Floats
from railsense.reading import units
from railsense.reading.options import ReadOptions
from railsense.reading.tables import names
from railsense.reading.tables.names import FIX_ROLES, NO_SIGNAL, OTHER, PLACE_ROLES, TIME, Name
from railsense.reading.tables.table import Chunk, Content, Table, known
from railsense.reading.units import Unit
from railsense.recording.recording import AXES, RAILS, UNSTATED, Channel

SIGNAL_ROLES = (*AXES, *RAILS, OTHER)
SENSOR_NAMES = {"acc": AXES[:3], "gyro": AXES[3:]}
"""Stand for three axes at once in `--units`."""


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a table, and what it means."""

    index: int
    header: str
    name: Name
    role: str
    unit: Unit | None
    chosen: bool = False
    """Whether `--units` named it."""

    @cached_property
    def channel(self) -> Channel:
        name = self.name.text if self.role == OTHER else self.role
        return Channel(name, self.unit.name if self.unit else UNSTATED)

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
    """Speed, distance and position, where their units are known, and how good a fix is."""
    assumptions: tuple[str, ...]
    problems: tuple[str, ...]


def plan_layout(table: Table, options: ReadOptions) -> Layout:
    """Give each column its role and unit. `select_channels` then narrows the signals."""
    stated = (*table.units, *[""] * len(table.headers))
    sensor = names.sensor_of(table.path.stem)
    columns = tuple(
        _by_values(_by_name(at, header, stated[at], table.contents[at], sensor), table.head[at])
        for at, header in enumerate(table.headers)
    )
    try:
        return _arrange(columns, table.contents, options.units)
    except _Misnamed as error:
        raise table.error(str(error)) from None


class _Misnamed(Exception):
    """What is wrong with some columns, whichever file they are in."""


@lru_cache(maxsize=64)
def _arrange(
    named: tuple[Column, ...], contents: tuple[Content, ...], given: tuple[tuple[str, str], ...]
) -> Layout:
    """A folder's files mostly have the same columns, so this is worked out once."""
    numeric = (*AXES, *RAILS, *names.LATITUDE_PARTS, *names.LONGITUDE_PARTS)
    for column, content in zip(named, contents, strict=True):
        if content is Content.TEXT and column.name.role in numeric:
            raise _Misnamed(f"column {column.header} holds text. Save it as plain numbers.")
    problems: list[str] = []
    columns = _drop_rivals(list(named))
    for name, text in given:
        found = [column for column in columns if column.answers_to(name)]
        if not found:
            problems.append(f"--units names {name}, but there is no such column")
        for column in [each for each in found if each.role != NO_SIGNAL] or found:
            if contents[column.index] is Content.NUMBER:
                columns[column.index] = _state_unit(column, text, problems)
    is_located = any(column.role == names.LATITUDE for column in columns)
    places = (*PLACE_ROLES, *FIX_ROLES * is_located)
    order = {role: at for at, role in enumerate(SIGNAL_ROLES)}
    signals = [column for column in columns if column.role in order]
    return Layout(
        signals=tuple(sorted(signals, key=lambda column: order[column.role])),
        times=tuple(column for column in columns if column.role == TIME),
        places=tuple(column for column in columns if column.role in places and column.unit),
        assumptions=_describe(columns),
        problems=tuple(problems),
    )


def select_channels(
    table: Table, signals: Sequence[Column], wanted: Sequence[str] | None
) -> tuple[Column, ...]:
    """Return the channels that `--channels` asks for, or all of them."""
    if not signals:
        raise table.error(
            f"has no column of vibration or sound among {', '.join(table.headers)}. "
            "If it holds positions, pass it with --gps."
        )
    if wanted is None:
        return tuple(signals)
    chosen: dict[int, Column] = {}
    for name in wanted:
        found = [column for column in signals if column.channel.name == name]
        found = found or [column for column in signals if column.answers_to(name)]
        if not found:
            have = ", ".join(column.channel.name for column in signals)
            raise table.error(
                f"has no channel {name}. Its channels are {have}; --columns renames them."
            )
        chosen |= {column.index: column for column in found}
    return tuple(chosen.values())


def rename(table: Table, columns: Sequence[str] | None) -> Table:
    """Apply `--columns`."""
    if columns is None and not any(table.headers):
        raise table.error(
            f"has no header that names its {len(table.headers)} column(s). "
            "Name them with --columns, as in --columns time,ax,ay,az."
        )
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
    values = known(values)
    ups, downs = values[1:] > values[:-1], values[1:] < values[:-1]
    return bool(np.count_nonzero(ups) > 4 * np.count_nonzero(downs))


def in_si(
    chunk: Chunk, columns: Sequence[Column], dtype: type[np.floating] = np.float64
) -> np.ndarray:
    """Stack some of a chunk's columns, in SI units: shape (columns, rows)."""
    values = np.empty((len(columns), len(chunk[0])), dtype)
    with np.errstate(over="ignore"):
        for row, column in zip(values, columns, strict=True):
            own, factor = chunk[column.index], column.factor
            row[:] = own if factor == 1 else own * factor
    return values


@lru_cache(maxsize=4096)
def _by_name(index: int, header: str, stated: str, content: Content, sensor: str) -> Column:
    """A unit in the header outranks one that is `stated` elsewhere in the file."""
    name = names.parse_name(header, sensor)
    if header and stated and stated != name.unit and not units.parse_unit(name.unit):
        name = names.parse_name(f"{header} [{stated}]", sensor)
    role, unit = name.role, units.parse_unit(name.unit)
    if content is Content.TEXT or not header:
        role = NO_SIGNAL
    elif content not in (Content.NUMBER, Content.WORDS):
        role, unit = TIME, Unit(units.TIME)
    elif role in (names.LATITUDE, names.LONGITUDE) and unit is None:
        unit = Unit(units.ANGLE)
    elif role in FIX_ROLES:
        unit = unit if unit and role == names.ACCURACY else Unit("")
    elif role in (TIME, *PLACE_ROLES):
        unit = unit if unit and unit.name == names.QUANTITIES[role] else None
    elif unit and (role == OTHER or name.text.lower().endswith("counter")):
        role, unit = _role_by_unit(name, unit)
    if unit is None and name.unit and role in SIGNAL_ROLES:
        unit = Unit(name.unit)
    return Column(index, header, name, role, unit)


def _role_by_unit(name: Name, unit: Unit) -> tuple[str, Unit | None]:
    if re.match("mag|[mbh][xyz]$", names.key(name.text)):  # There, G is gauss.
        return OTHER, None
    if unit.name == units.SPEED and unit.factor != 1:
        return names.SPEED, unit
    if unit.name == units.DISTANCE and unit.factor >= 1000:
        return names.DISTANCE, unit
    return (TIME if unit.name == units.TIME else OTHER), unit


def _by_values(column: Column, head: Floats) -> Column:
    if column.role == TIME and column.name.role == OTHER and not rises(head):
        return column if column.header == column.name.text else replace(column, role=NO_SIGNAL)
    is_letter = column.role == TIME and names.key(column.header) in ("t", "s", "ts")
    if is_letter and len(head) > 1 and not rises(head):
        return replace(column, role=OTHER, unit=None)  # A temperature, perhaps.
    if column.role == OTHER and not np.isfinite(head).any():
        return replace(column, role=NO_SIGNAL)
    return column


def _drop_rivals(columns: list[Column]) -> list[Column]:
    """Of several columns with one role, keep the one in physical units and with gravity."""

    def rank(column: Column) -> tuple[bool, ...]:
        name = column.name
        is_better = re.search("^gf|corrected", names.key(name.text))
        return name.raw, name.bare, name.linear, column.unit is None, not is_better

    rivals: dict[str, list[Column]] = {}
    for column in columns:
        if column.role not in (TIME, NO_SIGNAL):
            rivals.setdefault(column.channel.name, []).append(column)
    for best, *others in (sorted(group, key=rank) for group in rivals.values()):
        if others and best.role in SIGNAL_ROLES and rank(best) == rank(others[0]):
            raise _Misnamed(
                f"columns {best.header!r} and {others[0].header!r} both mean "
                f"{best.channel.name}. Give them different names with --columns."
            )
        for other in others:
            columns[other.index] = replace(other, role=NO_SIGNAL)
    return columns


def _state_unit(column: Column, text: str, problems: list[str]) -> Column:
    unit, role = units.parse_unit(text), column.role
    if unit and role in (OTHER, NO_SIGNAL):
        role = {units.TIME: TIME, units.SPEED: names.SPEED}.get(unit.name, role)
        if unit.name == units.DISTANCE and unit.factor >= 1:
            role = names.DISTANCE
    if unit and column.name.bare and unit.name == units.ROTATION and role in AXES:
        role = "g" + role[1]
    unit = _check_unit(column.header, text, unit, names.QUANTITIES.get(role))
    if column.unit and not column.chosen and units.parse_unit(column.name.unit):
        if unit.name != column.unit.name or not np.isclose(unit.factor, column.factor, atol=0):
            problems.append(
                f"--units {column.name.text}={text} was not used, as the file states "
                f"{column.name.unit}; if the file is wrong, give name and unit in --columns"
            )
        unit = column.unit
    return replace(column, role=role, unit=unit, chosen=True)


def _check_unit(header: str, text: str, unit: Unit | None, want: str | None) -> Unit:
    if want is None and (unit or not re.match(r"[-+.\d]", text)):
        return unit or Unit(text)
    if unit is None or unit.name != want:
        raise _Misnamed(
            f"{text!r} is not a unit for column {header}. In --units, use one of "
            f"{units.EXAMPLES[want or units.ACCELERATION]}, with a scale before it for raw counts."
        )
    return unit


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
