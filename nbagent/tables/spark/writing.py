"""Spark writes its partitions to disk, and they are read back in order to make one file."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.glimpse import arrow_head
from nbagent.tables.spark.jobs import on_spark
from nbagent.tables.streams import BATCH_ROWS


def written_batches(
    frame: Any, names: list[str], folder: Path | None, context: ToolContext
) -> Iterator[Any]:
    session, zone = frame.sparkSession, frame.sparkSession.conf.get("spark.sql.session.timeZone")
    types = [
        pa.timestamp("us", zone) if getattr(t, "tz", None) else t
        for t in arrow_head(frame, 0).schema.types
    ]
    schema = pa.schema(zip(names, types, strict=True))
    yield pa.RecordBatch.from_pylist([], schema)
    with tempfile.TemporaryDirectory(".partial", ".", folder, ignore_cleanup_errors=True) as draft:
        parts = Path(draft, "parts")
        plain = frame.toDF(*(f"c{n}" for n in range(len(names))))
        on_spark(session, lambda: plain.write.parquet(f"file:{parts}"), context)
        paths = sorted(parts.glob("part-*"), key=lambda path: (int(path.name.split("-")[1]), path))
        rows = sum(pyarrow.parquet.read_metadata(path).num_rows for path in paths)
        if rows != (expected := on_spark(session, frame.count, context)):
            raise ToolError(
                f"Nothing was written: {rows:,} of {expected:,} rows arrived. The folder must be "
                "one that Spark's executors share, and the rows the same each time they are read."
            )
        for path in paths:
            with pyarrow.parquet.ParquetFile(path, coerce_int96_timestamp_unit="us") as file:
                for batch in file.iter_batches(BATCH_ROWS):
                    yield pa.record_batch(
                        [*map(pa.Array.cast, batch.columns, types)], schema=schema
                    )
