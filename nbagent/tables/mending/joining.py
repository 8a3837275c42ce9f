"""Adding the join that a query lacks, and replacing a wrong one, where the keys allow only one."""

from collections.abc import Collection, Iterator

from sqlglot import exp

from nbagent.core.wording import stems
from nbagent.tables.links import Link
from nbagent.tables.mending.draft import Draft, is_an_alias, name_node, uses_in
from nbagent.tables.mending.keys import is_mistaken, referent
from nbagent.tables.mending.quantifiers import mend_quantifiers

_LONGEST_PATH = 5
_IN_ANY_TABLE = stems("name title description id type")
# A table, and the link that joins it to one before it.
Path = list[tuple[str, Link]]


def _shortest(draft: Draft, placed: Collection[str], goals: Collection[str]) -> Path | None:
    """None if there is no path to any of the goals, or more than one."""
    paths: list[tuple[str, Path]] = [(table, []) for table in placed]
    passed = set(placed)
    for _ in range(_LONGEST_PATH):
        paths = [
            (far, [*path, (far, link)])
            for end, path in paths
            for link in draft.links
            for near, far in ((link.table, link.target), (link.target, link.table))
            if near == end and far not in passed
        ]
        if arrived := [path for end, path in paths if end in goals]:
            return arrived[0] if len(arrived) == 1 else None
        passed |= {end for end, _ in paths}
    return None


def _equalities(join: exp.Join) -> Iterator[exp.EQ]:
    on = join.args.get("on")
    for part in on.flatten() if isinstance(on, exp.And) else [on]:
        if isinstance(part, exp.EQ) and all(isinstance(s, exp.Column) for s in part.flatten()):
            yield part


def _is_broken(draft: Draft, join: exp.Join, earlier: dict[str, str]) -> bool:
    alias, table = join.this.alias_or_name.lower(), str(draft.frame_of(join.this))
    pairs = []
    for name in (key.name for key in join.args.get("using") or ()):
        holders = [other for other in earlier.values() if draft.column(other, name)]
        if not holders or not draft.column(table, name):
            return True
        pairs.append([(holders[0], name), (table, name)])
    for equality in _equalities(join):
        owners = [(draft.owners(side), side.name) for side in (equality.this, equality.expression)]
        if not all(len(own) == 1 and own[0][0] in (*earlier, alias) for own, _ in owners):
            return True
        pairs.append([(own[0][1], name) for own, name in owners])
    if not pairs:
        return _is_only_a_filter(draft, join)
    return all(is_mistaken(draft, sides) for sides in pairs)


def _is_only_a_filter(draft: Draft, join: exp.Join) -> bool:
    """`ON name = 'Ada'` pairs every row with every other."""
    on = join.args.get("on")
    is_a_test = isinstance(on, exp.EQ) and on.expression.is_string and draft.stored(on.this)
    linked = {table for link in draft.links for table in (link.table, link.target)}
    return bool(is_a_test) and draft.frame_of(join.this) in linked


class _Rebuild:
    """The joins of one query, made again from the links."""

    def __init__(self, draft: Draft, select: exp.Select) -> None:
        self.draft, first = draft, select.args["from_"].this
        self._written = {draft.frame_of(j.this): j for j in select.args.get("joins") or ()}
        self.aliases = {str(draft.frame_of(first)): first.alias_or_name}
        self.joins: list[exp.Join] = []
        self.notes: list[str] = []

    def keep(self, join: exp.Join) -> None:
        self.aliases[str(self.draft.frame_of(join.this))] = join.this.alias_or_name
        self.joins.append(join)

    def reach(self, goals: Collection[str], side: str = "") -> bool:
        path = _shortest(self.draft, self.aliases, goals)
        for table, link in path or ():
            old = self._written.get(table)
            source = old.this.copy() if old else exp.Table(this=name_node(table))
            self.aliases[table] = source.alias_or_name
            one, other = (
                exp.Column(this=name_node(column), table=name_node(self.aliases[owner]))
                for owner, column in ((link.table, link.column), (link.target, link.key))
            )
            on: exp.Expr = exp.EQ(this=one, expression=other)
            if old and _is_only_a_filter(self.draft, old):
                on = exp.and_(on, old.args["on"])
            elif old and isinstance(whole := old.args.get("on"), exp.And):
                on = exp.and_(on, *(c for c in whole.flatten() if c not in [*_equalities(old)]))
            self.joins.append(
                exp.Join(this=source, on=on, side=(old.side if old else side) or None)
            )
            self.notes.append(
                f"Joined {table} on {link.table}.{link.column} = {link.target}.{link.key}."
            )
        return bool(path)


def _rejoin(draft: Draft, select: exp.Select) -> None:
    rebuild = _Rebuild(draft, select)
    for join in select.args.get("joins") or ():
        table = str(draft.frame_of(join.this))
        if table in rebuild.aliases:
            continue
        earlier = {alias.lower(): frame for frame, alias in rebuild.aliases.items()}
        if not _is_broken(draft, join, earlier):
            rebuild.keep(join)
        elif join.kind not in ("", "INNER", "OUTER") or not rebuild.reach([table], join.side):
            return
    for use in draft.strays(select):
        homes = draft.homes(use.name)
        named = [home for home in homes if home.lower() == use.table.lower()] or homes
        is_in_a_join = isinstance(use.find_ancestor(exp.Join, exp.Select), exp.Join)
        is_met = is_in_a_join or rebuild.aliases.keys() & set(named)
        # `products.name` is no reason to give the names of customers.
        is_chance = use.table and stems(use.name) <= _IN_ANY_TABLE
        named = [home for home in named if not is_chance or stems(home) & draft.words]
        if not is_met and not rebuild.reach(named):
            return
    # Joined again inside a subquery, the outer query's table would be hidden from it.
    added = {alias.lower() for alias in rebuild.aliases.values()} - draft.sources(select).keys()
    if not rebuild.notes or added & {a for use in uses_in(select) for a, _ in draft.owners(use)}:
        return
    is_only_filtered = not select.args.get("joins") and all(
        isinstance(use.find_ancestor(exp.Where, exp.Select), exp.Where)
        for use in draft.strays(select)
    )
    meanings = [(use, draft.owners(use)) for use in uses_in(select) if not use.table]
    if select.is_star and not select.args.get("joins"):
        for star in (part for part in select.expressions if isinstance(part, exp.Star)):
            first = name_node(next(iter(rebuild.aliases.values())))
            star.replace(exp.Column(this=star.copy(), table=first))
    select.set("joins", rebuild.joins)
    for use, owners in meanings:
        if len(owners) == 1 and draft.owners(use) != owners and not is_an_alias(use, select):
            use.set("table", name_node(owners[0][0]))
    for note in rebuild.notes:
        draft.note(note)
    if is_only_filtered:
        _requalify(draft, select)
        if select is draft.tree:
            mend_quantifiers(draft)
        if select.args.get("joins"):
            _keep_each_row_once(draft, select)


def _keep_each_row_once(draft: Draft, select: exp.Select) -> None:
    """A join that was added for a filter must not change what is counted."""
    first, key = select.args["from_"].this, select.args["joins"][0].args["on"].expression
    if key.table == first.alias_or_name:
        rows = exp.Select(expressions=[key.copy()], from_=select.args["from_"].copy())
        rows.set("joins", select.args.pop("joins"))
        rows.set("where", select.args.pop("where"))
        select.set("where", exp.Where(this=key.copy().isin(query=rows)))
        draft.note(f"Kept each row of {first.name} once.")


def _requalify(draft: Draft, select: exp.Select) -> None:
    """A column that is said to be in the wrong table, or a key that is in two."""
    for use in draft.strays(select):
        owners = [
            (a, t) for a, t in draft.sources(select).items() if draft.column(str(t), use.name)
        ]
        owners = [own for own in owners if str(own[1]).lower() == use.table.lower()] or owners
        if len(owners) == 1:
            use.set("table", name_node(owners[0][0]))
            draft.note(f"Read {use.name} from {owners[0][1]}.")
    joins = select.args.get("joins") or ()
    shared = {key.name.lower() for join in joins for key in join.args.get("using") or ()}
    for use in uses_in(select):
        owners_now = draft.owners(use)
        if len(owners_now) < 2 or use.name.lower() in shared or is_an_alias(use, select):
            continue
        is_one_key = len({referent(draft, table, use.name) for _, table in owners_now}) == 1
        if is_one_key and not any(join.side or join.method or join.kind for join in joins):
            use.set("table", name_node(owners_now[0][0]))
            draft.note(f"Read {use.name} from {owners_now[0][1]}.")


def mend_joins(draft: Draft) -> None:
    for select in draft.selects():
        tables = list(draft.sources(select).values())
        if not draft.is_open(select) and len(set(tables)) == len(tables):
            _rejoin(draft, select)
            _requalify(draft, select)
