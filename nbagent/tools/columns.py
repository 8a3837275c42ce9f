"""For tools that take either a list or a frame's column."""

from typing import Any

from nbagent.core.errors import ToolError
from nbagent.core.glimpse import collected
from nbagent.core.wording import plural, suggestion


def column_of(frame: Any, column: str) -> Any:
    from nbagent.tables.columns import columns_of

    columns = {found.name.lower(): found for found in columns_of(collected(frame))}
    exact = (found for found in columns.values() if found.label == column)
    if found := next(exact, columns.get(column.lower())):
        return found.values
    hint = suggestion(column, (found.name for found in columns.values()))
    raise ToolError(f"There is no column {column}. {hint}")


def values_of(frame: Any, column: str | None, listed: list[Any] | None, name: str) -> Any:
    """A Series. `name` is the parameter that takes the list."""
    import pandas as pd

    if listed is not None and frame is None:
        return pd.Series(listed)
    if listed is None and frame is not None and column is not None:
        return column_of(frame, column)
    raise ToolError(f"Give either frame and column, or {name}.")


def numbers_of(values: Any, name: str | None) -> Any:
    """With gaps where the Series has them."""
    import pandas as pd

    numbers = pd.to_numeric(
        values.astype(object) if values.dtype.kind == "O" else values, errors="coerce"
    )
    others = values.count() if values.dtype.kind in "Mmc" else values.count() - numbers.count()
    if others:
        raise ToolError(f"{name} has {plural(int(others), 'value')} that is no number. Use sql.")
    return numbers
