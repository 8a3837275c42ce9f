"""Choosing the format by the file's name, and saying beforehand what a write would do."""

import csv
import gzip
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet
from python_calamine import CalamineError, CalamineWorkbook

from nbagent.core.access import display_path
from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.glimpse import glimpse
from nbagent.core.replacing import planned_verb, replacing
from nbagent.core.wording import byte_size, listing, one_line, plural, shorten
from nbagent.tables.writing import workbook
from nbagent.tables.writing.csv_file import write_csv
from nbagent.tables.writing.json_file import write_json
from nbagent.tables.writing.parts import Parts

SUFFIXES = (".csv", ".tsv", ".csv.gz", ".parquet", ".json", ".jsonl", ".xlsx")
_LARGEST_FILE_COUNTED = 50_000_000


def _suffix(path: Path) -> str:
    for suffix in SUFFIXES:
        if path.name.lower().endswith(suffix):
            return suffix
    raise ToolError(f"{display_path(path)} must end in one of {listing(SUFFIXES)}.")


def planned_write(table: Any, path: Path, sheet: str | None) -> str:
    name, verb, suffix, seen = display_path(path), planned_verb(path), _suffix(path), glimpse(table)
    if not len(seen.head.columns):
        raise ToolError("The table has no columns, so there is nothing to write.")
    if suffix == ".xlsx":
        workbook.require_room(seen.rows or 0, len(seen.head.columns))
    if sheet is None:
        return f"{verb} {name}, {seen.size}"
    if suffix != ".xlsx":
        raise ToolError(f"Only an .xlsx file has sheets. Leave out sheet for {name}.")
    workbook.require_sheet_name(sheet)
    if verb == "create":
        return f"create {name} with the sheet {sheet}, {seen.size}"
    return f"write the sheet {sheet} of {name}, {seen.size}, and keep its other sheets"


def before_and_after(table: Any, path: Path) -> str:
    if not path.exists():
        return ""
    size, suffix = path.stat().st_size, _suffix(path)
    now = byte_size(size)
    with suppress(OSError, csv.Error, CalamineError, pa.ArrowException):
        if suffix == ".parquet":
            now = plural(pyarrow.parquet.read_metadata(path).num_rows, "row")
        elif suffix == ".xlsx":
            with CalamineWorkbook.from_path(path) as book:
                now = f"the sheets {listing(book.sheet_names)}"
        elif suffix in (".csv", ".tsv") and size <= _LARGEST_FILE_COUNTED:
            # Latin-1 takes any bytes, and finds the same rows as UTF-8 would.
            with path.open(encoding="latin-1", newline="") as stream:
                now = plural(max(sum(1 for row in csv.reader(stream) if row) - 1, 0), "row")
    return f"{display_path(path)}: {now} now, {glimpse(table).size} afterwards."


def _write_parquet(parts: Parts, stream: IO[bytes], path: Path) -> None:
    batches = parts.batches()
    first = next(batches)
    with pyarrow.parquet.ParquetWriter(stream, first.schema) as writer:
        for batch in (b for group in ([first], batches) for b in group if len(b)):
            writer.write_batch(batch)
            parts.context._bounds.check_size(path.name, stream.tell())


def write_table(table: Any, path: Path, sheet: str | None, context: ToolContext) -> int:
    """Gives the number of rows written."""
    parts, suffix = Parts(table, context, path.parent), _suffix(path)
    with replacing(path, context) as text:
        stream: Any = text.buffer
        try:
            if suffix == ".xlsx":
                workbook.write_workbook(parts, stream, path, sheet)
            elif suffix == ".parquet":
                _write_parquet(parts, stream, path)
            elif suffix in (".json", ".jsonl"):
                write_json(parts, stream, in_lines=suffix == ".jsonl")
            elif suffix == ".csv.gz":
                # With no name or time inside, the same table gives the same bytes.
                with gzip.GzipFile("", "wb", 6, stream, mtime=0) as packed:
                    write_csv(parts, packed, path)  # type: ignore[arg-type]
            else:
                write_csv(parts, stream, path)
        except (pa.ArrowException, UnicodeError) as error:
            cause = shorten(one_line(error), 200)
            raise ToolError(f"{display_path(path)} was not written: {cause}") from error
    return parts.rows
