"""Running a query in DuckDB: sealed off, bounded in memory, and stoppable."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor, wait
from datetime import tzinfo
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa

from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.resources import available_memory
from nbagent.core.wording import byte_size
from nbagent.tables import hints, zones
from nbagent.tables.binding import BoundQuery, bind
from nbagent.tables.columns import assemble
from nbagent.tables.doubts import doubts
from nbagent.tables.from_arrow import to_frame
from nbagent.tables.names import literal
from nbagent.tables.recipes import query_recipe

# Shares of the free memory. A result is in memory up to three times while it becomes a frame.
_WORKING_SHARE = 0.4
_RESULT_SHARE = 0.15
_BATCH_ROWS = 10_000
_POLL_SECONDS = 0.05


def run_query(text: str, context: ToolContext) -> pd.DataFrame:
    bound = bind(text, context)
    zone = zones.connection_zone(bound, context._warnings)
    memory = available_memory()
    try:
        with _connect(bound, zone, memory) as connection, ThreadPoolExecutor(1) as thread:
            running = thread.submit(_fetch, connection, bound, int(memory * _RESULT_SHARE))
            try:
                while not wait([running], _POLL_SECONDS).done:
                    context.check()
            finally:
                while not running.done():
                    connection.interrupt()
                    wait([running], _POLL_SECONDS)
            table = running.result()
    except (duckdb.Error, OSError, pa.ArrowException) as error:
        raise ToolError(hints.explain(str(error), bound, context._workspace)) from error
    context._warnings += doubts(bound)
    frame = to_frame(table, bound.columns, zone)
    context._recipe = query_recipe(bound, zone, table.schema, frame)
    return frame


def _connect(bound: BoundQuery, zone: tzinfo | None, memory: int) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": f"{int(memory * _WORKING_SHARE)}B",
            # Or it spills the user's data into a .tmp folder beside the notebook.
            "temp_directory": "",
        }
    )
    settings = {
        "python_enable_replacements": "false",
        "enable_progress_bar": "false",
        # Type an object column from all of its values, not from a sample.
        "pandas_analyze_sample": str(2**40),
        # One zero denominator gives one NULL, and not a failed query.
        "error_on_division_by_zero": "false",
        "ieee_floating_point_ops": "false",
        **({"TimeZone": literal(zones.sql_name(zone))} if zone else {}),
        "enable_external_access": "false",
        "lock_configuration": "true",
    }
    for name, value in settings.items():
        connection.execute(f"SET {name} = {value}")
    return connection


def _fetch(connection: Any, bound: BoundQuery, budget: int) -> Any:
    for name, columns in bound.tables.items():
        connection.register(name, assemble(columns))
    reader = connection.sql(bound.text, params=bound.parameters or None).to_arrow_reader(
        _BATCH_ROWS
    )
    batches, size = [], 0
    for batch in reader:
        size += batch.nbytes
        if size > budget:
            raise ToolError(f"The result is larger than {byte_size(budget)}. {hints.TOO_LARGE}")
        batches.append(batch)
    return pa.Table.from_batches(batches, reader.schema)
