"""The start of any table as a pandas frame: all that previews, summaries and descriptions read."""

from __future__ import annotations

import weakref
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from nbagent.core.errors import ToolError
from nbagent.core.frames import as_frame, is_a, is_lazy, is_pandas, kind_of
from nbagent.core.wording import one_line, plural, shorten

if TYPE_CHECKING:
    import pandas as pd

_ROWS = {"polars": 20_000, "arrow": 20_000, "lazy": 1000, "spark": 100}
MOST_COLLECTED = 1_000_000


@dataclass(frozen=True)
class Glimpse:
    # Of a pandas frame, all of it.
    head: pd.DataFrame
    # None where nothing has counted them.
    rows: int | None

    @property
    def is_whole(self) -> bool:
        return self.rows == len(self.head)

    @property
    def size(self) -> str:
        if self.rows is not None:
            return plural(self.rows, "row")
        return f"at least {plural(len(self.head), 'row')}" if len(self.head) else "rows not counted"


# By identity, since running a lazy table again may take minutes.
_seen: dict[int, Glimpse] = {}


def arrow_head(table: Any, rows: int) -> Any:
    try:
        match kind_of(table):
            case "arrow":
                return table.slice(0, rows)
            case "polars":
                return table.head(rows).to_arrow()
            case "spark":
                return table.limit(rows).toArrow()
        if is_a(table, "polars.LazyFrame"):
            return table.head(rows).collect().to_arrow()
        if is_a(table, "duckdb.DuckDBPyRelation"):
            return table.limit(rows).to_arrow_table()
        return table.head(rows, batch_readahead=0, fragment_readahead=0)
    except Exception as error:  # each library has its own
        raise ToolError(f"The table cannot be read: {shorten(one_line(error), 200)}") from error


def _pandas_head(table: Any, rows: int) -> pd.DataFrame:
    head = arrow_head(table, rows)
    frame: pd.DataFrame = head.to_pandas(
        integer_object_nulls=True, date_as_object=False, ignore_metadata=True
    )
    if kind_of(table) == "spark":  # it gives UTC, and reads days and hours in the session's zone
        zone = table.sparkSession.conf.get("spark.sql.session.timeZone")
        for label in frame.select_dtypes("datetimetz"):
            frame[label] = frame[label].dt.tz_convert(zone)
    return frame


def glimpse(value: Any, rows: int | None = None) -> Glimpse:
    """Of a frame or a series. `rows` is for the maker of a lazy table, who has counted them."""
    table = as_frame(value)
    if is_pandas(table):
        return Glimpse(table, len(table))
    most = _ROWS[str(kind_of(table))]
    if not is_lazy(table):
        return Glimpse(_pandas_head(table, most), len(table))
    if id(table) not in _seen:
        head = _pandas_head(table, most)
        _seen[id(table)] = Glimpse(head, len(head) if len(head) < most else rows)
        weakref.finalize(table, _seen.pop, id(table), None)
    return _seen[id(table)]


def outline(table: Any) -> Glimpse:
    """As much as is known without reading a lazy table."""
    if is_lazy(table) and id(table) not in _seen:
        return Glimpse(_pandas_head(table, 0), None)
    return glimpse(table)


def collected(table: Any) -> pd.DataFrame:
    """For code that takes nothing but pandas."""
    if is_pandas(table):
        return table
    frame = _pandas_head(table, MOST_COLLECTED + 1 if is_lazy(table) else len(table))
    if is_lazy(table) and len(frame) > MOST_COLLECTED:
        raise ToolError(
            f"The tool needs the table in memory, and it has over {plural(MOST_COLLECTED, 'row')}. "
            "Filter or aggregate it with sql first."
        )
    return frame
