"""CSV and its kin. Arrow reads an even file; Python's parser reads the rest, and names the line."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from nbagent.core.errors import ToolError
from nbagent.core.wording import plural
from nbagent.tables.reading.body import Body, columns_of_rows, text_cells
from nbagent.tables.reading.header import HEAD_ROWS, Header, find_header
from nbagent.tables.reading.request import Reading
from nbagent.tables.reading.separator import NO_SEPARATOR, find_separator
from nbagent.tables.values.cells import Cells

MOST_COLUMNS = 20_000
_START_CHARACTERS = 200_000
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*(?=\r|\n)', re.IGNORECASE)
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")

Row = tuple[int, list[str]]


@contextmanager
def _fields_of_any_length() -> Iterator[None]:
    usual = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


def read_delimited(text: str, utf8: bytes, reading: Reading) -> Body:
    separator = reading.options.separator
    if declared := _DECLARED.match(text):
        separator, text = separator or declared[1], text[declared.end() :]
    with _fields_of_any_length():
        separator = separator or find_separator(text[:_START_CHARACTERS])
        enough = HEAD_ROWS + (reading.options.header_row or 0)
        head = list(islice(_rows(text, separator, strict=False), enough))
        _refuse_too_wide(head)
        header = find_header([row for _, row in head], [line for line, _ in head], reading)
        if separator == NO_SEPARATOR and re.search(r"\S {2,}\S", "".join(head[header.body - 1][1])):
            reading.doubts.append("It was read as one column. Fixed widths are not split.")
        # Typed by hand, as in "a, b, c".
        names = head[max(header.body - 1, 0)][1]
        padded = len(names) > 1 and all(name.startswith(" ") for name in names[1:])
        first_line = head[header.body][0] if header.body < len(head) else None
        even = first_line and not padded and _even_body(utf8, separator, header, first_line, names)
        return even or _any_body(text, separator, header, padded)


def _refuse_too_wide(rows: list[Row]) -> None:
    for line, row in rows:
        if len(row) > MOST_COLUMNS:
            raise ToolError(f"Row {line} has more than {plural(MOST_COLUMNS, 'field')}.")


def _rows(text: str, separator: str, strict: bool, padded: bool = False) -> Iterator[Row]:
    lines = (found[0] for found in _LINE.finditer(text))
    reader = csv.reader(lines, delimiter=separator, strict=strict, skipinitialspace=padded)
    line = 1
    try:
        for row in reader:
            yield line, [cell.strip() for cell in row] if padded else row
            line = reader.line_num + 1
    except csv.Error as error:
        raise ToolError(
            f"The row at line {line} has a quote that is not closed at the end of its field, so "
            "later rows could be lost in it. Mend that line."
        ) from error


def _even_body(
    utf8: bytes, separator: str, header: Header, line: int, like: list[str]
) -> Body | None:
    if not separator.isascii():
        return None
    names, has_quotes = [str(place) for place in range(len(like))], b'"' in utf8
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(utf8),
            pyarrow.csv.ReadOptions(skip_rows=line - 1, column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=separator, ignore_empty_lines=False, newlines_in_values=has_quotes
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [column.combine_chunks() for column in table.columns]
    # Arrow would take the rows after an unclosed quote for one field.
    if has_quotes and any(pc.any(pc.match_substring_regex(c, "[\r\n]")).as_py() for c in columns):
        return None
    lines = np.arange(line, line + table.num_rows)
    return Body(header.labels, [*map(Cells, columns)], lines, None, separator == ";")


def _any_body(text: str, separator: str, header: Header, padded: bool) -> Body:
    labels, rows = header.labels, list[Row]()
    for place, row in enumerate(_rows(text, separator, strict=True, padded=padded)):
        if place >= header.body and any(cell.strip() for cell in row[1]):
            rows.append(row)
        elif place == header.body - 1 and padded and labels:
            labels = row[1]
    _refuse_too_wide(rows)
    return Body(
        labels,
        [*map(text_cells, columns_of_rows([row for _, row in rows], len(labels)))],
        np.array([line for line, _ in rows], dtype=np.int64),
        np.array([len(row) for _, row in rows], dtype=np.int64),
        separator == ";",
    )
