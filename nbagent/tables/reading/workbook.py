"""A sheet of an xlsx, xlsb, xls or ods file."""

import io
from typing import Any

import numpy as np
import python_calamine
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from nbagent.core.errors import ToolError
from nbagent.core.wording import listing, suggestion
from nbagent.tables.reading.body import Body, columns_of_rows
from nbagent.tables.reading.header import HEAD_ROWS, find_header
from nbagent.tables.reading.lost_cells import lost_cells
from nbagent.tables.reading.request import Reading
from nbagent.tables.reading.stored import as_text, stored_cells


def read_workbook(data: bytes, reading: Reading) -> Body:
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            sheet = _chosen(book, reading)
            rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
            merged = sheet.merged_cell_ranges or []
    except python_calamine.PasswordError as error:
        raise ToolError("The workbook has a password. Save a copy without it.") from error
    except python_calamine.CalamineError as error:
        raise ToolError(f"It is no workbook, or a damaged one ({error}).") from error
    reading.doubts += lost_cells(data, sheet.name)
    head = [[*map(as_text, row)] for row in rows[: HEAD_ROWS + (reading.options.header_row or 0)]]
    header = find_header(head, range(1, len(head) + 1), reading)
    _fill_down(rows, [span for span in merged if span[0][0] >= header.body])
    columns = [*map(stored_cells, columns_of_rows(rows[header.body :], len(header.labels)))]
    return Body(header.labels, columns, np.arange(header.body, len(rows)) + 1)


def _chosen(book: CalamineWorkbook, reading: Reading) -> CalamineSheet:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if (wanted := reading.options.sheet) is not None:
        names = [sheet.name for sheet in sheets]
        alike = [name for name in names if name.strip().lower() == wanted.strip().lower()]
        if not alike:
            raise ToolError(f"It has no sheet {wanted}. {suggestion(wanted, names)}")
        return book.get_sheet_by_name(wanted if wanted in alike else alike[0])
    sheets.sort(key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
    filled = [s for sheet in sheets if (s := book.get_sheet_by_name(sheet.name)).height]
    if not filled:
        raise ToolError("Every sheet is empty.")
    # A cover with a title and a date is no table.
    chosen = next((s for s in filled if s.height > 1 and s.width > 1), filled[0])
    if others := [sheet.name for sheet in filled if sheet is not chosen]:
        reading.doubts.append(
            f"Read the sheet {chosen.name}. There is data in {listing(others)} too: give sheet."
        )
    return chosen


def _fill_down(rows: list[list[Any]], merged: list[Any]) -> None:
    """A label merged over several rows is each row's. A number would be counted several times."""
    for (top, column), (bottom, _) in merged:
        value = rows[top][column] if top < len(rows) and column < len(rows[top]) else ""
        if value != "" and not isinstance(value, int | float):
            for row in rows[top + 1 : bottom + 1]:
                if any(cell != "" for cell in row):
                    row[column] = value
