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
    zones = {column.name.lower(): zone_of(column) for column in bound.named(bound.columns)}
    read_locally = {
        sql_name(zone): zone
        for reference in bound.tree.find_all(exp.Column)
        if (zone := zones.get(reference.name.lower()))
        and (function := reference.find_ancestor(exp.Func, exp.Predicate))
        and not isinstance(function, _SAME_IN_EVERY_ZONE)
        and (isinstance(function, exp.Func) or function.find(exp.Literal))
    }
    if len(read_locally) > 1:
        warnings.append(
            f"The columns are in different time zones ({listing(read_locally)}); "
            f"days and hours were read in {next(iter(read_locally))}."
        )
    candidates = [*read_locally.values(), *zones.values()]
    if not any(candidates):
        candidates = [zone_of(c) for c in bound.columns if c.values.dtype.kind == "M"]
    return next(filter(None, candidates), None)
