"""CSV or Parquet files of any size, as a DuckDB relation that reads them when it is used."""

import glob
from dataclasses import replace
from typing import Any

import duckdb

from nbagent.core.errors import ToolError
from nbagent.core.wording import listing, one_line, shorten
from nbagent.tables.names import literal
from nbagent.tables.reading.request import Options
from nbagent.tables.reading.sources import Sources
from nbagent.tables.reading.stacking import SOURCE_FILE

# Given no format, DuckDB would guess whether 03/04/2025 is in April.
_CSV = "header = true, skip = 0, dateformat = '%Y-%m-%d', timestampformat = '%Y-%m-%d %H:%M:%S'"


def _is_parquet(path: str) -> bool:
    with open(path, "rb") as stream:
        return stream.read(4) == b"PAR1"


def _csv_reader(arguments: str, options: Options) -> str:
    """Types come from one pass over every row, since a sample would miss a late 007 or 2.6."""
    arguments += f", {_CSV}" + f", delim = {literal(str(options.separator))}" * bool(
        options.separator
    )
    whole: Any = duckdb.sql(f"FROM read_csv({arguments}, sample_size = -1)")
    texts = {name.lower() for name in options.as_text}
    types = (
        f"{literal(name)}: "
        f"'{'VARCHAR' if texts & {'*', name.lower()} or kind == 'HUGEINT' else kind}'"
        for name, kind in zip(whole.columns, whole.types, strict=True)
        if name != SOURCE_FILE
    )
    return f"read_csv({arguments}, types = {{{', '.join(types)}}})"


def lazy_table(sources: Sources, options: Options) -> Any:
    if replace(options, separator=None, as_text=()) != Options(lazy=True):
        raise ToolError("With lazy, only separator and as_text can be given.")
    paths = {str(path): name for name, path in sources.files.items()}
    files = ", ".join(literal(glob.escape(path)) for path in paths)
    arguments, shown = f"[{files}], union_by_name = true, hive_partitioning = false", "*"
    if sources.many:
        arguments += f", filename = '{SOURCE_FILE}'"
        root = len(next(path.removesuffix(name) for path, name in paths.items()))
        shown = f"* REPLACE (substr({SOURCE_FILE}, {root + 1}) AS {SOURCE_FILE})"
    try:
        is_parquet = all(map(_is_parquet, paths))
        reader = f"read_parquet({arguments})" if is_parquet else _csv_reader(arguments, options)
        relation: Any = duckdb.sql(f"SELECT {shown} FROM {reader}")
        relation.limit(0).fetchall()
    except (duckdb.Error, OSError) as error:
        cause = shorten(one_line(error), 200)
        raise ToolError(f"{listing(sources.files, 3)} cannot be read lazily: {cause}") from error
    return relation
