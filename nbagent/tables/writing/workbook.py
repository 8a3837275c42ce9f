"""A table as a sheet of an xlsx file, alone or beside the sheets that the file has."""

import io
import re
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import openpyxl
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from nbagent.core.errors import ToolError
from nbagent.core.wording import listing, one_line, plural
from nbagent.tables.writing.parts import Parts
from nbagent.tables.writing.sheet_cells import Cells

MOST_ROWS, MOST_COLUMNS = 1_048_575, 16_384
_ROWS_MEASURED, _WIDEST = 1000, 60
# What openpyxl drops from a workbook, by a sign of each in the file's parts.
_NOT_KEPT = {
    "shapes": rb"<(?:xdr:)?(?:sp|cxnSp)[ >]",
    "slicers": rb"slicerList|timelineRefs",
    "sparklines": rb"sparklineGroup",
    "controls or embedded objects": rb"<controls>|<oleObjects>",
    "data connections": rb"<connections ",
    "newer kinds of chart": rb"<cx:chartSpace",
    "newer kinds of rule": rb"x14:dataValidation|x14:conditionalFormatting",
    "threaded comments": rb"<ThreadedComments",
}


def require_sheet_name(name: str) -> None:
    if not re.fullmatch(r"(?!')[^\\/?*:\[\]\x00-\x1f]{1,31}(?<!')", name) or not name.strip():
        raise ToolError("A sheet's name has 1 to 31 characters, and none of \\ / ? * : [ ].")


def require_room(rows: int, columns: int) -> None:
    for count, most, noun in (rows, MOST_ROWS, "row"), (columns, MOST_COLUMNS, "column"):
        if count > most:
            raise ToolError(
                f"A sheet holds {plural(most, noun)} of data, and the table has more. "
                "Write CSV or Parquet, or filter it first."
            )


def _opened(path: Path) -> Any:
    """A book that can be saved again with nothing lost."""
    data = path.read_bytes()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = [archive.read(name) for name in archive.namelist() if name.endswith(".xml")]
        lost = [what for what, sign in _NOT_KEPT.items() if any(re.search(sign, p) for p in parts)]
        book = None if lost else openpyxl.load_workbook(io.BytesIO(data), rich_text=True)
    except Exception as error:  # a damaged file can raise anything
        raise ToolError(
            f"{path.name} is no workbook, or a damaged one ({one_line(error)}). Leave out sheet to "
            "replace it, or choose another name."
        ) from error
    if lost:
        raise ToolError(
            f"{path.name} has {listing(lost)}, which would be lost. Choose another file."
        )
    return book


def _new_sheet(book: Any, name: str) -> Any:
    """In the place of the old one, if there is one."""
    for place, old in enumerate(book.sheetnames):
        if old.lower() == name.lower():
            del book[old]
            return book.create_sheet(old, place)
    return book.create_sheet(name)


def _lay_out(sheet: Any, labels: list[str], first: list[Any]) -> None:
    sheet.freeze_panes = "A2"
    for place, (label, values) in enumerate(zip(labels, first, strict=True), 1):
        shown = values.head(_ROWS_MEASURED).dropna().astype(str).str.len()
        # A float shows 11 characters at most.
        longest = min(max(shown, default=0), 11 if values.dtype.kind == "f" else _WIDEST)
        width = min(max(longest, len(label) + 1, 6) + 2, _WIDEST)
        sheet.column_dimensions[get_column_letter(place)].width = width


def _fill(sheet: Any, parts: Parts) -> None:
    labels, cells, started = [column.label for column in parts.columns], Cells(sheet), False
    for part in parts.frames():
        require_room(parts.rows, len(labels))
        if not started and (len(part[0]) or not parts.has_rows):
            _lay_out(sheet, labels, part)
            header, started = [cells.text(label, "The header") for label in labels], True
            for cell in header:
                cell.font = Font(name="Calibri", size=11, bold=True)
            sheet.append(header)
        columns = []
        for label, values in zip(labels, part, strict=True):
            timed = (
                values.dtype.kind == "M"
                and (values.dropna().dt.normalize() != values.dropna()).any()
            )
            columns.append([cells(value, label, timed) for value in values.tolist()])
        for row in zip(*columns, strict=True):
            sheet.append(row)
        parts.context.progress(f"Writing row {parts.rows:,}")
    for (label, cause), count in cells.made_text.items():
        parts.context.warn(f"{plural(count, 'value')} of {label} with {cause} became text.")
    for column in parts.columns:
        if zone := getattr(column.values.dtype, "tz", None):
            parts.context._notes.append(f"A sheet has no time zones: {column.label} is in {zone}.")


def write_workbook(parts: Parts, stream: IO[bytes], path: Path, name: str | None) -> None:
    keeps_others = name is not None and path.exists() and path.stat().st_size
    book = _opened(path) if keeps_others else openpyxl.Workbook(write_only=True)
    sheet = _new_sheet(book, name or "Sheet1")
    try:
        _fill(sheet, parts)
    except BaseException:
        if book.write_only:  # its rows are in a temporary file
            with suppress(Exception):
                sheet.close()
                sheet._writer.cleanup()
        raise
    others = (other for other in book.worksheets if other is not sheet)
    if computed := [o.title for o in others if any(c.data_type == "f" for c in o._cells.values())]:
        parts.context.warn(
            f"The formulas in {listing(computed)} are blank until a spreadsheet opens the file."
        )
    book.save(stream)
