"""What every kind of chart is drawn from, and on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from nbagent.core.errors import ToolError
from nbagent.core.wording import one_line, plural, shorten
from nbagent.tables.from_arrow import to_frame
from nbagent.tables.steps.fields import Field
from nbagent.tables.steps.step import Step

MISSING = "(missing)"
MOST_SERIES = 20


def label(value: Any) -> str:
    """Matplotlib would read what lies between two dollar signs as mathematics."""
    if pd.isna(value):
        return MISSING
    text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    return shorten(one_line(text.removesuffix(" 00:00:00")), 60).replace("$", r"\$")


def number(field: Field) -> str:
    """Missing unless it can be drawn."""
    value = f"CAST({field.require('number').sql} AS DOUBLE)"
    return f"CASE WHEN abs({value}) < 1e300 THEN {value} END"


@dataclass
class Plot:
    step: Step
    axes: Any
    kind: str
    x: Field | None
    ys: list[Field]
    color: Field | None
    aggregate: str | None

    @property
    def table(self) -> str:
        return self.step.source.sql

    @property
    def needed_x(self) -> Field:
        if self.x is None:
            raise ToolError(f"A {self.kind} chart needs x.")
        return self.x

    @property
    def only_y(self) -> Field:
        if len(self.ys) != 1:
            raise ToolError(f"A {self.kind} chart needs one column as y.")
        return self.ys[0]

    @property
    def series(self) -> str:
        return self.color.sql if self.color else "0"

    def fetch(self, text: str) -> pd.DataFrame:
        engine = self.step.engine
        return to_frame(engine.fetch(text), [], engine.zone)

    def distinct(self, field: Field, most: int) -> None:
        groups = f"(SELECT 1 AS one FROM {self.table} GROUP BY {field.sql}) AS t"
        if (count := self.step.engine.counts(groups, "TRUE")[0]) > most:
            raise ToolError(
                f"{field.name} has {plural(count, 'value')}, and this chart can show {most}. "
                "Group or filter them with sql first."
            )

    def usable(self, *values: str) -> str:
        """The condition for a row to be drawn. Those that fail it are counted."""
        condition = " AND ".join(f"{value} IS NOT NULL" for value in values)
        kept, left_out = self.step.counts(condition, f"NOT ({condition})")
        if not kept:
            raise ToolError("There are no values to draw.")
        if left_out:
            self.step.note(f"Left out {plural(left_out, 'row')} with a missing or endless value.")
        return condition

    def name_axes(self, x: str, y: str) -> None:
        self.axes.set(xlabel=label(x), ylabel=label(y))

    def name_ticks(self, values: Any, places: Any = None) -> None:
        labels = [*map(label, values)]
        slanted = {
            "rotation": 45 if len(labels) <= 30 else 90,
            "ha": "right",
            "rotation_mode": "anchor",
        }
        crowded = len(labels) * (max(map(len, labels)) + 2) > 80
        self.axes.set_xticks(
            range(len(labels)) if places is None else places, labels, **slanted if crowded else {}
        )

    def add_legend(self, handles: list[Any], names: list[Any]) -> None:
        if len(handles) > 1 or self.color:
            title = label(self.color.name) if self.color else None
            place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
            self.axes.legend(handles, [*map(label, names)], title=title, **place)
