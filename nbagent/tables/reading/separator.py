"""Telling from a file's first lines what separates its fields."""

import re
from collections import Counter
from itertools import islice

import pyarrow as pa

from nbagent.tables.reading.header import HEAD_ROWS
from nbagent.tables.values.cells import is_value

# In a tie the rarer wins: a comma in every line of a tab-separated file is no surprise.
_CANDIDATES = "\t;|,"
# For a file of one column.
NO_SEPARATOR = "\x1f"
_QUOTED = re.compile(rf'(?<![^{_CANDIDATES}\r\n]) *"[^"]*+(?:""[^"]*+)*+"')
_LINE = re.compile(r"[^\r\n]+")


def _rows(start: str, separator: str) -> list[list[str]]:
    return [line.split(separator) for line in islice(_LINE.findall(start), HEAD_ROWS)]


def _all_values(texts: list[str]) -> bool:
    return bool(is_value(pa.array(texts, pa.string())).all())


def _score(rows: list[list[str]], separator: str) -> float:
    """Rows that it splits, less half for those whose fields another separator would split too."""
    split = [row for row in rows if len(row) > 1]
    if not split or (len(rows[0]) == 1 and 2 * len(split) <= len(rows) - _titles(rows)):
        return 0
    others = re.compile(f"[{_CANDIDATES.replace(separator, '')}]")
    suspects = list({cell for row in split for cell in row if others.search(cell)})
    values = is_value(pa.array(suspects, pa.string()))
    unsplit = {cell for cell, fine in zip(suspects, values, strict=True) if not fine}
    even = Counter(map(len, split)).most_common(1)[0][1]
    return len(split) + even / 2 - sum(not unsplit.isdisjoint(row) for row in split) / 2


def _titles(rows: list[list[str]]) -> int:
    return next(place for place, row in enumerate(rows) if len(row) > 1)


def _is_one_column(rows: list[list[str]], start: str) -> bool:
    """A name with no comma, over texts such as `1,5` or `Smith, Jo`."""
    if len(rows[0]) > 1:
        return False
    if _all_values([",".join(row) for row in rows[1:]]):
        return True
    cells = pa.array([cell for row in rows[1:] for cell in row], pa.string())
    return not re.search(r",\S", start) and not is_value(cells).any()


def find_separator(start: str) -> str:
    start = _QUOTED.sub("quoted", start)
    split = {separator: _rows(start, separator) for separator in _CANDIDATES}
    scores = {separator: _score(rows, separator) for separator, rows in split.items()}
    best = max(scores, key=scores.__getitem__)
    return (
        NO_SEPARATOR
        if not scores[best] or (best == "," and _is_one_column(split[best], start))
        else best
    )
