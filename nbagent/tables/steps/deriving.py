"""New columns from Python, a batch of one column at a time: in memory, streamed or on Spark."""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

import pyarrow as pa

from nbagent.core.frames import is_pandas
from nbagent.tables import streams
from nbagent.tables.from_arrow import to_frame
from nbagent.tables.steps.fields import Field
from nbagent.tables.steps.step import Step, with_columns

# From a column's values to one array for each new column. On Spark it is sent to the executors.
Derivation = Callable[[Any], list[Any]]


def _spelled(cell: Any, is_missing: bool) -> str | None:
    """Among texts, the number 1.234 must not be read as thousands."""
    is_fraction = isinstance(cell, float | Decimal) and re.fullmatch(r"-?\d+\.\d{3}", str(cell))
    return None if is_missing else f"{cell}{'e0' * bool(is_fraction)}"


def _own_values(step: Step, field: Field) -> Any:
    if field.family == "text" and (values := field.column.values).dtype == object:
        return pa.array([*map(_spelled, values, values.isna())], pa.string())
    return (
        step.engine.fetch(f"SELECT {field.sql} FROM {step.source.sql}").column(0).combine_chunks()
    )


def surveyed(step: Step, field: Field, findings: Callable[[Any], set[str]]) -> set[str]:
    """All that the batches show."""
    if is_pandas(step.source.value):
        return findings(_own_values(step, field))
    if step.engine.kind == "spark":
        from nbagent.tables.spark.mapping import surveyed_on_spark

        return surveyed_on_spark(step.source.value, field.column.position, findings, step.context)
    stream = streams.Stream(step.source.value, {field.column.position: field.name})
    batches = streams.checked_batches(stream, step.context)
    return {finding for batch in batches for finding in findings(batch.column(0))}


def derived(step: Step, field: Field, derive: Derivation, types: Mapping[str, Any]) -> Any:
    """The table, and after its columns those that `types` names."""
    source, place = step.source, field.column.position
    if is_pandas(source.value):
        new = pa.table(derive(_own_values(step, field)), list(types))
        return with_columns(source, to_frame(new, [], None))
    names = [own.name for own in source.fields]
    if step.engine.kind == "spark":
        from nbagent.tables.spark.mapping import derived_on_spark

        return derived_on_spark(source.value.toDF(*names), place, derive, types, step.context)
    stream = streams.Stream(source.value, dict(enumerate(names)))
    schema = pa.schema([*stream.schema, *map(pa.field, types, types.values())])
    batches = (
        pa.record_batch([*batch.columns, *derive(batch.column(place))], schema=schema)
        for batch in streams.checked_batches(stream, step.context)
    )
    gather = streams.held_or_spilled if step.engine.kind == "lazy" else pa.Table.from_batches
    return streams.of_kind(gather(batches, schema), step.engine.kind)
