"""One pandas frame as each kind of table that nbagent takes, and back."""

import duckdb
import pandas as pd
import polars
import pyarrow as pa
import pyarrow.dataset

from nbagent import Agent


def as_kind(frame, kind, spark=None):
    if kind == "pandas":
        return frame
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    if kind == "spark":
        from pyspark.sql.pandas.types import from_arrow_schema

        return spark.createDataFrame(table, from_arrow_schema(table.schema, True))
    return {
        "arrow": lambda table: table,
        "polars": polars.from_arrow,
        "polars lazy": lambda table: polars.from_arrow(table).lazy(),
        "dataset": pyarrow.dataset.dataset,
        "relation": duckdb.from_arrow,
    }[kind](table)


def as_arrow(table):
    if isinstance(table, pd.DataFrame):
        return pa.Table.from_pandas(table, preserve_index=False)
    return table.toArrow() if hasattr(table, "sparkSession") else pa.table(table)


def records(table):
    """The header, and then the rows."""
    arrow = as_arrow(table)
    return [tuple(arrow.column_names), *zip(*(c.to_pylist() for c in arrow.columns), strict=True)]


def call(name, frames, /, **args):
    return Agent(tools=["full"], approve=lambda call: True).call(name, args, frames)


def ok(name, frames, /, **args):
    result = call(name, frames, **args)
    assert result.status == "ok", result.error
    return result
