"""Reading and writing a SQLite or DuckDB file, or a SQLAlchemy engine that the notebook holds."""

from typing import Any, Literal

from nbagent.core.context import ToolContext
from nbagent.core.params import DatabaseToRead, DatabaseToWrite, Frame, NewName
from nbagent.core.risk import SideEffect
from nbagent.core.tool import Traits
from nbagent.tools.builtin import LONG_SECONDS, builtin

Mode = Literal["create", "append", "replace"]


@builtin(
    "data",
    Traits(
        {"database": "taxi.db", "query": "SELECT * FROM trips WHERE miles > 5"},
        outside=True,
        on_cue=True,
    ),
    side_effect=SideEffect.LOCAL_READ,
)
def database_query(
    database: DatabaseToRead,
    query: str,
    context: ToolContext,
    params: dict[str, Any] | None = None,
) -> Any:
    """Run one SELECT on a database, in its own dialect. `$name` is a bound parameter."""
    from nbagent.databases.querying import run_query

    return run_query(database, query, params or {}, context)


def _planned_write(frame: Frame, database: Any, table: str, mode: Mode) -> str:
    from nbagent.databases.writing import planned_write

    return planned_write(frame, database, table, mode)


@builtin(
    "data",
    Traits(
        {"frame": "trips", "database": "taxi.db", "table": "trips"},
        effect=_planned_write,
        detail=lambda **arguments: "It is one transaction: all of it happens, or none.",
        on_cue=True,
    ),
    side_effect=SideEffect.NETWORK_WRITE,
    idempotent=False,
    timeout=LONG_SECONDS,
)
def database_write(
    frame: Frame,
    database: DatabaseToWrite,
    table: NewName,
    context: ToolContext,
    mode: Mode = "create",
) -> str:
    """Write a table into a database, in one transaction."""
    from nbagent.databases.writing import write

    return write(frame, database, table, mode, context)
