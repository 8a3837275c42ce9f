"""Running a Python function over a column's batches, on the executors."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa
from pyspark.sql.pandas.types import from_arrow_type
from pyspark.sql.types import StructField, StructType

from nbagent.core.context import ToolContext
from nbagent.core.glimpse import glimpse
from nbagent.tables.spark.jobs import on_spark


def surveyed_on_spark(
    frame: Any, place: int, findings: Callable[[Any], set[str]], context: ToolContext
) -> set[str]:
    def survey(batches: Iterable[Any]) -> Iterator[Any]:
        found = {finding for batch in batches for finding in findings(batch.column(0))}
        yield pa.record_batch([pa.array(found, pa.string())], ["finding"])

    def work() -> set[str]:
        column = frame.toDF(*(f"c{n}" for n in range(len(frame.columns)))).select(f"c{place}")
        return {row[0] for row in column.mapInArrow(survey, "finding string").distinct().collect()}

    return on_spark(frame.sparkSession, work, context)


def derived_on_spark(
    frame: Any,
    place: int,
    derive: Callable[[Any], list[Any]],
    types: Mapping[str, Any],
    context: ToolContext,
) -> Any:
    names = [*frame.columns, *types]

    def extend(batches: Iterable[Any]) -> Iterator[Any]:
        for batch in batches:
            yield pa.record_batch([*batch.columns, *derive(batch.column(place))], names)

    def work() -> Any:
        added = [StructField(name, from_arrow_type(kind, True)) for name, kind in types.items()]
        own = [StructField(field.name, field.dataType) for field in frame.schema.fields]
        result = frame.mapInArrow(extend, StructType([*own, *added]))
        glimpse(result)
        return result

    return on_spark(frame.sparkSession, work, context)
