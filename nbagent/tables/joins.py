"""Finding the joins of a query that lose or multiply rows, by counting each side's keys.

A join's subject is the side whose rows it is about, and the other side is looked up. Customers
with no order are no loss to `orders JOIN customers`; an order with no customer is one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify

from nbagent.core.errors import ToolError
from nbagent.core.wording import listing, plural, stems
from nbagent.tables.engine import Engine
from nbagent.tables.query import conditions_of

_KEY_WORDS = stems("id key code no number")
_ADDS_UP = (exp.Sum, exp.Avg, exp.Count, exp.Median, exp.Stddev, exp.StddevSamp, exp.Variance)


@dataclass(frozen=True)
class _Side:
    source: exp.Expr
    keys: list[exp.Expr]
    # Whether a missing key matches a missing key.
    null_safe: bool
    # The conditions that are about this side alone.
    filters: list[exp.Expr]

    @property
    def name(self) -> str:
        return self.source.name or "the subquery"

    @property
    def key_names(self) -> list[str]:
        return list(dict.fromkeys(c.name for key in self.keys for c in key.find_all(exp.Column)))

    def counted(self) -> str:
        """For each key, how many rows have it and pass the filters."""
        keys = ", ".join(f"{key.sql('duckdb')} AS k{n}" for n, key in enumerate(self.keys))
        passing = exp.and_(*self.filters).sql("duckdb") if self.filters else ""
        count = f"count(CASE WHEN {passing} THEN 1 END)" if passing else "count(*)"
        places = ", ".join(str(place + 1) for place in range(len(self.keys)))
        return f"SELECT {keys}, {count} AS n FROM {self.source.sql('duckdb')} GROUP BY {places}"


@dataclass(frozen=True)
class _Count:
    """Of one side's rows."""

    rows: int
    unmatched: int
    repeated: int


def join_doubts(engine: Engine) -> list[str]:
    bound = engine.bound
    if not bound.tree.find(exp.Join):
        return []
    schema = {name: {c.name: "UNKNOWN" for c in columns} for name, columns in bound.tables.items()}
    spellings = {name.lower(): name for name in (*bound.tables, *(c.name for c in bound.columns))}
    try:
        tree = sqlglot.parse_one(bound.text, dialect="duckdb")
        for start in tree.find_all(exp.From):
            # In a query that starts with FROM, the joins hang on the first table.
            if start.parent and (joins := start.this.args.pop("joins", None)):
                start.parent.set("joins", joins)
        tree = qualify(tree, dialect="duckdb", schema=schema, validate_qualify_columns=False)  # type: ignore[arg-type]
    except SqlglotError:
        return ["The joins could not be checked for lost or repeated rows."]
    for name in tree.find_all(exp.Identifier):
        name.set("this", spellings.get(name.name, name.name))
    found = (doubt for join in tree.find_all(exp.Join) for doubt in _doubts(join, engine))
    return list(dict.fromkeys(found))


def _tables_in(node: exp.Expr) -> set[str]:
    return {column.table for column in node.find_all(exp.Column)}


def _sides(join: exp.Join, select: exp.Select) -> tuple[_Side, _Side, bool] | None:
    """The two sides of a join on equal keys, and whether nothing else narrows the matches."""
    right = join.this.alias_or_name
    clauses = [select.args["from_"], *select.args["joins"][: join.index]]
    earlier = {clause.this.alias_or_name: clause.this for clause in clauses}
    conditions = [*conditions_of(join.args.get("on")), *conditions_of(select.args.get("where"))]
    # USING gives a COALESCE of the earlier tables' keys.
    pairs = [
        (one.this if isinstance(one, exp.Coalesce) and len(_tables_in(one)) > 1 else one, other, c)
        for c in conditions
        if isinstance(c, exp.EQ | exp.NullSafeEQ)
        for one, other in ((c.left, c.right), (c.right, c.left))
        if _tables_in(other) == {right} and _tables_in(one) and _tables_in(one) <= earlier.keys()
    ]
    left = min(_tables_in(pairs[0][0])) if pairs else None
    pairs = [pair for pair in pairs if _tables_in(pair[0]) == {left}]
    if left is None or not pairs:
        return None
    others = [c for c in conditions if all(c is not pair[2] for pair in pairs)]
    own = {name: [c for c in others if _tables_in(c) == {name}] for name in (left, right)}
    null_safe = all(isinstance(pair[2], exp.NullSafeEQ) for pair in pairs)
    return (
        _Side(earlier[left], [pair[0] for pair in pairs], null_safe, own[left]),
        _Side(join.this, [pair[1] for pair in pairs], null_safe, own[right]),
        not any(right in _tables_in(c) and _tables_in(c) & earlier.keys() for c in others),
    )


def _counts(left: _Side, right: _Side, select: exp.Select, engine: Engine) -> list[_Count]:
    ctes = [
        cte.sql("duckdb")
        for cte in select.root().find_all(exp.CTE, bfs=False)
        if all(inner is not select for inner in cte.find_all(exp.Select))
    ]
    equals = "IS NOT DISTINCT FROM" if left.null_safe else "="
    on = " AND ".join(f"l.k{n} {equals} r.k{n}" for n in range(len(left.keys)))
    sums = ", ".join(
        f"sum({own}.n), sum(CASE WHEN {other}.n IS NULL THEN {own}.n END),"
        f" sum(CASE WHEN {other}.n > 1 THEN {own}.n END)"
        for own, other in ("lr", "rl")
    )
    row = engine.row(
        f"{'WITH ' * bool(ctes)}{', '.join(ctes)} SELECT {sums}"
        f" FROM ({left.counted()}) AS l FULL JOIN ({right.counted()}) AS r ON {on}"
    )
    return [_Count(*(int(n or 0) for n in figures)) for figures in (row[:3], row[3:])]


def _claim_to_key(side: _Side, other: _Side) -> int:
    """As `customers` has to `customer_id` and `CustID`."""
    words = stems(" ".join([*side.key_names, *other.key_names])) - _KEY_WORDS
    return sum(
        any(part.startswith(word) for part in stems(side.name)) for word in words if len(word) > 2
    )


def _added_up(side: _Side, select: exp.Select) -> list[str]:
    return [
        column.name
        for total in select.find_all(*_ADDS_UP)
        if _tables_in(total) == {side.source.alias_or_name} and not total.find(exp.Distinct)
        for column in total.find_all(exp.Column)
    ]


def _subject(sides: Sequence[_Side], counts: Sequence[_Count], select: exp.Select) -> int:
    left, right = sides
    if lead := _claim_to_key(left, right) - _claim_to_key(right, left):
        return int(lead > 0)
    if _added_up(left, select) or _added_up(right, select):
        return int(not _added_up(left, select))
    one_to_many = counts[0].repeated and not counts[1].repeated
    return int(bool(one_to_many and select.find(exp.AggFunc)))


def _doubts(join: exp.Join, engine: Engine) -> Iterator[str]:
    select = join.parent
    if join.kind in ("SEMI", "ANTI") or join.method or not isinstance(select, exp.Select):
        return
    if not (found := _sides(join, select)):
        return
    *sides, on_keys_alone = found
    if sides[0].source.name and sides[0].source.name == sides[1].source.name:
        return  # a table joined to itself is meant to pair its rows
    try:
        counts = _counts(sides[0], sides[1], select, engine)
    except ToolError:  # a side that leans on an outer query cannot run alone
        return
    place = _subject(sides, counts, select)
    subject, other, count = sides[place], sides[1 - place], counts[place]
    keys = listing(subject.key_names)
    picks = isinstance(other.source, exp.Subquery) or other.source.name not in engine.bound.tables
    # With no match, a row would fail the other side's filter in any join.
    is_filtered = any(not test.find(exp.Not, exp.NEQ, exp.Is) for test in other.filters)
    if count.unmatched and not (join.side or is_filtered or (picks and _narrows(other, select))):
        yield (
            f"The join drops {count.unmatched:,} of the {plural(count.rows, 'row')} of "
            f"{subject.name}, whose {keys} is not in {other.name}. A LEFT JOIN would keep them."
        )
    if not on_keys_alone or select.args.get("distinct") or select.args.get("qualify"):
        return
    if count.repeated:
        yield (
            f"The join repeats {plural(count.repeated, 'row')} of {subject.name}, since "
            f"{other.name} has the same {listing(other.key_names)} more than once."
        )
    elif counts[1 - place].repeated and (added := _added_up(other, select)):
        yield (
            f"The join repeats {plural(counts[1 - place].repeated, 'row')} of {other.name}, so "
            f"{added[0]} is counted more than once."
        )


def _narrows(side: _Side, select: exp.Select) -> bool:
    """Joining to the top ten, or to each group's maximum, is a way to filter."""
    ctes = [cte for cte in select.root().find_all(exp.CTE) if cte.alias == side.source.name]
    clauses = (exp.Where, exp.Limit, exp.Having, exp.Qualify, exp.Max, exp.Min)
    return any(query.find(*clauses) for query in (side.source, *ctes))
