"""Scatters, histograms and boxes: how values are spread."""

import numpy as np
from matplotlib.ticker import MaxNLocator

from nbagent.charts.plotting import Plot, number
from nbagent.core.errors import ToolError
from nbagent.core.wording import plural
from nbagent.tables.steps.fields import Field

_MOST_DOTS, _GRID, _MOST_BINS, _MOST_BOXES = 20_000, 150, 40, 60


def _along(field: Field) -> str:
    return f"epoch({field.sql})" if field.family == "date" else number(field)


def _extent(plot: Plot, value: str, usable: str) -> list[float]:
    return plot.step.engine.row(
        f"SELECT min({value}), max({value}), count(*) FROM {plot.table} WHERE {usable}"
    )


def scatter(plot: Plot) -> None:
    x, y = plot.needed_x, plot.only_y
    usable = plot.usable(_along(x), _along(y))
    shown = [field.sql if field.family == "date" else number(field) for field in (x, y)]
    extents = [_extent(plot, _along(field), usable) for field in (x, y)]
    rows = f"FROM {plot.table} WHERE {usable}"
    if (count := int(extents[0][2])) <= _MOST_DOTS:
        data = plot.fetch(
            f"SELECT {shown[0]} AS x, {shown[1]} AS y, {plot.series} AS series {rows}"
        )
    else:
        cells = ", ".join(
            f"floor(({_along(field)} - {low:e}) / {(high - low) / _GRID or 1:e})"
            for field, (low, high, _) in zip((x, y), extents, strict=True)
        )
        data = plot.fetch(
            f"SELECT min({shown[0]}) AS x, min({shown[1]}) AS y, {plot.series} AS series,"
            f" count(*) AS n {rows} GROUP BY {cells}, 3 ORDER BY n, 1, 2"
        )
        plot.step.note(f"Of {plural(count, 'point')}, those that would overlap are one dot.")
    if "n" in data and not plot.color:
        dots = plot.axes.scatter(data["x"], data["y"], c=data["n"], s=6, norm="log", linewidths=0)
        plot.axes.figure.colorbar(dots, label="rows")
    else:
        series = list(data.groupby("series", dropna=False, observed=True))
        size = 24 if len(data) < 1000 else 6
        handles = [
            plot.axes.scatter(p["x"], p["y"], s=size, alpha=0.7, linewidths=0) for _, p in series
        ]
        plot.add_legend(handles, [name for name, _ in series])
    plot.name_axes(x.name, y.name)


def histogram(plot: Plot) -> None:
    field = plot.x or plot.only_y
    if plot.x and any(y is not field for y in plot.ys):
        raise ToolError("A histogram takes one column, as x. To split it, give color.")
    value = number(field)
    usable = plot.usable(value)
    low, high, count = _extent(plot, value, usable)
    bins = min(max(round(2 * count ** (1 / 3)), 5), _MOST_BINS)
    if field.is_whole and high - low < _MOST_BINS:
        edges = np.arange(low - 0.5, high + 1)
    else:
        locator = MaxNLocator(bins, integer=field.is_whole, steps=[1, 2, 5, 10])
        edges = np.asarray(locator.tick_values(low, high if high > low else low + 1))
    # By comparison, since dividing would put 0.3 in the bin below it.
    cases = " ".join(f"WHEN {value} < {edge:.14e} THEN {n}" for n, edge in enumerate(edges[1:-1]))
    spot = f"CASE {cases} ELSE {len(edges) - 2} END" if cases else "0"
    data = plot.fetch(
        f"SELECT {spot} AS bin, {plot.series} AS series, count(*) AS n FROM {plot.table}"
        f" WHERE {usable} GROUP BY 1, 2 ORDER BY 1"
    )
    series = list(data.groupby("series", dropna=False, observed=True))
    style = {"align": "edge", "edgecolor": "white", "alpha": 0.6 if plot.color else 1}
    handles = [
        plot.axes.bar(edges[part["bin"]], part["n"], np.diff(edges)[part["bin"]], **style)
        for _, part in series
    ]
    plot.name_axes(field.name, "rows")
    plot.axes.yaxis.get_major_locator().set_params(integer=True)
    plot.add_legend(handles, [name for name, _ in series])


def box(plot: Plot) -> None:
    fields, group = (plot.ys, plot.x or plot.color) if plot.ys else ([plot.needed_x], plot.color)
    if group and len(fields) == 1 and group.family == "number" != fields[0].family:
        fields, group = [group], fields[0]
    if group and (len(fields) > 1 or (plot.x and plot.ys and plot.color)):
        raise ToolError("A box chart takes one column as y and the groups as x, or several as y.")
    if group:
        plot.distinct(group, _MOST_BOXES)
    boxes = [figures for field in fields for figures in _boxes(plot, field, group)]
    plot.axes.bxp(boxes, patch_artist=True, boxprops={"facecolor": "#c6dbef"})
    plot.name_ticks([figures["name"] for figures in boxes], range(1, len(boxes) + 1))
    plot.name_axes(
        group.name if group else "column", fields[0].name if len(fields) == 1 else "value"
    )
    if any(figures["fliers"] for figures in boxes):
        plot.step.note("Beyond a whisker, only the farthest value is drawn.")


def _boxes(plot: Plot, field: Field, group: Field | None) -> list[dict[str, object]]:
    value = number(field)
    rows = (
        f"SELECT {group.sql if group else 0} AS g, {value} AS v FROM "
        f"{plot.table} WHERE {plot.usable(value)}"
    )
    quartiles = ", ".join(f"quantile_cont(v, {n / 4}) AS q{n}" for n in (1, 2, 3))
    data = plot.fetch(
        "SELECT r.g, q1, q2, q3, min(v) AS least, max(v) AS most,"
        " min(CASE WHEN v >= q1 - 1.5 * (q3 - q1) THEN v END) AS low,"
        " max(CASE WHEN v <= q3 + 1.5 * (q3 - q1) THEN v END) AS high"
        f" FROM ({rows}) AS r JOIN (SELECT g, {quartiles} FROM ({rows}) AS t GROUP BY g) AS q"
        " ON r.g IS NOT DISTINCT FROM q.g GROUP BY 1, 2, 3, 4 ORDER BY 1"
    )
    return [
        {
            "name": row["g"] if group else field.name,
            "q1": row["q1"],
            "med": row["q2"],
            "q3": row["q3"],
            "whislo": row["low"],
            "whishi": row["high"],
            "fliers": [
                v for v in (row["least"], row["most"]) if not row["low"] <= v <= row["high"]
            ],
        }
        for row in data.to_dict("records")
    ]
