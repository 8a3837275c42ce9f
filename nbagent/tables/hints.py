"""Turning DuckDB's errors into advice that a small model can follow."""

import re

from sqlglot import exp

from nbagent.core.frames import is_pandas, labels_of
from nbagent.core.wording import listing, one_line, shorten, suggestion
from nbagent.core.workspace import Workspace
from nbagent.tables import text_numbers
from nbagent.tables.binding import BoundQuery
from nbagent.tables.columns import columns_of
from nbagent.tables.mending.values import texts_of
from nbagent.tables.names import identifier

TOO_LARGE = "Check the join condition, or filter or aggregate first."
_MISSING_COLUMN = re.compile(r'(?:Referenced column|not have a column named) "([^"]+)"')
_MISSING_TABLE = re.compile(r'Referenced table "([^"]+)" not found')
_TEXT_AS_NUMBER = re.compile(r"'(?:sum|avg|median|stddev\w*|[-+*/])\([^)]*VARCHAR|convert string")


def explain(message: str, bound: BoundQuery, workspace: Workspace) -> str:
    if "Out of Memory" in message:
        return f"The query needs more memory than is free. {TOO_LARGE}"
    if missing := _MISSING_COLUMN.search(message):
        return _missing_column(missing[1], bound, workspace)
    if unjoined := _MISSING_TABLE.search(message):
        for reference in bound.tree.find_all(exp.Column):
            if reference.table.lower() == unjoined[1].lower() and unjoined[1] in workspace.frames:
                return _missing_column(reference.name, bound, workspace)
    if _TEXT_AS_NUMBER.search(message):
        for column in bound.named(bound.columns):
            if text_numbers.holds_plain_numbers(column.values):
                units = sorted(
                    text_numbers.units_of(filter(text_numbers.is_plain_number, texts_of(column)))
                )
                if len(units) > 1:
                    return f"{identifier(column.name)} is text in several units: {listing(units)}."
                number = text_numbers.as_number(column.name)
                return f"{identifier(column.name)} is text. Query again, with {number} for it."
    cause = one_line(re.split(r"\n\s*(?:LINE \d|Candidate functions|Either add it)", message)[0])
    return shorten(re.sub(r"^[\w ]+ Error: ", "", cause), 300) + " Write a corrected query."


def _missing_column(name: str, bound: BoundQuery, workspace: Workspace) -> str:
    used = {column.name.lower() for column in bound.columns}
    homes = {}
    for table, frame in workspace.frames.items():
        names = [c.name for c in columns_of(frame)] if is_pandas(frame) else labels_of(frame)
        if name.lower() in map(str.lower, names):
            homes[table] = [identifier(other) for other in names if other.lower() in used]
    for table, shared in homes.items():
        if table in bound.tables or name.lower() in used:
            continue
        if len(shared) == len(used) > 1:
            return f"Only {identifier(table)} has {identifier(name)}. Query again, FROM that table."
        if shared:
            return (
                f"Column {identifier(name)} is in {identifier(table)}, which shares "
                f"{listing(shared, 3)} with this query's tables. Query again, with a JOIN."
            )
    if homes:
        return f"Column {identifier(name)} is only in {listing(homes, 4)}. Write a corrected query."
    hint = suggestion(name, (identifier(column.name) for column in bound.columns))
    return f"There is no column {name}. {hint} If none holds that data, you cannot answer."
