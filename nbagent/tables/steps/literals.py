"""A user's values in a step's SQL."""

import datetime
import math
import re
from typing import Any

from nbagent.core.errors import ToolError
from nbagent.core.wording import shorten
from nbagent.tables.names import literal
from nbagent.tables.steps.fields import Family, Field

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?")


def family_of(value: Any) -> Family:
    if isinstance(value, bool):
        return "truth value"
    return "number" if isinstance(value, int | float) else "text"


def sql_value(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return {None: "NULL", True: "TRUE", False: "FALSE"}[value]
    if isinstance(value, float):
        return f"CAST('{value}' AS DOUBLE)" if not math.isnan(value) else "NULL"
    return str(value) if isinstance(value, int) else literal(str(value))


def literal_for(field: Field, value: Any) -> str:
    """The value as one of the column's, however JSON spelled it."""
    text = str(value).strip()
    if field.family == "text":
        return literal(str(value))
    if field.family == "number" and _NUMBER.fullmatch(text):
        return re.sub(r"\.0+$", "", text)
    if field.family == "truth value" and text.lower() in ("true", "false"):
        return text.upper()
    if field.family == "date":
        try:
            return f"CAST('{datetime.datetime.fromisoformat(text)}' AS {field.type})"
        except ValueError:
            raise ToolError(f"{field.name} holds dates. Write one as 2025-03-31.") from None
    raise ToolError(f"{shorten(text, 40)!r} cannot be in {field.name}, a {field.type} column.")
