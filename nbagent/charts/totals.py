"""Bars, lines and heatmaps: one figure for each group."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from nbagent.charts.plotting import Plot, label
from nbagent.core.errors import ToolError
from nbagent.core.wording import listing, plural
from nbagent.tables.steps.fields import PLACE, Field, listed
from nbagent.tables.steps.reshaping import aggregated

_MOST_BARS, _MOST_POINTS, _MOST_CELLS_A_SIDE, _MOST_CELLS_LABELLED = 60, 2000, 100, 150
_MOST_DAYS_NAMED = 12


class _Totals:
    """The query that gives k0, k1… for the keys, v0, v1… for the values, and `n` rows."""

    def __init__(self, plot: Plot, keys: list[Field], measures: list[Field]) -> None:
        how = plot.aggregate or ("sum" if measures else "count")
        self.names = [field.name for field in measures] or ["rows"]
        values = [aggregated(how, field) for field in measures] or [aggregated(how, None)]
        columns = [f"{key.sql} AS k{n}" for n, key in enumerate(keys)]
        columns += [f"CAST({value} AS DOUBLE) AS v{n}" for n, value in enumerate(values)]
        self.query = (
            f"(SELECT {', '.join(columns)}, count(*) AS n, min({PLACE}) AS place"
            f" FROM {plot.step.source.placed} AS t GROUP BY {listed(keys)}) AS totals"
        )
        self.groups, repeated = plot.step.engine.counts(self.query, "TRUE", "n > 1")
        if not self.groups:
            raise ToolError("There are no rows to draw.")
        is_plain = not measures or not (repeated or how == "count")
        self.caption = listing(self.names) if is_plain else f"{how} of {listing(self.names)}"
        # A table with one row for each bar has been put in the order that is wanted.
        # Texts along a line, such as months, are in the order in which they first come.
        is_sorted = repeated and not (plot.kind == "line" and keys[0].type == "VARCHAR")
        self.order = "k0" if is_sorted else "place"


def _by_series(plot: Plot, data: pd.DataFrame, totals: _Totals) -> list[tuple[Any, pd.DataFrame]]:
    """Each with its x in `k0` and its values in `v0`."""
    if plot.color:
        return list(data.groupby("k1", dropna=False, observed=True))
    return [(name, data.assign(v0=data[f"v{n}"])) for n, name in enumerate(totals.names)]


def _totals(plot: Plot) -> _Totals:
    if plot.color and len(plot.ys) > 1:
        raise ToolError("Give several columns as y, or color, and not both.")
    return _Totals(plot, [plot.needed_x, *filter(None, [plot.color])], plot.ys)


def bar(plot: Plot) -> None:
    x, totals = plot.needed_x, _totals(plot)
    each_x = f"SELECT k0, sum(abs(v0)) AS size FROM {totals.query} GROUP BY k0"
    largest = f"SELECT k0 AS kept FROM ({each_x}) AS t ORDER BY size DESC, k0 LIMIT {_MOST_BARS}"
    data = plot.fetch(
        f"SELECT totals.* FROM {totals.query} JOIN ({largest}) AS top"
        f" ON k0 IS NOT DISTINCT FROM kept ORDER BY {totals.order}"
    )
    if len(data) < totals.groups:
        count = plot.step.engine.counts(f"({each_x}) AS t", "TRUE")[0]
        plot.step.context.warn(
            f"{x.name} has {plural(count, 'value')}. The chart shows the {_MOST_BARS} largest."
        )
    data["spot"], ticks = pd.factorize(data["k0"].astype(object), use_na_sentinel=False)
    series = _by_series(plot, data, totals)
    width = 0.8 / len(series)
    handles = [
        plot.axes.bar(part["spot"] - 0.4 + width * (n + 0.5), part["v0"].astype(float), width)
        for n, (_, part) in enumerate(series)
    ]
    plot.name_ticks(ticks)
    plot.name_axes(x.name, totals.caption)
    plot.add_legend(handles, [name for name, _ in series])


def line(plot: Plot) -> None:
    x, totals = plot.needed_x, _totals(plot)
    plot.usable(x.sql)
    rows = f"{totals.query} WHERE k0 IS NOT NULL"
    if x.family not in ("number", "date"):
        plot.distinct(x, _MOST_BARS)
        data = plot.fetch(f"SELECT * FROM {rows} ORDER BY {totals.order}")
        data["k0"], ticks = pd.factorize(data["k0"].astype(object))
        plot.name_ticks(ticks)
    elif totals.groups <= _MOST_POINTS * (5 if plot.color else 1):
        data = plot.fetch(f"SELECT * FROM {rows}")
    else:
        data = _thinned(plot, rows, totals)
    series = _by_series(plot, data.sort_values("k0"), totals)
    if (
        x.family == "date"
        and len(days := data["k0"].drop_duplicates().sort_values()) <= _MOST_DAYS_NAMED
    ):
        are_months = (days == days.dt.normalize()).all() and days.dt.is_month_start.all()
        plot.name_ticks(days.dt.strftime("%b %Y") if are_months else days, days)
    handles = [
        plot.axes.plot(
            part["k0"], part["v0"].astype(float), marker="o" if len(part) <= 40 else "", ms=4
        )[0]
        for _, part in series
    ]
    plot.name_axes(x.name, totals.caption)
    plot.add_legend(handles, [name for name, _ in series])


def _thinned(plot: Plot, rows: str, totals: _Totals) -> pd.DataFrame:
    along = "epoch(k0)" if plot.needed_x.family == "date" else "CAST(k0 AS DOUBLE)"
    low, high = plot.step.engine.row(f"SELECT min({along}), max({along}) FROM {rows}")
    stretch = f"floor(({along} - {low:e}) / {(high - low) / _MOST_POINTS or 1:e})"
    means = ", ".join(f"avg(v{n}) AS v{n}" for n in range(len(totals.names)))
    series = ", k1" * bool(plot.color)
    plot.step.note(f"Of {plural(totals.groups, 'point')}, neighbours were averaged.")
    return plot.fetch(
        f"SELECT min(k0) AS k0{series}, {means} FROM {rows} GROUP BY {stretch}{series}"
    )


def heatmap(plot: Plot) -> None:
    x, y = plot.needed_x, plot.only_y
    for field in x, y:
        plot.distinct(field, _MOST_CELLS_A_SIDE)
    totals = _Totals(plot, [x, y], list(filter(None, [plot.color])))
    data = plot.fetch(f"SELECT * FROM {totals.query} ORDER BY {totals.order}")
    across, columns = pd.factorize(data["k0"].astype(object), use_na_sentinel=False)
    down, rows = pd.factorize(
        data["k1"].astype(object), sort=totals.order != "place", use_na_sentinel=False
    )
    grid = np.full((len(rows), len(columns)), np.nan)
    grid[down, across] = values = data["v0"].astype(float)
    picture = plot.axes.imshow(grid, aspect="auto", cmap="Blues", interpolation="nearest")
    plot.axes.figure.colorbar(picture, label=label(totals.caption))
    if grid.size <= _MOST_CELLS_LABELLED:
        for row, column, value in zip(down, across, values, strict=True):
            text = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
            ink = "white" if picture.norm(value) > 0.6 else "black"
            plot.axes.text(
                column, row, text.replace("nan", ""), ha="center", va="center", color=ink, size=8
            )
    plot.name_ticks(columns)
    plot.axes.set_yticks(range(len(rows)), [*map(label, rows)])
    plot.name_axes(x.name, y.name)
