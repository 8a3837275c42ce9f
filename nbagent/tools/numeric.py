"""Tools for numbers."""

from typing import Any

from nbagent.core.errors import ToolError
from nbagent.core.glimpse import collected
from nbagent.core.params import Frame
from nbagent.core.tool import Traits
from nbagent.core.wording import plural, suggestion
from nbagent.tools.builtin import builtin


@builtin("numeric", Traits({"expression": "15% of 80 + 2^3"}))
def calculator(expression: str) -> int | float:
    """Work out arithmetic on given numbers."""
    from nbagent.tools.arithmetic import evaluate

    return evaluate(expression)


def _column_values(frame: Frame, column: str) -> Any:
    from nbagent.tables.columns import columns_of

    columns = {found.name.lower(): found for found in columns_of(collected(frame))}
    exact = (found for found in columns.values() if found.label == column)
    if found := next(exact, columns.get(column.lower())):
        return found.values
    hint = suggestion(column, (found.name for found in columns.values()))
    raise ToolError(f"There is no column {column}. {hint}")


@builtin("numeric", Traits({"values": [2, 4, 9]}))
def statistics(
    frame: Frame | None = None, column: str | None = None, values: list[float] | None = None
) -> dict[str, Any]:
    """Summary statistics of a list of values, or of a whole unfiltered column."""
    import pandas as pd

    if values is not None and frame is None:
        given = pd.Series(values, dtype=float)
    elif values is None and frame is not None and column is not None:
        given = _column_values(frame, column)
    else:
        raise ToolError("Give either frame and column, or values.")
    present = given.dropna()
    if not len(present):
        raise ToolError("There are no numbers to summarise.")
    numbers = pd.to_numeric(
        present.astype(object) if given.dtype.kind == "O" else present, errors="coerce"
    )
    if others := len(present) if given.dtype.kind in "Mmc" else int(numbers.isna().sum()):
        raise ToolError(f"{column} has {plural(others, 'value')} that is no number. Use sql.")
    spread = numbers.astype(float)
    whole = numbers.dtype.kind in "iub"
    # Python's integers, since numpy's wrap round.
    exact = numbers.tolist() if whole else None
    return {
        "count": len(numbers),
        "missing": len(given) - len(numbers),
        "sum": sum(exact) if exact else float(spread.sum()),
        "mean": float(spread.mean()),
        "median": float(spread.median()),
        "std": float(spread.std()) if len(numbers) > 1 else None,
        "min": min(exact) if exact else float(spread.min()),
        "q1": float(spread.quantile(0.25)),
        "q3": float(spread.quantile(0.75)),
        "max": max(exact) if exact else float(spread.max()),
    }
