"""Dropping a join that nothing asks for. A small model follows every key that it is shown."""

import re

from sqlglot import exp

from nbagent.core.wording import stems
from nbagent.tables.links import Link
from nbagent.tables.mending.draft import Draft, uses_in
from nbagent.tables.query import squashed

_SAY_NOTHING = stems("name list data table ref in of has info detail df")
_PLAIN_WORDS = stems(
    "a an the of for in on at to by per and or with from than that which who what whose how is "
    "are was were be do does did has have there their its each every all any me please show list "
    "give find tell get many much number count total sum average mean median minimum "
    "maximum most least more less fewer highest lowest largest smallest top first last different "
    "distinct sorted ascending descending name id s above below over under between before "
    "after older younger greater bigger smaller longer shorter add new column as along"
)
_SORTS = re.compile(r"(?i)\border(?:ed)? by\b|\bin (?:\w+ )?order\b")


def _is_spoken_of(draft: Draft, table: str, others: list[str]) -> bool:
    """By a word that the query's other tables do not have, where it has one."""
    words = stems(table) - _SAY_NOTHING
    return bool(((words - stems(" ".join(others))) or words) & draft.words)


def _is_accounted_for(draft: Draft, others: list[str]) -> bool:
    """Whether no word of the prompt is left over that could mean the join, as "returned" may."""
    names = (column.name for table in others for column in draft.columns(table).values())
    texts = (text.name for text in draft.tree.find_all(exp.Literal))
    said = stems(_SORTS.sub("", draft.prompt))
    return said <= _PLAIN_WORDS | stems(" ".join([*others, *names, *texts]))


def _link_of(draft: Draft, table: str, others: list[str]) -> Link | None:
    links = [k for k in draft.links if {k.table, k.target} - {*others} == {table}]
    return links[0] if len(links) == 1 else None


def _is_only_a_key(join: exp.Join) -> bool:
    is_plain = join.kind in ("", "INNER") and not join.method and join.side in ("", "LEFT")
    return is_plain and (isinstance(join.args.get("on"), exp.EQ) or bool(join.args.get("using")))


def _prune(draft: Draft, select: exp.Select, join: exp.Join) -> bool:
    alias, sources = join.this.alias_or_name.lower(), draft.sources(select)
    table, others = str(sources[alias]), [str(t) for a, t in sources.items() if a != alias]
    if not _is_only_a_key(join) or not (link := _link_of(draft, table, others)):
        return False
    inside = {id(use) for use in join.find_all(exp.Column)}
    uses = [
        use
        for use in select.find_all(exp.Column)
        if id(use) not in inside and (alias, table) in draft.owners(use)
    ]
    later = (key for other in select.args["joins"] for key in other.args.get("using") or ())
    is_leaned_on = any(draft.column(table, key.name) and key.parent is not join for key in later)
    counts = [
        use
        for use in uses
        if link.table == table and isinstance(use.parent, exp.Count) and not join.side
        if squashed(use.name) == squashed(link.column)
    ]
    if is_leaned_on or len(uses) > len(counts) or _is_spoken_of(draft, table, others):
        return False
    if not _is_accounted_for(draft, others):
        return False
    for use in counts:
        use.replace(exp.Star())
    join.pop()
    draft.note(f"Left out {table}, which nothing asks for.")
    return True


def drop_keyless_joins(draft: Draft) -> None:
    """A table that not even its own ON reads only multiplies the rows."""
    for select in draft.selects():
        uses = list(select.find_all(exp.Column))
        if select.is_star or draft.is_open(select) or draft.strays(select):
            continue
        read = {alias for use in uses for alias, _ in draft.owners(use)}
        for join in list(select.args.get("joins") or ()):
            on = join.args.get("on")
            is_always_true = isinstance(on, exp.EQ) and on.left == on.right and on.find(exp.Column)
            if is_always_true and join.this.alias_or_name.lower() not in read:
                draft.note(f"Left out {join.pop().this.name}, which is joined on nothing.")


def drop_needless_joins(draft: Draft) -> None:
    for select in draft.selects():
        tables = list(draft.sources(select).values())
        if len(set(tables)) != len(tables) or len(tables) < 2 or select.is_star:
            continue
        # A follow-up does not say again what its tables are for.
        if not {*tables} <= {*draft.own_tables} or (draft.earlier and len(tables) == 2):
            continue
        if all(draft.owners(use) or not use.table for use in uses_in(select)):
            while any(_prune(draft, select, join) for join in select.args["joins"][::-1]):
                pass
