"""A query for a database: one statement that reads, with its parameters found."""

import re
from collections.abc import Callable

from nbagent.core.errors import ToolError
from nbagent.tables.query import LONGEST_QUERY

_PIECE = re.compile(
    r"""(?P<comment>--[^\n]*|/\*.*?\*/)
    |(?<!\w)[eE]'(?:[^'\\]|\\.|'')*+'|'[^']*+'|"[^"]*+"|(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag)
    |(?<![\w:])[$:](?P<name>[^\W\d]\w*)|(?P<end>;)|\w+|.""",
    re.DOTALL | re.VERBOSE,
)
_READS = re.compile(r"[\s(]*(?:SELECT|WITH|VALUES|FROM|TABLE|PIVOT|UNPIVOT)\b", re.IGNORECASE)


def prepared(text: str, mark: str, escape: Callable[[str], str] = str) -> tuple[str, list[str]]:
    """The query with `mark` before each parameter's name, and those names."""
    if len(text) > LONGEST_QUERY:
        raise ToolError(f"The query is longer than {LONGEST_QUERY:,} characters.")
    pieces, names, ended = [], [], False
    for piece in _PIECE.finditer(text):
        if piece["end"] or piece["comment"] or piece[0].isspace():
            ended |= bool(piece["end"])
            pieces.append(" ")
        elif ended:
            raise ToolError("Give one statement, with nothing after its semicolon.")
        elif piece["name"]:
            names.append(piece["name"])
            pieces.append(
                f"({mark}{piece['name']})"
                if text.startswith("::", piece.end())
                else mark + piece["name"]
            )
        else:
            pieces.append(escape(piece[0]))
    if not _READS.match(query := "".join(pieces)):
        raise ToolError("Only a SELECT can be run: the database is read-only here.")
    return query, list(dict.fromkeys(names))
