import io
from pathlib import Path

import matplotlib.image
import numpy as np
import pandas as pd
import pytest
from kinds import call, ok
from matplotlib import font_manager
from matplotlib.figure import Figure
from support import BY_SHOP, play, sql

from nbagent import ToolCall

RANDOM = np.random.default_rng(0)
MANY = pd.DataFrame(
    {
        "a": RANDOM.normal(size=100_000),
        "b": RANDOM.normal(size=100_000),
        "g": RANDOM.choice(list("xyz"), 100_000),
        "h": RANDOM.integers(4, size=100_000),
        "at": pd.date_range("2020-01-01", periods=100_000, freq="min"),
    }
)


def axes(frame, **args):
    return ok("chart", {"t": frame}, frame="t", **args).value.axes[0]


def chart(frame, **args):
    return ToolCall("chart", {"frame": frame, **args})


def test_bars_add_up_repeated_labels_and_say_so(on_each, sales):
    drawn = on_each("chart", {"t": sales}, frame="t", kind="bar", x="shop", y="units").value.axes[0]
    assert [bar.get_height() for bar in drawn.patches] == [4, 6]
    assert [tick.get_text() for tick in drawn.get_xticklabels()] == ["Oslo", "Rome"]
    assert (drawn.get_xlabel(), drawn.get_ylabel()) == ("shop", "sum of units")


def test_a_table_of_totals_keeps_its_order_and_its_dollar_signs():
    drawn = axes(
        pd.DataFrame({"k": ["$5 to $9_", None, "a"], "v": [3, 2, 1]}), kind="bar", x="k", y="v"
    )
    assert [tick.get_text() for tick in drawn.get_xticklabels()] == [
        r"\$5 to \$9_",
        "(missing)",
        "a",
    ]
    assert drawn.get_ylabel() == "v"


def test_too_many_bars_is_a_warning():
    result = ok(
        "chart",
        {"t": pd.DataFrame({"k": range(99), "v": range(99)})},
        frame="t",
        kind="bar",
        x="k",
        y="v",
    )
    assert result.warnings == ["k has 99 values. The chart shows the 60 largest."]
    assert min(bar.get_height() for bar in result.value.axes[0].patches) == 39


def test_a_histogram_has_numpys_counts():
    bars = axes(MANY, kind="histogram", x="a").patches
    edges = [bar.get_x() for bar in bars] + [np.inf]
    assert [bar.get_height() for bar in bars] == np.histogram(MANY["a"], edges)[0].tolist()
    assert sum(bar.get_height() for bar in bars) == len(MANY)


def test_a_box_has_pandas_quartiles():
    boxes = [box.get_path().vertices[:, 1] for box in axes(MANY, kind="box", x="g", y="a").patches]
    quartiles = MANY.groupby("g")["a"].quantile([0.25, 0.75])
    assert [v for box in boxes for v in (box.min(), box.max())] == pytest.approx(list(quartiles))


def test_a_heatmap_has_the_pivots_values():
    drawn = axes(MANY, kind="heatmap", x="g", y="h", color="a", aggregate="mean")
    assert drawn.images[0].get_array().data == pytest.approx(
        MANY.pivot_table("a", "h", "g").to_numpy()
    )


def test_large_tables_are_reduced_first():
    (line,) = axes(MANY, kind="line", x="at", y="a").lines
    assert 1900 < len(line.get_xdata()) <= 2001
    assert pd.Index(line.get_xdata()).is_monotonic_increasing
    (dots,) = axes(MANY, kind="scatter", x="a", y="b").collections
    assert len(dots.get_offsets()) < 20_000
    assert dots.get_array().sum() == len(MANY)


def test_series_have_a_legend(sales):
    drawn = axes(sales, kind="line", x="units", y="Gross Pay", color="shop")
    assert [list(line.get_ydata()) for line in drawn.lines] == [[10.5, 30], [20, 1234.56]]
    assert [text.get_text() for text in drawn.get_legend().texts] == ["Oslo", "Rome"]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ({"kind": "bar", "x": "units", "y": "shop"}, "no number column"),
        ({"kind": "scatter", "x": "units"}, "one column as y"),
        ({"kind": "line", "y": "units"}, "needs x"),
        ({"kind": "histogram", "x": "unit"}, "Did you mean units"),
    ],
)
def test_what_cannot_be_drawn_says_why(args, cause, sales):
    assert cause in call("chart", {"t": sales}, frame="t", **args).error


def test_a_font_that_is_lacking_is_named(monkeypatch):
    own = [font for font in font_manager.fontManager.ttflist if "mpl-data" in font.fname]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", own)
    frame = pd.DataFrame({"city": ["大阪", "札幌"], "n": [1, 2]})
    (warning,) = ok("chart", {"t": frame}, frame="t", kind="bar", x="city", y="n").warnings
    assert "Noto Sans CJK" in warning


def test_another_installed_font_is_used():
    result = ok(
        "chart", {"t": pd.DataFrame({"k": ["ℊ⌓"], "n": [1]})}, frame="t", kind="bar", x="k", y="n"
    )
    assert not result.warnings
    assert len(result.value.axes[0].get_xticklabels()[0].get_fontfamily()) > 1


def test_two_charts_are_two_figures_and_never_the_value(sales):
    script = [
        sql(BY_SHOP),
        [
            chart("result_1", kind="bar", x="shop", y="pay"),
            chart("sales", kind="histogram", x="units"),
        ],
        [ToolCall("save_chart", {"chart": f"result_{n}", "path": f"{n}.png"}) for n in (2, 3)],
        "Done.",
    ]
    run = play(script, {"sales": sales}, approve=lambda call: True)
    assert list(run.value.columns) == ["shop", "pay"]
    assert [isinstance(figure, Figure) and len(figure.axes) for figure in run.charts] == [1, 1]
    files = [Path(f"{n}.png").read_bytes() for n in (2, 3)]
    assert files[0] != files[1]
    assert matplotlib.image.imread(io.BytesIO(files[0])).shape[:2] == (400, 750)

    Path("2.png").unlink()
    exec(run.to_code(), {"sales": sales})
    assert Path("2.png").read_bytes() == files[0]
