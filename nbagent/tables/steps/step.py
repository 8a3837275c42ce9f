"""One transform's tables and engine, and what every transform does with them."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd
from sqlglot import exp

from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.frames import frozen, is_lazy, is_pandas
from nbagent.core.glimpse import glimpse
from nbagent.core.wording import shorten
from nbagent.tables.binding import BoundQuery, bind
from nbagent.tables.columns import Column
from nbagent.tables.doubts import doubts
from nbagent.tables.from_arrow import to_frame
from nbagent.tables.names import quoted
from nbagent.tables.running import engine_for
from nbagent.tables.steps.fields import PLACE, Field, Source

_BETWEEN = "\n/**/, "
_LOSES_THE_ORDER = re.compile(r"\b(?:OVER|SELECT)\b", re.IGNORECASE)


class Step:
    def __init__(self, context: ToolContext, *frames: Any, expressions: Sequence[str] = ()) -> None:
        """`expressions` are a user's SQL over the first frame, and are checked as a query is."""
        self.context, outer = context, context._workspace
        known = {id(frame): name for name, frame in outer.frames.items() if name in outer.reads}
        names = [known.get(id(frame), f"table_{n}") for n, frame in enumerate(frames, 1)]
        workspace = outer.with_frames(dict(zip(names, frames, strict=True)))
        selected = _BETWEEN.join(f"({text.strip().rstrip(';')}\n)" for text in expressions) or "1"
        tables = ", ".join(map(quoted, dict.fromkeys(names)))
        bound = bind(f"SELECT {selected}\nFROM {tables}", context, workspace)
        outer.reads |= workspace.reads - set(names)
        self.expressions = _mended(bound, expressions)
        self.engine = engine_for(bound, context)
        sql_names = {origin: name for name, origin in bound.origins.items()}
        self.sources = [self._source(name, sql_names[name]) for name in names]
        self.source = self.sources[0]
        if expressions:
            self.engine.require_runnable(bound.text)
            context._warnings += doubts(self.engine)

    def _source(self, name: str, sql_name: str) -> Source:
        bound, sql = self.engine.bound, quoted(sql_name)
        types = (kind for _, kind in self.engine.columns(f"SELECT * FROM {sql}"))
        fields = [Field(*pair) for pair in zip(bound.tables[sql_name], types, strict=True)]
        return Source(name, sql, bound.sources[sql_name], fields)

    def rows_in(self, source: Source) -> int:
        return (
            self.engine.counts(source.sql, "TRUE")[0]
            if is_lazy(source.value)
            else len(source.value)
        )

    def counts(self, *conditions: str) -> list[int]:
        """How many rows meet each, which may be a window's."""
        flags = ", ".join(f"{condition} AS c{n}" for n, condition in enumerate(conditions))
        inner = f"(SELECT {flags} FROM {self._rows(flags)}) AS flags"
        return self.engine.counts(inner, *(f"c{n}" for n in range(len(conditions))))

    def example(self, shown: str, condition: str) -> str:
        inner = f"SELECT {shown} AS shown, {condition} AS fits FROM {self._rows(condition)}"
        return repr(
            shorten(
                str(self.engine.row(f"SELECT min(shown) FROM ({inner}) AS t WHERE fits")[0]), 40
            )
        )

    def _rows(self, text: str) -> str:
        return f"{self.source.placed} AS {self.source.sql}" if PLACE in text else self.source.sql

    def result(
        self,
        changes: Mapping[str, str] | None = None,
        where: str = "TRUE",
        without: Collection[str] = (),
    ) -> Any:
        """The first table with columns replaced or added, and only some rows, in their order."""
        changes, source = dict(changes or {}), self.source
        reorders = bool(_LOSES_THE_ORDER.search(" ".join([*changes.values(), where])))
        if is_pandas(source.value) and self.engine.kind == "pandas":
            computed = self.engine.fetch(
                self._query({PLACE[1:-1]: PLACE, **changes}, where, reorders)
            )
            new = to_frame(computed, [], self.engine.zone, exact=False)
            return with_columns(source, new.iloc[:, 1:], new.iloc[:, 0] - 1, without)
        kept = {field.name: field.sql for field in source.fields if field.name not in without}
        return self.engine.table(self._query(kept | changes, where, reorders))

    def _query(self, columns: Mapping[str, str], where: str, reorders: bool) -> str:
        inner = [f"{value} AS c{n}" for n, value in enumerate(columns.values())]
        inner += [f"{where} AS is_kept", *[PLACE] * reorders]
        outer = ", ".join(f"c{n} AS {quoted(name)}" for n, name in enumerate(columns))
        selected = ", ".join(inner)
        return (
            f"SELECT {outer} FROM (SELECT {selected} FROM {self._rows(selected)}) AS t"
            f" WHERE is_kept{f' ORDER BY {PLACE}' * reorders}"
        )

    def finish(self, result: Any, **further: Any) -> Any:
        """Reports the rows in and out, and gives the result."""
        self.context._further = further
        rows_in = " and ".join(f"{self.rows_in(source):,}" for source in self.sources)
        parts = [f"{rows_in} in", f"{rows_of(result):,} out"]
        parts += [f"{n:,} in {role}" for role, table in further.items() if (n := rows_of(table))]
        self.context._notes.insert(0, f"Rows: {', '.join(parts)}.")
        return result

    def has_long_ids(self, source: Source, field: Field) -> bool:
        """Whether it has integers that a float could not tell apart."""
        beyond = f"{field.sql} NOT BETWEEN -{2**53} AND {2**53}"
        return field.is_whole and bool(self.engine.counts(source.sql, beyond)[0])

    def note(self, text: str) -> None:
        self.context._notes.append(text)


def rows_of(result: Any) -> int:
    """An engine counts what it makes."""
    return glimpse(result).rows or 0 if is_lazy(result) else len(result)


def _mended(bound: BoundQuery, expressions: Sequence[str]) -> list[str]:
    if not expressions:
        return []
    tree = bound.tree
    texts = bound.text.removeprefix("SELECT ").rpartition("\nFROM ")[0].split(_BETWEEN)
    is_plain = isinstance(tree, exp.Select) and {k for k, v in tree.args.items() if v} == {
        "expressions",
        "from_",
    }
    enclosed = all(isinstance(part, exp.Paren | exp.Subquery) for part in tree.expressions)
    spreads = any(
        e.parent_select is tree for e in tree.find_all(exp.Explode, exp.Unnest, exp.Columns)
    )
    if spreads or not (
        is_plain and enclosed and len(tree.expressions) == len(texts) == len(expressions)
    ):
        raise ToolError("Give one SQL expression with one value a row, such as net / units.")
    return texts


def with_columns(
    source: Source, new: pd.DataFrame, rows: Any = None, without: Collection[str] = ()
) -> pd.DataFrame:
    """A pandas frame's other columns stay exactly as they are, with its index and attrs."""
    frame: pd.DataFrame = source.value
    columns: list[Column] = [field.column for field in source.fields]
    places = {column.name: column.position for column in columns}
    if any(places.get(name, 0) < 0 for name in (*new.columns, *without)):
        arrays = {c.name: pd.Series(c.values.array, dtype=c.values.dtype) for c in columns}
        frame, places = pd.DataFrame(arrays), {name: n for n, name in enumerate(arrays)}
    frame = frozen(frame) if rows is None or len(rows) == len(frame) else frame.take(rows)
    for name, values in new.items():
        aligned = pd.Series(values.array, index=frame.index, dtype=values.dtype)
        if name in places:
            frame.isetitem(places[str(name)], aligned)  # type: ignore[arg-type]
        else:
            frame.insert(frame.shape[1], name, aligned)
    gone = {places[name] for name in without}
    return frame.iloc[:, [n for n in range(frame.shape[1]) if n not in gone]] if gone else frame
