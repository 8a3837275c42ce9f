"""From a table and a kind to a finished figure."""

from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.text import Text
from matplotlib.ticker import ScalarFormatter

from nbagent.charts import spreads, totals
from nbagent.charts.figure import Chart, fonts_for
from nbagent.charts.plotting import MOST_SERIES, Plot, label
from nbagent.core.context import ToolContext
from nbagent.tables.steps.step import Step

_KINDS = {
    "bar": totals.bar,
    "line": totals.line,
    "heatmap": totals.heatmap,
    "scatter": spreads.scatter,
    "histogram": spreads.histogram,
    "box": spreads.box,
}
_USUAL_COLOURS = 10


def draw(
    frame: Any,
    kind: str,
    x: str | None,
    y: Sequence[str],
    color: str | None,
    aggregate: str | None,
    title: str | None,
    context: ToolContext,
) -> Chart:
    step, chart = Step(context, frame), Chart(figsize=(7.5, 4), dpi=100, layout="constrained")
    across, split = (step.source.field(name) if name else None for name in (x, color))
    plot = Plot(step, chart.subplots(), kind, across, step.source.chosen(y), split, aggregate)
    if split and kind != "heatmap":
        plot.distinct(split, MOST_SERIES)
        if (
            len(colours := matplotlib.rcParams["axes.prop_cycle"].by_key().get("color", []))
            == _USUAL_COLOURS
        ):
            plot.axes.set_prop_cycle(
                color=[*colours, *map(matplotlib.colormaps["tab20"], range(1, 20, 2))]
            )
    _KINDS[kind](plot)
    _tidy(plot)
    if title:
        plot.axes.set_title(label(title), loc="left")
    families, lacking = fonts_for(text.get_text() for text in chart.findobj(Text))
    for text in chart.findobj(Text):
        text.set_fontfamily(families)
    context._warnings += filter(None, [lacking])
    names = f"{plot.axes.get_ylabel()} by {plot.axes.get_xlabel()}".replace(r"\$", "$")
    chart.summary = f"A {kind}{' chart' * (kind not in ('histogram', 'heatmap'))} of {names}"
    step.note(f"Rows: {step.rows_in(step.source):,} in.")
    _ = chart.png  # so that a figure that cannot be drawn fails here, as its call
    return chart


def _tidy(plot: Plot) -> None:
    axes = plot.axes
    axes.spines[["top", "right"]].set_visible(False)
    for axis in axes.xaxis, axes.yaxis:
        locator, formatter = axis.get_major_locator(), axis.get_major_formatter()
        if isinstance(locator, AutoDateLocator):
            axis.set_major_formatter(ConciseDateFormatter(locator, plot.step.engine.zone))
        elif isinstance(formatter, ScalarFormatter):
            # A small "1e6" in the corner is easily missed.
            formatter.set_useOffset(False)
            formatter.set_powerlimits((-6, 13))
    if plot.kind == "line" and plot.x and plot.x.is_whole:
        axes.xaxis.get_major_locator().set_params(integer=True)
