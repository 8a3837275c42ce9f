"""Running a query in DuckDB: sealed off, bounded in memory, and stoppable."""

from __future__ import annotations

import re
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import tzinfo
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa

from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.resources import available_memory
from nbagent.core.wording import byte_size, listing, one_line, shorten, suggestion
from nbagent.tables import zones
from nbagent.tables.binding import BoundQuery, bind
from nbagent.tables.columns import assemble
from nbagent.tables.from_arrow import to_frame
from nbagent.tables.names import identifier, literal

# Shares of the free memory. A result is in memory up to three times while it becomes a frame.
_WORKING_SHARE = 0.4
_RESULT_SHARE = 0.15
_BATCH_ROWS = 10_000
_POLL_SECONDS = 0.05
_TOO_LARGE = "Check the join condition, or filter or aggregate first."
_MISSING_COLUMN = re.compile(r'(?:Referenced column|have a column named|Column) "([^"]+)"')


def run_query(text: str, context: ToolContext) -> pd.DataFrame:
    bound = bind(text, context)
    zone = zones.connection_zone(bound, context.warnings)
    memory = available_memory()
    try:
        with _connect(bound, zone, memory) as connection, ThreadPoolExecutor(1) as thread:
            running = thread.submit(_fetch, connection, bound, int(memory * _RESULT_SHARE), context)
            try:
                while not wait([running], _POLL_SECONDS).done:
                    context.check()
            finally:
                while not running.done():
                    connection.interrupt()
                    wait([running], _POLL_SECONDS)
            table = running.result()
    except (duckdb.Error, OSError, pa.ArrowException) as error:
        raise ToolError(_explain(str(error), bound, context)) from error
    return to_frame(table, bound.columns, zone)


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


def _fetch(connection: Any, bound: BoundQuery, budget: int, context: ToolContext) -> Any:
    for name, columns in bound.tables.items():
        connection.register(name, assemble(columns))
    reader = connection.sql(bound.text, params=bound.parameters or None).to_arrow_reader(_BATCH_ROWS)
    batches, size = [], 0
    for batch in reader:
        size += batch.nbytes
        if size > budget:
            raise ToolError(f"The result is larger than {byte_size(budget)}. {_TOO_LARGE}")
        batches.append(batch)
    return pa.Table.from_batches(batches, reader.schema)


def _explain(message: str, bound: BoundQuery, context: ToolContext) -> str:
    if "Out of Memory" in message:
        return f"The query needs more memory than is free. {_TOO_LARGE}"
    if "not found" in message or "does not have a column" in message:
        if missing := _MISSING_COLUMN.search(message):
            return _missing_column(missing[1], bound, context)
    cause = one_line(re.split(r"\n\s*(?:LINE \d|Candidate functions)", message)[0])
    cause = shorten(re.sub(r"^[\w ]+ Error: ", "", cause), 300)
    if re.search(r"'(?:sum|avg|median|stddev\w*|[-+*/])\([^)]*VARCHAR|convert string", cause):
        cause += " For numbers stored as text, strip the symbols with regexp_replace, then CAST."
    return cause


def _missing_column(name: str, bound: BoundQuery, context: ToolContext) -> str:
    frames = context.workspace.frames
    if homes := [
        identifier(table)
        for table, frame in frames.items()
        if name.lower() in (str(label).lower() for label in frame.columns)
    ]:
        return f"Column {identifier(name)} is in {listing(homes, 4)}. Select it from there, or JOIN."
    hint = suggestion(name, (identifier(column.name) for column in bound.columns))
    return f"There is no column {name}. {hint} If none holds that data, you cannot answer."
