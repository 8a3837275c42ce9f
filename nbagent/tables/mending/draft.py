"""A model's query while it is mended, with the tables that it may read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sqlglot import exp

from nbagent.core.frames import labels_of
from nbagent.core.glimpse import Glimpse, glimpse, outline
from nbagent.core.wording import stems
from nbagent.core.workspace import RESULT_NAME
from nbagent.tables.columns import Column, columns_of
from nbagent.tables.links import Link, links_among
from nbagent.tables.names import identifier
from nbagent.tables.query import squashed


@dataclass
class Draft:
    tree: exp.Expr
    frames: Mapping[str, Any]
    prompt: str
    # The instructions, and the prompts before it.
    earlier: str = ""
    # What has been changed, for the user.
    notes: list[str] = field(default_factory=list)
    _seen: dict[str, Glimpse] = field(default_factory=dict)
    _columns: dict[str, dict[str, Column]] = field(default_factory=dict)

    def seen(self, table: str) -> Glimpse:
        if table not in self._seen:
            self._seen[table] = outline(self.frames[table])
        return self._seen[table]

    def columns(self, table: str) -> dict[str, Column]:
        if table not in self._columns:
            self._columns[table] = {squashed(c.name): c for c in columns_of(self.seen(table).head)}
        return self._columns[table]

    def column(self, table: str, name: str) -> Column | None:
        return self.columns(table).get(squashed(name))

    def first_column(self, table: str) -> Column:
        return next(iter(self.columns(table).values()))

    def namesakes(self, table: str, name: str) -> list[str]:
        """Its columns that differ from the name only by the table's own, as `shop_name` does."""
        own, columns = stems(name) - stems(table), self.columns(table).values()
        return [
            column.name for column in columns if own and stems(column.name) - stems(table) == own
        ]

    @property
    def own_tables(self) -> list[str]:
        """The notebook's, and no earlier result."""
        return [name for name in self.frames if not RESULT_NAME.match(name)]

    def homes(self, name: str) -> list[str]:
        return [
            table
            for table in self.own_tables
            if squashed(name) in (squashed(str(label)) for label in labels_of(self.frames[table]))
        ]

    @cached_property
    def links(self) -> list[Link]:
        named = filter(None, map(self.frame_of, self.tree.find_all(exp.Table)))
        tables = {name: glimpse(self.frames[name]) for name in named}
        return links_among(tables | {n: self.seen(n) for n in self.own_tables if n not in tables})

    @cached_property
    def words(self) -> set[str]:
        return stems(self.prompt)

    @cached_property
    def schema_words(self) -> set[str]:
        labels = (str(name) for table in self.own_tables for name in labels_of(self.frames[table]))
        return stems(" ".join([*self.frames, *labels]))

    def frame_of(self, source: exp.Expr) -> str | None:
        own = {cte.alias.lower() for cte in self.tree.find_all(exp.CTE)}
        if not isinstance(source, exp.Table) or source.name.lower() in own:
            return None
        if source.args.get("pivots") or source.alias_column_names:
            return None
        alike = [name for name in self.frames if name.lower() == source.name.lower()]
        return alike[0] if len(alike) == 1 else None

    def sources(self, select: exp.Select) -> dict[str, str | None]:
        """The frame behind each alias, in lower case. None for a subquery or the like."""
        clauses = [select.args.get("from_"), *(select.args.get("joins") or ())]
        return {c.this.alias_or_name.lower(): self.frame_of(c.this) for c in clauses if c}

    def owners(self, use: exp.Column, select: exp.Select | None = None) -> list[tuple[str, str]]:
        """The alias and frame of each source that it may mean, in the nearest query with any."""
        if not (select := select or use.parent_select):
            return []
        found = [
            (alias, table)
            for alias, table in self.sources(select).items()
            if table and use.table.lower() in ("", alias) and self.column(table, use.name)
        ]
        # `x IN (SELECT x FROM t)` is always true where t has no x, and is never meant so.
        # Nor is `(SELECT MAX(x) FROM t)`.
        whole = use.parent if isinstance(use.parent, exp.AggFunc) else use
        is_listed = select.expressions == [whole] and not use.table
        is_last = (
            found or is_listed or None in self.sources(select).values() or not select.parent_select
        )
        return found if is_last else self.owners(use, select.parent_select)

    def stored(self, use: exp.Expr | None) -> tuple[str, Column] | None:
        """The frame and column that it reads, if all of that frame is at hand."""
        owners = self.owners(use) if isinstance(use, exp.Column) else []
        if use is None or len(owners) != 1 or not self.seen(table := owners[0][1]).is_whole:
            return None
        return table, self.columns(table)[squashed(use.name)]

    def columns_in(self, select: exp.Select) -> list[Column]:
        tables = dict.fromkeys(filter(None, self.sources(select).values()))
        return [column for table in tables for column in self.columns(table).values()]

    def dates_in(self, select: exp.Select) -> list[str]:
        return [c.name for c in self.columns_in(select) if c.values.dtype.kind == "M"]

    @property
    def used(self) -> set[str]:
        """Every name in the query, in lower case."""
        return {name.name.lower() for name in self.tree.find_all(exp.Identifier)}

    def strays(self, select: exp.Select) -> list[exp.Column]:
        """The columns that none of its tables has."""
        return [
            use
            for use in uses_in(select)
            if not (self.owners(use) or is_an_alias(use, select) or use.find_ancestor(exp.Lambda))
        ]

    def is_open(self, select: exp.Select | None) -> bool:
        """Whether it can see a source that is no frame, and whose columns are unknown."""
        if not select:
            return False
        around = select.find_ancestor(exp.From, exp.CTE, exp.Select)
        outer = around if isinstance(around, exp.Select) else None
        return None in self.sources(select).values() or self.is_open(outer)

    def selects(self) -> list[exp.Select]:
        return [select for select in self.tree.find_all(exp.Select) if select.args.get("from_")]

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def uses_in(select: exp.Select, part: exp.Expr | None = None) -> Iterator[exp.Column]:
    """The columns of this query, and not those of a subquery."""
    for use in (part or select).find_all(exp.Column):
        if use.parent_select is select and not use.is_star:
            yield use


def is_an_alias(use: exp.Column, select: exp.Select) -> bool:
    """Whether it names one of the query's own results."""
    defined = (part for part in select.expressions if part.alias.lower() == use.name.lower())
    return not use.table and any(all(use is not c for c in p.find_all(exp.Column)) for p in defined)


def drop_condition(test: exp.Expr) -> None:
    while isinstance(test.parent, exp.Paren):
        test = test.parent
    if isinstance(pair := test.parent, exp.And):
        pair.replace(pair.expression if pair.this is test else pair.this)
    elif test.parent:
        test.parent.pop()


def unaliased(part: exp.Expr, select: exp.Select) -> exp.Expr:
    """What a name or a position stands for in ORDER BY."""
    if part.is_int and 0 < int(part.name) <= len(select.expressions):
        placed: exp.Expr = select.expressions[int(part.name) - 1].unalias()
        return placed
    named = {result.alias.lower(): result.unalias() for result in select.expressions}
    return named.get(part.name.lower(), part) if isinstance(part, exp.Column) else part


def name_node(name: str) -> exp.Identifier:
    return exp.to_identifier(name, quoted=identifier(name) != name)
