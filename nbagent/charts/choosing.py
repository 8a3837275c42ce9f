"""The chart that a small table of labels and figures plainly makes."""

import re
from typing import Any

from nbagent.core.glimpse import glimpse
from nbagent.tables.columns import columns_of, holds_decimals

_MOST_COLUMNS = 4
_PERIOD = re.compile(r"(?i)year|quarter|month|week\b|\bday|date|hour")


def plain_chart(table: Any, kind: str | None) -> dict[str, Any] | None:
    """The arguments of `chart`, or None if there is a choice to make."""
    columns = columns_of(glimpse(table).head)
    if not 2 <= len(columns) <= _MOST_COLUMNS or kind not in (None, "bar", "line", "heatmap"):
        return None
    first, *rest = columns
    is_figure = [c.values.dtype.kind in "iuf" or holds_decimals(c.values) for c in rest]
    is_ordered = first.values.dtype.kind == "M" or bool(_PERIOD.search(first.name))
    chosen = {"kind": kind or ("line" if is_ordered else "bar"), "x": first.name}
    if kind == "heatmap":
        fits = len(rest) == 2 and is_figure[1]
        return chosen | {"y": [rest[0].name], "color": rest[1].name} if fits else None
    if is_figure == [False, True]:
        return chosen | {"y": [rest[1].name], "color": rest[0].name}
    is_one_each = first.values.astype(str).is_unique
    return chosen | {"y": [c.name for c in rest]} if all(is_figure) and is_one_each else None
