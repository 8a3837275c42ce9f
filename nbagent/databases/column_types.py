"""The type of a new column, and the values that an existing one would change without a word."""

import datetime
import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy

from nbagent.core.errors import ToolError
from nbagent.tables.values.numbers import MOST_DIGITS

_TYPES = {
    pa.types.is_boolean: sqlalchemy.Boolean,
    pa.types.is_integer: sqlalchemy.BigInteger,
    pa.types.is_floating: sqlalchemy.Double,
    pa.types.is_decimal: sqlalchemy.Numeric,
    pa.types.is_date: sqlalchemy.Date,
    pa.types.is_time: sqlalchemy.Time,
    pa.types.is_duration: sqlalchemy.Interval,
    pa.types.is_binary: sqlalchemy.LargeBinary,
    pa.types.is_nested: sqlalchemy.JSON,
}
_WHOLE = r"U?(?:TINY|SMALL|BIG|HUGE)?INT(?:EGER)?$"
_NUMBER = re.compile(rf"{_WHOLE}|DECIMAL|NUMERIC|DOUBLE|FLOAT|REAL")


class _IsoText(sqlalchemy.TypeDecorator[Any]):
    """SQLite has no dates. Written so, `day = '2025-01-31'` finds its rows."""

    impl, cache_ok = sqlalchemy.Text, True

    def process_bind_param(self, value: Any, dialect: Any) -> str | None:
        is_moment = isinstance(value, datetime.datetime)
        return None if value is None else str(value).removesuffix(" 00:00:00" * is_moment)


def column_type(kind: Any, dialect: str) -> Any:
    if dialect == "sqlite" and pa.types.is_temporal(kind):
        return _IsoText()
    if pa.types.is_timestamp(kind):
        return sqlalchemy.DateTime(timezone=bool(kind.tz))
    return next((sql() for fits, sql in _TYPES.items() if fits(kind)), sqlalchemy.Text())


def _is_rounded(values: Any, scale: int) -> bool:
    floats = values.cast(pa.float64())
    error = pc.abs(pc.subtract(floats, pc.round(floats, scale)))
    return bool(pc.any(pc.greater(error, pc.multiply(pc.abs(floats), 1e-13))).as_py())


def _loss(values: Any, target: str, dialect: str) -> str | None:
    kind = values.type.value_type if pa.types.is_dictionary(values.type) else values.type
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return f"is text, and its column is {target}" if _NUMBER.match(target) else None
    if dialect == "sqlite":
        numbers = filter(None, values.to_pylist()) if pa.types.is_decimal(kind) else ()
        is_long = any(len(n.normalize().as_tuple().digits) > MOST_DIGITS for n in numbers)
        return f"has over the {MOST_DIGITS} digits that SQLite keeps" if is_long else None
    if pa.types.is_timestamp(kind) and target == "DATE":
        has_times = pc.any(pc.not_equal(values, pc.floor_temporal(values, unit="day"))).as_py()
        return "has times, and its column is DATE" if has_times else None
    scale = re.match(rf"{_WHOLE}|(?:DECIMAL|NUMERIC)\(\d+, ?(\d+)\)", target)
    has_fractions = pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    if scale and has_fractions and _is_rounded(values, int(scale[1] or 0)):
        return f"has more decimals than {target} keeps"
    return None


def require_unchanged(batch: Any, targets: list[str], dialect: str) -> None:
    """`targets` has the type of each column that exists."""
    for name, values, target in zip(batch.schema.names, batch.columns, targets, strict=True):
        if values.null_count < len(values) and (loss := _loss(values, target, dialect)):
            raise ToolError(f"Nothing was written: {name} {loss}. Convert it first.")
