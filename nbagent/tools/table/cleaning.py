"""Transforms of one table."""

from typing import Any, Literal

from nbagent.core.context import ToolContext
from nbagent.core.params import ColumnName, ColumnNames, Expression, Frame, NewName
from nbagent.tools.builtin import transform

Scalar = bool | int | float | str


@transform(frame="trips", name="per_mile", expression="fare / miles")
def add_column(frame: Frame, name: NewName, expression: Expression, context: ToolContext) -> Any:
    """Add a column, or replace one, from a SQL expression."""
    from nbagent.tables.steps import changing

    return changing.add_column(frame, name, expression, context)


@transform(frame="trips", column="fare", to="number")
def convert_column(
    frame: Frame,
    column: ColumnName,
    to: Literal["number", "integer", "date", "text", "boolean"],
    context: ToolContext,
    dayfirst: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    keep_rows: bool = False,
) -> Any:
    """Change a column's type. Rows that cannot be converted are set aside."""
    from nbagent.tables.steps import converting

    return converting.convert_column(frame, column, to, dayfirst, decimal, keep_rows, context)


@transform(frame="trips", column="route", separator="-", into=["origin", "destination"])
def split_column(
    frame: Frame, column: ColumnName, separator: str, into: list[NewName], context: ToolContext
) -> Any:
    """Split a text column into new columns."""
    from nbagent.tables.steps import changing

    return changing.split_column(frame, column, separator, into, context)


@transform(frame="trips", column="city", mapping={"Ghent": "Gent"})
def recode(
    frame: Frame,
    column: ColumnName,
    mapping: dict[str, Scalar | None],
    context: ToolContext,
    into: NewName | None = None,
) -> Any:
    """Replace a column's values, from old to new. Others stay as they are."""
    from nbagent.tables.steps import changing

    return changing.recode(frame, column, mapping, into, context)


@transform(frame="trips", columns=["city"], case="upper")
def clean_text(
    frame: Frame,
    context: ToolContext,
    columns: ColumnNames | None = None,
    case: Literal["keep", "lower", "upper", "title"] = "keep",
) -> Any:
    """Trim and collapse spaces in text columns, and set their letter case."""
    from nbagent.tables.steps import changing

    return changing.clean_text(frame, columns, case, context)


@transform(frame="trips", columns=["tip"], value=0)
def fill_missing(
    frame: Frame,
    columns: ColumnNames,
    context: ToolContext,
    value: Scalar | None = None,
    method: Literal["mean", "median", "previous"] | None = None,
    by: ColumnNames | None = None,
) -> Any:
    """Fill missing values with a value, or by a method within groups."""
    from nbagent.tables.steps import missing

    return missing.fill_missing(frame, columns, value, method, by or [], context)


@transform(frame="trips", columns=["tip"])
def drop_missing(frame: Frame, context: ToolContext, columns: ColumnNames | None = None) -> Any:
    """Drop rows that lack a value in any of the columns."""
    from nbagent.tables.steps import missing

    return missing.drop_missing(frame, columns, context)


@transform(frame="trips", columns=["trip_id"])
def dedupe(
    frame: Frame,
    context: ToolContext,
    columns: ColumnNames | None = None,
    order_by: ColumnName | None = None,
    keep: Literal["first", "last"] = "first",
) -> Any:
    """Keep one row for each value of the columns, or of all of them."""
    from nbagent.tables.steps import duplicates

    return duplicates.dedupe(frame, columns, keep, order_by, context)


@transform(frame="drivers", required=["driver"], emails=["contact"], conditions=["age >= 18"])
def validate_table(
    frame: Frame,
    context: ToolContext,
    required: ColumnNames | None = None,
    unique: ColumnNames | None = None,
    emails: ColumnNames | None = None,
    allowed: dict[str, list[Scalar]] | None = None,
    patterns: dict[str, str] | None = None,
    conditions: list[Expression] | None = None,
) -> Any:
    """Keep the rows that pass every rule, and set the others aside with reasons."""
    from nbagent.tables.steps import validating

    rules = validating.Rules(
        required or [], unique or [], emails or [], allowed or {}, patterns or {}, conditions or []
    )
    return validating.validate_table(frame, rules, context)


@transform(frame="trips", rows=["city"], columns="payment", values="tip", aggregate="sum")
def pivot(
    frame: Frame,
    rows: ColumnNames,
    columns: ColumnName,
    context: ToolContext,
    values: ColumnName | None = None,
    aggregate: Literal["count", "sum", "mean", "median", "min", "max"] | None = None,
) -> Any:
    """Make a cross-table, with a column for each value of `columns`."""
    from nbagent.tables.steps import reshaping

    return reshaping.pivot(frame, rows, columns, values, aggregate, context)


@transform(frame="fares", columns=["jan", "feb", "mar"], name="month", value="fare")
def unpivot(
    frame: Frame,
    columns: ColumnNames,
    context: ToolContext,
    name: NewName = "name",
    value: NewName = "value",
) -> Any:
    """Turn columns into rows of a name and a value. The other columns are repeated."""
    from nbagent.tables.steps import reshaping

    return reshaping.unpivot(frame, columns, name, value, context)
