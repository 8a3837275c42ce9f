"""Reading a query: mend how it spells names, and refuse all but a SELECT over known frames."""

import logging
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokenizer_core import Token, TokenType

from nbagent.core.errors import ToolError
from nbagent.core.frames import is_pandas, labels_of
from nbagent.core.wording import one_line, shorten
from nbagent.tables.names import keywords, quoted

LONGEST_QUERY = 100_000
_WRITES = (exp.DML, exp.DDL, exp.Copy, exp.Command, exp.Into, exp.Alter, exp.Drop)
_TABLE_FUNCTIONS = {"range", "generate_series", "unnest", "explode"}
_ONLY_SELECT = (
    "Only one SELECT is allowed, and tables cannot be changed. "
    "To add a column, write SELECT *, expression AS name FROM the table."
)
# What comes before a name, and never before one of the keywords that may also be one.
_BEFORE_A_NAME = {"select", "from", "join", "by", "where", "and", "or", "on", ",", "(", ".", "="}
_AFTER_A_KEYWORD = {"by", "("}
_STRUCTURAL = {"select", "from", "case", "not", "null", "true", "false", "all", "distinct", "with"}
_PHRASE = re.compile(r"[^\W\d]\w* +\(?\w")
_JOINING_WORDS = {*_STRUCTURAL, *_BEFORE_A_NAME, "as", "asc", "desc", "in", "is", "when", "then"}
_COMPARED_PARAMETER = re.compile(
    r"(?P<operator>==?|!=|<>|\bIN)\s*\$(?P<name>\w+)\b(?!\s*[\[.])"
    r"|\bIN\s*\(\s*\$(?P<enclosed>\w+)\s*\)",
    re.IGNORECASE,
)
_AS_MEMBERSHIP = {"=": " IN", "==": " IN", "!=": " NOT IN", "<>": " NOT IN"}
# It would print that it could not parse a statement, which is then refused anyway.
logging.getLogger("sqlglot").addFilter(lambda entry: "as a 'Command'" not in entry.getMessage())


class _Tokenizer(DuckDB.Tokenizer):
    IDENTIFIERS = ['"', "`"]  # noqa: RUF012


@dataclass(frozen=True)
class Edit:
    start: int
    end: int
    text: str


def edited(text: str, edits: Collection[Edit]) -> str:
    for edit in sorted(set(edits), key=lambda edit: -edit.start):
        text = text[: edit.start] + edit.text + text[edit.end + 1 :]
    return text


def rename(name: exp.Expr, new: str) -> Edit:
    return Edit(name.meta["start"], name.meta["end"], quoted(new))


def _tokens(text: str) -> list[Token]:
    try:
        return _Tokenizer(dialect="duckdb").tokenize(text)
    except SqlglotError as error:
        raise ToolError("The query has a quote or comment that is never closed.") from error


def _with_names_quoted(text: str, tokens: list[Token], names: Collection[str]) -> str:
    """Standard quotes for backticks, and quotes for a frame or column named like a keyword."""
    clashing = ({name.lower() for name in names} & keywords()) - _STRUCTURAL
    edits = []
    for index, token in enumerate(tokens):
        written = text[token.start : token.end + 1]
        before = tokens[index - 1].text.lower().split()[-1:] if index else []
        after = tokens[index + 1].text.lower() if index + 1 < len(tokens) else ""
        as_a_name = _BEFORE_A_NAME.intersection(before) and after not in _AFTER_A_KEYWORD
        if written.startswith("`") or (written.lower() in clashing and as_a_name):
            edits.append(Edit(token.start, token.end, quoted(token.text)))
    return edited(text, {*edits, *_phrases_quoted(text, tokens, names)})


def _phrases_quoted(text: str, tokens: list[Token], names: Collection[str]) -> Iterator[Edit]:
    """A name of several words, written bare. One that starts with another name may be SQL."""
    lowered = {name.lower() for name in names}
    starts = {token.start for token in tokens if token.token_type is not TokenType.STRING}
    ends, taken = {token.end for token in tokens}, set[int]()
    for name in sorted(filter(_PHRASE.match, names), key=len, reverse=True):
        first, second = re.findall(r"\w+", name.lower())[:2]
        if first in lowered or {first, second} & _JOINING_WORDS:
            continue
        for found in re.finditer(rf"(?<![\"`']){re.escape(name)}", text, re.IGNORECASE):
            span = range(*found.span())
            if span[0] in starts and span[-1] in ends and taken.isdisjoint(span):
                taken.update(span)
                yield Edit(span[0], span[-1], quoted(name))


def with_lists_matched(text: str, is_list: Callable[[str], bool]) -> str:
    """`x = $list` and `x IN ($list)` mean `x IN $list`; `x IN $text` would match parts of it."""
    outside_texts = {t.start for t in _tokens(text) if t.token_type is not TokenType.STRING}

    def mended(found: re.Match[str]) -> str:
        name, operator = found["name"] or found["enclosed"], found["operator"] or "IN"
        if found.start() not in outside_texts:
            return found[0]
        if is_list(name):
            return f"{_AS_MEMBERSHIP.get(operator, 'IN')} ${name}"
        return f"IN (${name})" if operator.upper() == "IN" else found[0]

    return _COMPARED_PARAMETER.sub(mended, text)


def _as_select(tree: exp.Expr) -> str | None:
    """A plain UPDATE, as the query that gives the updated table."""
    if not isinstance(tree, exp.Update) or tree.args.get("from_") or tree.args.get("with_"):
        return None
    where, changes = tree.args.get("where"), []
    for assignment in tree.expressions:
        if not isinstance(assignment, exp.EQ) or not isinstance(assignment.this, exp.Column):
            return None
        column, value = assignment.this, assignment.expression
        if where:
            value = exp.case().when(where.this, value).else_(column)
        changes.append(f"{value.sql('duckdb')} AS {column.this.sql('duckdb')}")
    return f"SELECT * REPLACE ({', '.join(changes)}) FROM {tree.this.sql('duckdb')}"


def names_in(frames: Mapping[str, Any]) -> list[str]:
    """The names of the frames and of their columns."""
    labels = [label for frame in frames.values() for label in labels_of(frame)]
    labels += [label for frame in filter(is_pandas, frames.values()) for label in frame.index.names]
    return [*frames, *dict.fromkeys(str(label) for label in labels if label is not None)]


def read_query(text: str, names: Collection[str]) -> tuple[str, exp.Expr]:
    """The query, without its closing semicolon, and its tree. `names` are frames and columns."""
    if len(text) > LONGEST_QUERY:
        raise ToolError(f"The query is longer than {LONGEST_QUERY:,} characters.")
    tokens = _tokens(text)
    while tokens and tokens[-1].token_type is TokenType.SEMICOLON:
        tokens.pop()
    if not tokens:
        raise ToolError("The query is empty. Write a SELECT.")
    if any(token.token_type is TokenType.SEMICOLON for token in tokens) or (
        tokens[0].token_type in _Tokenizer.COMMANDS
    ):
        raise ToolError(_ONLY_SELECT)
    text = _with_names_quoted(text[: tokens[-1].end + 1], tokens, names)
    text = _with_pivot_enclosed(text, tokens)
    try:
        tree = sqlglot.parse_one(text, dialect="duckdb")
    except ParseError as error:
        near = error.errors[0] if error.errors else {}
        if str(near.get("highlight")).lower() in ("into", "to"):
            raise ToolError(
                "A query cannot save a file. Run the SELECT alone, and then use write_table."
            ) from error
        place = shorten(one_line(f"{near.get('highlight', '')}{near.get('end_context', '')}"), 60)
        raise ToolError(
            f"Syntax error at: {place}. Put a name that has spaces in double quotes."
        ) from error
    except RecursionError as error:
        raise ToolError("The query is nested too deeply. Split it into steps.") from error
    if select := _as_select(tree):
        raise ToolError(f"Tables cannot be changed. Run this instead: {select}")
    if not isinstance(tree, exp.Query | exp.Pivot | exp.Values) or tree.find(*_WRITES):
        raise ToolError(_ONLY_SELECT)
    return text, tree


def _with_pivot_enclosed(text: str, tokens: list[Token]) -> str:
    """sqlglot cannot read ORDER BY or LIMIT after a PIVOT statement, and DuckDB can."""
    if tokens[0].token_type not in (TokenType.PIVOT, TokenType.UNPIVOT):
        return text
    depth = 0
    for token in _tokens(text):
        depth += {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}.get(token.token_type, 0)
        if not depth and token.token_type in (TokenType.ORDER_BY, TokenType.LIMIT):
            return f"SELECT * FROM ({text[: token.start]}) {text[token.start :]}"
    return text


def table_names(tree: exp.Expr) -> list[exp.Identifier]:
    """Each place that names a table. Refuses table functions, which reach files and settings."""
    names = []
    for source in tree.find_all(exp.Table, exp.Lateral):
        inner = source.this
        if isinstance(inner, exp.Func):
            function = inner.name if isinstance(inner, exp.Anonymous) else inner.sql_name()
            if function.lower() in _TABLE_FUNCTIONS and not source.args.get("db"):
                continue
        elif isinstance(inner, exp.Query | exp.Values):
            continue
        elif isinstance(inner, exp.Identifier) and not source.args.get("db"):
            names.append(inner)
            continue
        what = shorten(source.sql(dialect="duckdb"), 60)
        raise ToolError(f"A query can read only the notebook's tables, not {what}.")
    return names


def conditions_of(clause: exp.Expr | None) -> list[exp.Expr]:
    """Those that an ON, a WHERE or a HAVING joins with AND."""
    if clause is None:
        return []
    whole = (clause.this if isinstance(clause, exp.Where | exp.Having) else clause).unnest()
    return list(whole.flatten()) if isinstance(whole, exp.And) else [whole]


def squashed(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name.lower())


def column_renames(
    tree: exp.Expr, columns: Mapping[str, str], tables: Collection[str]
) -> list[tuple[exp.Identifier, str]]:
    """References that misspell a column's SQL name. `columns` maps those names to labels."""
    defined = {alias.alias.lower() for alias in tree.find_all(exp.Alias)}
    defined |= {c.name.lower() for alias in tree.find_all(exp.TableAlias) for c in alias.columns}
    known = defined | {name.lower() for name in (*columns, *tables)}
    # A column that differs from another only in case answers to its exact spelling.
    twins = {label: name for name, label in columns.items() if label not in columns}
    renames = [
        (name, twins[name.name])
        for name in tree.find_all(exp.Identifier)
        if name.name in twins
        and isinstance(name.parent, exp.Column | exp.Alias)
        and name.arg_key != "table"
    ]
    for reference in tree.find_all(exp.Column):
        written = reference.this
        if isinstance(written, exp.Identifier) and written.name.lower() not in known:
            alike = [name for name in columns if squashed(name) == squashed(written.name)]
            if len(alike) == 1 and squashed(written.name):
                renames.append((written, alike[0]))
    return [(written, name) for written, name in renames if "start" in written.meta]


def restated_columns(tree: exp.Expr) -> tuple[Edit, list[str]] | None:
    """`SELECT *, trim(x) AS x` means to replace x, and would leave the old one under its name."""
    stars = [part for part in tree.expressions if isinstance(part, exp.Star)]
    if not isinstance(tree, exp.Select) or len(stars) != 1 or any(stars[0].args.values()):
        return None
    names = [
        part.alias
        for part in tree.expressions
        if part.alias.lower() in {column.name.lower() for column in part.find_all(exp.Column)}
    ]
    if not names or "start" not in stars[0].meta:
        return None
    position = stars[0].meta["start"]
    return Edit(position, position, f"* EXCLUDE ({', '.join(map(quoted, names))})"), names


def unshown_group_keys(tree: exp.Expr) -> list[exp.Column]:
    """A total for each group is of no use without the groups' names."""
    group = tree.args.get("group")
    if not isinstance(tree, exp.Select) or not group or tree.args.get("distinct") or tree.ctes:
        return []
    only_totals = all(
        part.find(exp.AggFunc) or isinstance(part.unalias(), exp.Placeholder)
        for part in tree.expressions
    )
    aliases = {part.alias.lower() for part in tree.expressions}
    keys = [key for key in group.expressions if isinstance(key, exp.Column)]
    by_position = any(
        literal.is_int and isinstance(literal.parent, exp.Ordered | exp.Group)
        for literal in tree.find_all(exp.Literal)
    )
    return (
        [k for k in keys if k.name.lower() not in aliases]
        if only_totals and not by_position
        else []
    )


def needs_an_order(tree: exp.Expr) -> bool:
    """Grouped rows come in an order that changes from run to run."""
    distinct = tree.args.get("distinct")
    pivots = isinstance(tree, exp.Pivot) and not tree.args.get("unpivot")
    grouped = pivots or distinct or (isinstance(tree, exp.Select) and tree.args.get("group"))
    picks_rows = isinstance(distinct, exp.Distinct) and distinct.args.get("on")
    settled = any(tree.args.get(clause) for clause in ("order", "limit", "offset", "sample"))
    return bool(grouped and not picks_rows and not settled)
