"""Transforms of several tables."""

from typing import Annotated, Any, Literal

from pydantic import Field

from nbagent.core.context import ToolContext
from nbagent.core.params import ColumnNames, Frame, NewName
from nbagent.tools.builtin import transform


@transform(left="trips", right="drivers", on=["driver_id"])
def join_tables(
    left: Frame,
    right: Frame,
    context: ToolContext,
    on: ColumnNames | None = None,
    right_on: ColumnNames | None = None,
    how: Literal["left", "inner", "right", "full"] = "left",
) -> Any:
    """Add the right table's columns to the left table's rows, by a key."""
    from nbagent.tables.steps import joining

    return joining.join_tables((left, right), on, right_on, how, context)


@transform(frames=["trips_may", "trips_june"])
def stack_tables(
    frames: list[Frame], context: ToolContext, source_column: NewName | None = None
) -> Any:
    """Put tables under one another, with columns meeting by name."""
    from nbagent.tables.steps import stacking

    return stacking.stack_tables(frames, source_column, context)


@transform(left="trips_old", right="trips_new", on=["trip_id"])
def compare_tables(
    left: Frame,
    right: Frame,
    context: ToolContext,
    on: ColumnNames | None = None,
    tolerance: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0,
) -> Any:
    """List every difference between two versions of a table, by a key."""
    from nbagent.tables.steps import comparing

    return comparing.compare_tables((left, right), on, tolerance, context)
