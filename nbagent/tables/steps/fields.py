"""A step's view of a table: its columns by name, each with a family of types."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from nbagent.core.errors import ToolError
from nbagent.core.wording import suggestion
from nbagent.tables.columns import Column, distinct_names
from nbagent.tables.names import quoted
from nbagent.tables.query import squashed
from nbagent.tables.values.cells import likely_type

Family = Literal["text", "number", "date", "truth value", "other"]

# A row's number, by which a step keeps the order.
PLACE = '"_nbagent_place"'
_WHOLE = re.compile(r"U?(?:TINY|SMALL|BIG|HUGE)?INT(?:EGER)?")
_FAMILIES: dict[str, Family] = {
    r"VARCHAR|ENUM\(.*|UUID|\"?NULL\"?": "text",
    rf"{_WHOLE.pattern}|FLOAT|DOUBLE|DECIMAL\([\d, ]+\)": "number",
    r"DATE|TIMESTAMP[\w ]*": "date",
    "BOOLEAN": "truth value",
}


@dataclass(frozen=True)
class Field:
    column: Column
    # As DuckDB names it.
    type: str

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def sql(self) -> str:
        return quoted(self.name)

    @property
    def family(self) -> Family:
        fitting = (f for p, f in _FAMILIES.items() if re.fullmatch(p, self.type, re.DOTALL))
        return next(fitting, "other")

    @property
    def is_whole(self) -> bool:
        return bool(_WHOLE.fullmatch(self.type))

    @property
    def is_float(self) -> bool:
        return self.type in ("FLOAT", "DOUBLE")

    @property
    def text(self) -> str:
        """An id that became 1001.0 for a gap in its column reads 1001 again."""
        plain = f"CAST({self.sql} AS VARCHAR)"
        if self.is_float:
            whole = f"{self.sql} = floor({self.sql}) AND abs({self.sql}) < 1e15"
            return (
                f"CASE WHEN {whole} THEN CAST(CAST({self.sql} AS BIGINT) "
                f"AS VARCHAR) ELSE {plain} END"
            )
        return f"replace({plain}, ' 00:00:00', '')" if self.type == "TIMESTAMP" else plain

    @property
    def value(self) -> str:
        """A category or a UUID is cast, so that it can meet any text."""
        return self.text if self.family == "text" else self.sql

    @property
    def is_missing(self) -> str:
        if self.family == "text":
            return f"coalesce(trim({self.text}) = '', TRUE)"
        return f"({self.sql} IS NULL{f' OR isnan({self.sql})' * self.is_float})"

    def require_order(self) -> "Field":
        """As text, 9 comes after 10, and 5 March after 1 December. ISO dates sort as they are."""
        values = self.column.values
        if self.family == "text" and (kind := likely_type(values)):
            is_iso = values.head(1000).dropna().astype(str).str.match(r"\d{4}-\d\d-\d\d").all()
            return self if is_iso else self.require("date" if kind == "date" else "number")
        return self

    def require(self, family: Family) -> "Field":
        if self.family != family:
            raise ToolError(f"{self.name} is no {family} column. Use convert_column on it first.")
        return self


@dataclass(frozen=True)
class Source:
    name: str
    sql: str
    value: Any
    fields: list[Field]

    @property
    def placed(self) -> str:
        """For FROM, with the rows numbered."""
        return f"(SELECT *, ROW_NUMBER() OVER () AS {PLACE} FROM {self.sql})"

    def find(self, name: str) -> Field | None:
        """By its exact name, or else in any case and with spaces for underscores."""
        exact = [field for field in self.fields if name in (field.name, field.column.label)]
        alike = [field for field in self.fields if squashed(field.name) == squashed(name)]
        return next(iter(exact or (alike if len(alike) == 1 else [])), None)

    def field(self, name: str) -> Field:
        if found := self.find(name):
            return found
        hint = suggestion(name, (field.name for field in self.fields))
        raise ToolError(f"There is no column {name} in {self.name}. {hint}")

    def chosen(self, names: Iterable[str]) -> list[Field]:
        return list({field.name: field for field in map(self.field, names)}.values())

    def free_name(self, wanted: str) -> str:
        return distinct_names([*(field.name for field in self.fields), wanted])[-1]

    def new_name(self, wanted: str) -> str:
        if not wanted.strip():
            raise ToolError("Give the new column a name.")
        if self.free_name(wanted) != wanted:
            raise ToolError(f"{self.name} has a column {wanted} already. Choose another name.")
        return wanted


def listed(fields: Iterable[Field], table: str = "") -> str:
    return ", ".join(f"{table}{'.' * bool(table)}{field.sql}" for field in fields)


def aliased(values: Iterable[str], names: Iterable[str]) -> str:
    pairs = zip(values, names, strict=True)
    return ", ".join(f"{value} AS {quoted(name)}" for value, name in pairs)
