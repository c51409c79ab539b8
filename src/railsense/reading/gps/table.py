"""GPS logs as tables: Sensor Logger, phyphox, GNSS Logger, or any of time and position."""

import re
from dataclasses import replace

import numpy as np

from railsense.reading.gps.log import GpsLog
from railsense.reading.gps.policy import located, to_decimal_degrees
from railsense.reading.options import ReadOptions
from railsense.reading.tables import names
from railsense.reading.tables.layout import in_si, plan_layout
from railsense.reading.tables.table import Content, Table, known
from railsense.reading.tables.timebase import Timebase, check_written_times, find_timebase
from railsense.reading.times import DAY_S
from railsense.track.fixes import Fixes

NO_LOG = (
    "is no GPS log. Give GPX, NMEA, or a table with rows under the columns time, latitude and "
    "longitude."
)


@np.errstate(all="ignore")  # A garbled number may be of any size.
def read_log(table: Table) -> GpsLog:
    """Read a table's fixes. A speed without a unit is left to be worked out from the positions."""
    layout = plan_layout(table, ReadOptions())
    head = {column.role: table.head[column.index] for column in layout.places}
    table, timebase = find_timebase(table, layout, None, is_log=True)
    if timebase is None:
        check_written_times(table, " Save it as either.")
    if timebase is None or not {names.LATITUDE, names.LONGITUDE} <= set(head):
        raise table.error(NO_LOG)
    latitude, longitude = to_decimal_degrees(head[names.LATITUDE], head[names.LONGITUDE])
    wrong = np.flatnonzero((np.abs(latitude) > 90) | (np.abs(longitude) > 360))
    if len(wrong) > len(known(latitude)) / 2:
        raise table.error(
            f"{latitude[wrong[0]]:.10g}, {longitude[wrong[0]]:.10g} is no latitude and longitude. "
            "Write them in decimal degrees."
        )
    # Some loggers never fill in the satellites. Their positions move, unlike a frozen receiver's.
    is_unfilled = not np.any(head.get(names.SATELLITES, 1)) and len(set(known(latitude))) > 2
    places = [it for it in layout.places if it.role != names.SATELLITES or not is_unfilled]
    problems: list[str] = []
    roles = [column.role for column in places]
    fixes = Fixes.join(
        located(
            timebase.seconds(chunk) + (timebase.epoch or 0),
            dict(zip(roles, in_si(chunk, places), strict=True)),
        )
        for chunk in table.chunks(problems)
    )
    log = GpsLog(fixes, "utc" if timebase.zoned else "local", problems=tuple(problems))
    if timebase.epoch is not None:
        return replace(log, began_s=_began_s(table, timebase))
    if table.contents[timebase.column.index] is Content.NUMBER:
        return replace(log, clock="elapsed")
    fixes = replace(fixes, time_s=np.unwrap(fixes.time_s, period=DAY_S))
    return replace(log, fixes=fixes, dated=False)


def _began_s(table: Table, timebase: Timebase) -> float | None:
    """An app that counts the seconds since its recording began tells when that was."""
    if table.zero is not None:
        return table.zero.timestamp()
    for header, elapsed in zip(table.headers, table.head, strict=True):
        if re.fullmatch("(seconds)?elapsed(time)?s?|seconds", names.key(header)):
            for began in known(timebase.seconds(table.head) - elapsed)[:1]:
                return float(began + (timebase.epoch or 0))
    return None
