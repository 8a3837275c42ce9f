"""Drawing a chart, and saving one."""

from pathlib import Path
from typing import Any, Literal

from nbagent.core.access import display_path
from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.params import ChartName, ColumnName, ColumnNames, Frame, NewName, WritePath
from nbagent.core.replacing import planned_verb, replacing
from nbagent.core.risk import SideEffect
from nbagent.core.tool import Traits
from nbagent.core.wording import listing
from nbagent.tools.builtin import builtin, transform

_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


@transform(frame="trips", kind="bar", x="city", y=["fare"])
def chart(
    frame: Frame,
    kind: Literal["bar", "line", "scatter", "histogram", "box", "heatmap"],
    context: ToolContext,
    x: ColumnName | None = None,
    y: ColumnNames | None = None,
    color: ColumnName | None = None,
    aggregate: Literal["sum", "mean", "median", "min", "max", "count"] | None = None,
    title: NewName | None = None,
) -> Any:
    """Draw a chart. `color` splits it into series, or holds a heatmap's values."""
    from nbagent.charts.drawing import draw

    return draw(frame, kind, x, y or [], color, aggregate, title, context)


def _planned_save(chart: Any, path: Path) -> str:
    if path.suffix.lower() not in _SUFFIXES:
        raise ToolError(f"{display_path(path)} must end in one of {listing(_SUFFIXES)}.")
    return f"{planned_verb(path)} {display_path(path)}, a picture"


@builtin(
    "table",
    Traits({"chart": "result_2", "path": "fares.png"}, effect=_planned_save, on_cue=True),
    side_effect=SideEffect.LOCAL_WRITE,
)
def save_chart(chart: ChartName, path: WritePath, context: ToolContext) -> str:
    """Save a chart as a PNG, SVG, PDF or JPEG file."""
    with replacing(path, context) as stream:
        stream.buffer.write(chart.rendered(path.suffix[1:].lower()))
    return f"Wrote the chart to {display_path(path)}."
