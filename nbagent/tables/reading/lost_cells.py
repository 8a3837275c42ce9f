"""Cells of an xlsx sheet that calamine gives as empty: errors, and formulas never computed."""

import io
import re
import zipfile
from xml.etree import ElementTree

from nbagent.core.wording import listing, plural

_ERROR = re.compile(rb'<c r="(\w+)"[^>]* t="e"')
_NOT_COMPUTED = re.compile(
    rb'<c r="(\w+)"(?: s="\d+")?(?: t="n")?><f[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"


def _sheet_xml(data: bytes, name: str) -> bytes:
    """Empty for a workbook of another format."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
            links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
            wanted = {sheet.get("name"): sheet.get(_RELATION) for sheet in sheets}[name]
            part = {link.get("Id"): link.attrib["Target"] for link in links}[wanted]
            return archive.read(part[1:] if part.startswith("/") else f"xl/{part}")
    except (zipfile.BadZipFile, KeyError, ElementTree.ParseError):
        return b""


def lost_cells(data: bytes, sheet: str) -> list[str]:
    xml = _sheet_xml(data, sheet)
    causes = (
        (b't="e"', _ERROR, "an error such as #DIV/0!"),
        (b"<f", _NOT_COMPUTED, "a formula that was never computed"),
    )
    return [
        f"Read {plural(len(cells), 'cell')} with {cause} as missing: {listing(cells, 5)}."
        for sign, pattern, cause in causes
        if sign in xml and (cells := [cell.decode() for cell in pattern.findall(xml)])
    ]
