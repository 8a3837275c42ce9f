"""What the transforms promise a pandas frame, and how they refuse."""

from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kinds import call, ok, records
from support import write

from nbagent import ToolCall

ODD = pd.DataFrame(
    {
        "k": [" a", "b", "b"],
        2024: pd.array([1, 2, 2], "Int8"),
        "mixed": [1, "x", "x"],
        "month": pd.period_range("2024-01", periods=2, freq="M")[[0, 1, 1]],
        "band": pd.Categorical(["hi", "lo", "lo"], ["lo", "hi"], ordered=True),
        "price": [Decimal("1.10")] * 3,
    },
    index=pd.Index([7, 8, 9], name="line"),
)


def converted(values, to, **args):
    result = ok(
        "convert_column", {"t": pd.DataFrame({"x": values})}, frame="t", column="x", to=to, **args
    )
    return [row[0] for row in records(result.value)[1:]], result.further["rejects"][
        "reason"
    ].tolist()


@pytest.mark.parametrize(
    ("name", "args", "rows"),
    [
        ("clean_text", {"columns": "k"}, 3),
        ("dedupe", {"columns": "k"}, 2),
        ("validate_table", {"unique": "k"}, 1),
    ],
)
def test_other_columns_the_index_and_the_input_stay_as_they_are(name, args, rows):
    frame = ODD.copy()
    frame.attrs["columns"] = {"k": "key"}
    result = ok(name, {"t": frame}, frame="t", **args).value
    pd.testing.assert_frame_equal(result.drop(columns="k"), ODD.drop(columns="k").head(rows))
    assert result.attrs == frame.attrs
    result.iloc[0, 1] = 5
    pd.testing.assert_frame_equal(frame, ODD)


def test_an_index_that_is_changed_becomes_a_column():
    result = ok("convert_column", {"t": ODD}, frame="t", column="line", to="text").value
    assert result["line"].tolist() == ["7", "8", "9"]


def test_a_number_may_carry_one_unit_of_measure():
    assert converted(["1 hour", "-2.5 Hrs", "1,200h", "0"], "number") == ([1, -2.5, 1200, 0], [])
    assert converted(["5 kg", "5 k", "5m"], "number") == ([5], ["x is not a number"] * 2)
    mixed = {"t": pd.DataFrame({"x": ["5 kg", "900 g", "70"]})}
    error = call("convert_column", mixed, frame="t", column="x", to="number").error
    assert "mixes plain numbers, g, kg" in error


def test_a_date_that_can_be_read_two_ways_is_rejected_until_told():
    days = ["03/04/2025", "04/04/2025"]
    assert converted(days, "date")[1] == ["x may have the day or the month first (give dayfirst)"]
    assert converted(days, "date", dayfirst=False) == (
        [pd.Timestamp(2025, m, 4) for m in (3, 4)],
        [],
    )


@pytest.mark.parametrize(
    ("values", "to", "good", "bad"),
    [
        (["1", "2.6", "123456789012345678", " "], "integer", [1, 123456789012345678, None], 1),
        (["12%", "n/a"], "number", [0.12], 1),
        (["1,5", "2.5", "1,234"], "number", [1.5, 2.5], 1),
        (["Yes", "0", "maybe"], "boolean", [True, False], 1),
        ([20250331, 45747, 20250231], "date", [pd.Timestamp("2025-03-31")] * 2, 1),
        ([1001.0, None, 2.5], "text", ["1001", None, "2.5"], 0),
        ([1.0, None, 2.5], "integer", [1, None], 1),
        ([1, "2", None], "number", [1, 2, None], 0),
        (["80,25", 1.234], "number", [80.25, 1.234], 0),
        ([None, None], "date", [None, None], 0),
    ],
)
def test_conversions(values, to, good, bad):
    kept, reasons = converted(values, to)
    assert (kept, len(reasons)) == (good, bad)


@given(
    st.lists(st.text("0123456789.,/-e% ()$", max_size=10), min_size=1, max_size=6),
    st.sampled_from(["number", "integer", "date"]),
)
def test_every_text_is_converted_blank_or_a_reject(texts, to):
    result = call("convert_column", {"t": pd.DataFrame({"x": texts})}, frame="t", column="x", to=to)
    if result.status != "ok":
        assert "mixes" in result.error
        return
    assert len(result.value) + len(result.further["rejects"]) == len(texts)
    assert result.value["x"].isna().sum() == sum(not text.strip() for text in texts)


def test_keep_rows_leaves_a_gap_and_still_reports_it():
    assert converted(["1", "x"], "number", keep_rows=True) == ([1, None], ["x is not a number"])


def test_the_same_row_from_two_files_is_a_duplicate_and_a_differing_one_warns():
    frame = pd.DataFrame({"id": [1, 1, 1], "net": [5, 5, 6], "source_file": list("abc")})
    assert len(ok("dedupe", {"t": frame}, frame="t").value) == 2
    (warning,) = ok("dedupe", {"t": frame}, frame="t", columns="id").warnings
    assert warning.startswith("1 dropped row had the id of a kept row, and other values.")


def test_a_clean_join_and_equal_tables_are_quiet(sales):
    shops = pd.DataFrame({"shop": ["Rome", "Oslo", "Gent"], "land": ["IT", "NO", "BE"]})
    joined = ok("join_tables", {"a": sales, "b": shops}, left="a", right="b")
    assert (joined.value["land"].tolist(), joined.warnings) == (["NO", "IT"] * 2, [])
    same = ok("compare_tables", {"a": sales, "b": sales[::-1]}, left="a", right="b", on="units")
    assert (len(same.value), same.warnings) == (0, [])


@pytest.mark.parametrize(
    ("name", "args", "cause"),
    [
        (
            "add_column",
            {"name": "x", "expression": "1) FROM t UNION SELECT (2"},
            "one SQL expression",
        ),
        (
            "add_column",
            {"name": "x", "expression": "(SELECT 1 FROM read_csv('a'))"},
            "only the notebook's",
        ),
        ("add_column", {"name": "x", "expression": "unit * 2"}, "Did you mean units"),
        ("add_column", {"name": "x", "expression": "unnest([1, 2])"}, "one value a row"),
        (
            "pivot",
            {"rows": "shop", "columns": "units", "values": "price", "aggregate": "max"},
            "no number",
        ),
        ("convert_column", {"column": "price", "to": "number"}, "mixes $, €"),
        ("fill_missing", {"columns": "units", "value": "none"}, "cannot be in units"),
        ("fill_missing", {"columns": "shop", "method": "mean"}, "no number column"),
        ("validate_table", {}, "Give a rule"),
        ("validate_table", {"conditions": ["units"]}, "is no condition"),
        ("validate_table", {"patterns": {"shop": "("}}, "missing )"),
        ("split_column", {"column": "shop", "separator": " ", "into": ["units", "b"]}, "already"),
        ("dedupe", {"columns": "shop", "order_by": "day"}, "no date column"),
    ],
)
def test_bad_arguments_name_the_cause(name, args, cause, sales):
    frame = sales.assign(price=["$1", "€2"] * 2, day="Mar 5, 2025")
    assert cause in call(name, {"t": frame}, frame="t", **args).error


def test_keys_that_cannot_be_paired_are_refused(sales):
    frames = {"a": sales, "b": sales.astype({"units": str})}
    assert "convert_column" in call("join_tables", frames, left="a", right="b", on="units").error
    assert (
        "repeats 2 values" in call("compare_tables", frames, left="a", right="b", on="shop").error
    )


@pytest.mark.parametrize(
    "pair",
    [
        (4111111111111111, 4111111111111112),
        (Decimal("5e12"), Decimal("5000000000000.05")),
        (1e999, -1e999),
        (1, None),
    ],
)
def test_no_difference_hides_in_a_tolerance(pair):
    frames = {
        name: pd.DataFrame({"id": [1, 2], "v": [v, pair[0]]})
        for name, v in zip("ab", pair, strict=True)
    }
    assert (
        len(ok("compare_tables", frames, left="a", right="b", on="id", tolerance=0.01).value) == 1
    )


def test_long_ids_never_become_floats():
    ids = pd.DataFrame({"id": [2**60 + 1]})
    frames = {"a": ids, "empty": pd.DataFrame({"id": [float("nan")]}), "rough": ids.astype(float)}
    assert ok("stack_tables", frames, frames=["a", "empty"]).value["id"][0] == 2**60 + 1
    assert ok("stack_tables", frames, frames=["a", "rough"]).value["id"][0] == str(2**60 + 1)
    assert "lost their last digits" in call("join_tables", frames, left="a", right="rough").error


def test_a_blank_key_matches_nothing():
    frames = {"a": pd.DataFrame({"k": [""]}), "b": pd.DataFrame({"k": [""], "v": [1]})}
    assert len(ok("join_tables", frames, left="a", right="b").further["unmatched"]) == 1


def test_strict_stops_the_write_after_a_failed_rule(nb):
    check = ToolCall("validate_table", {"frame": "sales", "conditions": ["units < 4"]})
    cell = "%agent --strict --approve write_table check and save to out.csv"
    assert "1 row failed" in nb.fails(cell, [check, write("result_1", "out.csv")], "Saved.")
    assert not list(Path().iterdir())
