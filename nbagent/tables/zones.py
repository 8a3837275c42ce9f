"""Time zones. DuckDB has one for each connection, while pandas has one for each column."""

from __future__ import annotations

from datetime import tzinfo

import pandas as pd
from sqlglot import exp

from nbagent.core.wording import listing
from nbagent.tables.binding import BoundQuery
from nbagent.tables.columns import Column

_SAME_IN_EVERY_ZONE = (exp.Min, exp.Max, exp.Count, exp.Connector)


def zone_of(column: Column) -> tzinfo | None:
    values = column.values
    if values.dtype.kind == "M":
        return getattr(values.dt, "tz", None)
    if values.dtype == object and len(values):
        return getattr(values.iloc[int(values.notna().argmax())], "tzinfo", None)
    return None


def sql_name(zone: tzinfo) -> str:
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return str(name)
    if zone.utcoffset(None) is None:
        return str(getattr(zone, "_filename", zone)).rpartition("zoneinfo/")[2]  # dateutil
    # DuckDB drops the minutes of UTC+05:30, and keeps those of GMT+05:30.
    offset = pd.Timestamp(0, tz=zone).strftime("%z")
    return "UTC" if offset == "+0000" else f"GMT{offset[:3]}:{offset[3:]}"


def connection_zone(bound: BoundQuery, warnings: list[str]) -> tzinfo | None:
    """The zone of the columns whose days and hours the query may read."""
    named = [(c.name.lower(), zone) for c in bound.named(bound.columns) if (zone := zone_of(c))]
    readings = [
        node
        for node in bound.tree.find_all(exp.Func, exp.Predicate)
        if not isinstance(node, _SAME_IN_EVERY_ZONE)
        and (isinstance(node, exp.Func) or node.find(exp.Literal))
    ]
    read = {column.name.lower() for node in readings for column in node.find_all(exp.Column)}
    zones = {sql_name(zone): zone for name, zone in sorted(named, key=lambda n: n[0] not in read)}
    if len(zones) > 1 and readings:
        warnings.append(
            f"The columns are in different time zones ({listing(zones)}); "
            f"days and hours were read in {next(iter(zones))}."
        )
    others = (zone_of(c) for c in bound.columns if c.values.dtype.kind == "M")
    return next(iter(zones.values()), None) or next(filter(None, others), None)
