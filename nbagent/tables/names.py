"""Writing names and texts into SQL."""

import re
from functools import cache


@cache
def keywords() -> frozenset[str]:
    """Words that DuckDB does not take for a bare name."""
    import duckdb

    query = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category IN ($1, $2)"
    with duckdb.connect() as connection:
        rows = connection.execute(query, ["reserved", "type_function"]).fetchall()
    return frozenset(word for (word,) in rows)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def identifier(name: str) -> str:
    plain = re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and name.lower() not in keywords()
    return name if plain else quoted(name)


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
