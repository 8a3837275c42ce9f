"""Each transform gives the same known answer on pandas, Polars, a DuckDB relation and Spark."""

from datetime import datetime

import pandas as pd
from kinds import records


def t(**columns):
    return {"t": pd.DataFrame(columns)}


def test_add_column_counts_what_a_zero_denominator_loses(on_each):
    frames = t(net=[10.0, 9.0, None], units=[4, 0, 1])
    result = on_each("add_column", frames, frame="t", name="each", expression="net / units")
    assert [row[-1] for row in records(result.value)] == ["each", 2.5, None, None]
    assert result.warnings == ["each is missing in 1 row, from a division by zero."]
    assert result.notes == ["Rows: 3 in, 3 out."]


def test_a_window_keeps_the_rows_in_their_order(on_each):
    share = "n / sum(n) OVER (PARTITION BY g)"
    result = on_each(
        "add_column", t(g=list("baba"), n=[1, 2, 3, 6]), frame="t", name="n", expression=share
    )
    assert records(result.value) == [("g", "n"), ("b", 0.25), ("a", 0.25), ("b", 0.75), ("a", 0.75)]


def test_numbers_that_will_not_convert_are_rejects(on_each):
    frames = t(id=[1, 2, 3, 4, 5], net=["1.234,50 €", "(7,5)", "soon", None, "1.000"])
    result = on_each("convert_column", frames, frame="t", column="net", to="number")
    assert records(result.value) == [("id", "net"), (1, 1234.5), (2, -7.5), (4, None), (5, 1000)]
    assert records(result.further["rejects"]) == [
        ("id", "net", "reason"),
        (3, "soon", "net is not a number"),
    ]
    assert result.notes == ["Rows: 5 in, 4 out, 1 in rejects."]
    assert result.warnings[0].startswith("1 value of net could not be converted")


def test_one_date_settles_the_order_of_the_others(on_each):
    frames = t(day=["03/04/2025", "2025-01-02", "5 Mar 2025", "31/01/2025"])
    result = on_each("convert_column", frames, frame="t", column="day", to="date")
    days = [(2025, 4, 3), (2025, 1, 2), (2025, 3, 5), (2025, 1, 31)]
    assert records(result.value)[1:] == [(datetime(*day),) for day in days]
    assert not result.warnings


def test_split_column_loses_nothing(on_each):
    frames = t(route=["Oslo - Rome", "Gent", "A-B-C", None])
    result = on_each(
        "split_column", frames, frame="t", column="route", separator="-", into=["a", "b"]
    )
    assert [row[1:] for row in records(result.value)[1:]] == [
        ("Oslo", "Rome"),
        ("Gent", None),
        ("A", "B-C"),
        (None, None),
    ]
    assert [warning.split(", had ")[1][:4] for warning in result.warnings] == ["fewe", "more"]


def test_recode_keeps_other_values_and_names_absent_ones(on_each):
    mapping = {"UK": "Britain", "o'k\\": "${x}", "FR": "France"}
    result = on_each(
        "recode", t(c=["UK", "NA", None, "o'k\\"]), frame="t", column="c", mapping=mapping
    )
    assert records(result.value)[1:] == [("Britain",), ("NA",), (None,), ("${x}",)]
    assert result.warnings == ["c has no value 'FR', so that was not recoded."]


def test_clean_text(on_each):
    frames = t(name=["  élise\u00a0 van\tDAM ", "Bo\u200b", None], n=[1, 2, 3])
    result = on_each("clean_text", frames, frame="t", case="title")
    assert records(result.value)[1:] == [("Élise Van Dam", 1), ("Bo", 2), (None, 3)]


def test_fill_missing(on_each):
    frames = t(g=list("abab"), n=[1.0, None, None, 5.0])

    def filled(**how):
        result = on_each("fill_missing", frames, frame="t", columns=["n"], **how)
        return [row[1] for row in records(result.value)[1:]], result.warnings

    assert filled(value=0) == ([1, 0, 0, 5], [])
    assert filled(method="median") == ([1, 3, 3, 5], [])
    assert filled(method="mean", by=["g"]) == ([1, 5, 1, 5], [])
    assert filled(method="previous", by=["g"]) == (
        [1, None, 1, 5],
        ["n still lacks 1 value, with none to fill from."],
    )


def test_drop_missing_counts_blank_texts(on_each):
    result = on_each("drop_missing", t(a=["x", " ", "y", "z"], b=[1, 2, None, 4]), frame="t")
    assert records(result.value)[1:] == [("x", 1), ("z", 4)]
    assert records(result.further["dropped"])[1:] == [(" ", 2), ("y", None)]


def test_dedupe_keeps_the_latest_and_every_row_with_no_key(on_each):
    frames = t(mail=["a", None, "b", "a", None, "a"], seen=[5, 1, 1, 9, 1, None])
    result = on_each("dedupe", frames, frame="t", columns=["mail"], order_by="seen", keep="last")
    assert records(result.value)[1:] == [(None, 1), ("b", 1), ("a", 9), (None, 1)]
    assert records(result.further["duplicates"])[1:] == [("a", 5), ("a", None)]
    assert not result.warnings


def test_validate_table_gives_every_reason(on_each):
    frames = t(id=[1, 2, 2, 4], mail=["é@b.no", "a@b", None, "o'c@x.org"], net=[1, -1, 3, None])
    result = on_each(
        "validate_table", frames, frame="t", unique=["id"], emails=["mail"], conditions=["net > 0"]
    )
    assert records(result.value)[1:] == [(1, "é@b.no", 1)]
    assert [row[-1] for row in records(result.further["rejects"])[1:]] == [
        "id is not unique; mail is not an email address; net > 0 does not hold",
        "mail is missing; id is not unique",
        "net > 0 does not hold",
    ]
    assert [warning.split()[0] for warning in result.warnings] == ["1", "2", "1", "2"]


def test_join_tables_says_what_is_unmatched_and_what_is_repeated(on_each):
    frames = {
        "a": pd.DataFrame({"k": ["y", "X ", "x", None], "v": [1, 2, 3, 4]}),
        "b": pd.DataFrame({"K": ["x", "y", "y", "z"], "v": [10, 20, 30, 40]}),
    }
    result = on_each("join_tables", frames, left="a", right="b", on="k", how="inner")
    assert records(result.value) == [
        ("k", "v", "v_right"),
        ("y", 1, 20),
        ("y", 1, 30),
        ("x", 3, 10),
    ]
    assert records(result.further["unmatched"])[1:] == [("X ", 2), (None, 4)]
    assert records(result.further["unused"])[1:] == [("z", 40)]
    assert result.warnings == [
        "2 rows of a had no k in b, and were dropped. "
        "1 would match but for spaces or letter case: use clean_text.",
        "The join repeats 1 row of a, since b has the same k more than once.",
    ]


def test_stack_tables_meets_columns_by_name(on_each):
    frames = {
        "a": pd.DataFrame({"Order ID": [1], "net": [1.5]}),
        "b": pd.DataFrame({"net": [2], "order_id": ["x2"], "note": ["new"]}),
    }
    result = on_each("stack_tables", frames, frames=["a", "b"], source_column="from")
    assert records(result.value) == [
        ("Order ID", "net", "note", "from"),
        ("1", 1.5, None, "a"),
        ("x2", 2, "new", "b"),
    ]
    assert len(result.warnings) == 2


def test_compare_tables_within_a_tolerance(on_each):
    frames = {
        "old": pd.DataFrame({"id": [1, 2, 3, 4], "net": [100.0, 5.5, None, 1], "s": list("abcd")}),
        "new": pd.DataFrame({"id": [5, 3, 2, 1], "net": [1, 0, 5.52, 100.01], "s": list("ecbA")}),
    }
    result = on_each("compare_tables", frames, left="old", right="new", on=["id"], tolerance=0.01)
    assert records(result.value) == [
        ("id", "difference", "column", "left", "right"),
        (1, "changed", "s", "a", "A"),
        (2, "changed", "net", "5.5", "5.52"),
        (3, "changed", "net", None, "0"),
        (4, "only in left", None, None, None),
        (5, "only in right", None, None, None),
    ]
    assert result.warnings == [
        "1 row only in old.",
        "1 row only in new.",
        "net differs in 2 rows.",
        "s differs in 1 row.",
    ]


def test_pivot_keeps_rows_with_a_missing_heading(on_each):
    frames = t(city=["b", "a", "a", "a"], q=[10, 9, 9, None], net=[1, 2, 3, 4])
    result = on_each("pivot", frames, frame="t", rows=["city"], columns="q", values="net")
    assert records(result.value) == [
        ("city", "9", "10", "(missing)"),
        ("a", 5, None, 4),
        ("b", None, 1, None),
    ]


def test_unpivot_keeps_missing_values(on_each):
    frames = t(city=["b", "a"], Q1=[1, 2], Q2=[None, 4.5])
    result = on_each("unpivot", frames, frame="t", columns=["Q1", "Q2"], name="q")
    assert records(result.value) == [
        ("city", "q", "value"),
        ("b", "Q1", 1),
        ("b", "Q2", None),
        ("a", "Q1", 2),
        ("a", "Q2", 4.5),
    ]


def test_map_column(on_each):
    result = on_each(
        "map_column",
        t(sum=["1+1", "1/0", None, "1+1"]),
        frame="t",
        column="sum",
        tool="calculator",
        into="n",
    )
    assert records(result.value)[1:] == [("1+1", 2), ("1/0", None), (None, None), ("1+1", 2)]
    assert [row[0] for row in records(result.further["rejects"])] == ["sum", "1/0"]
    assert "Ran calculator 2 times." in result.notes


def test_profile_table(on_each):
    facts = on_each("profile_table", t(n=[1, None, 4], s=["x", "y", "y"]), frame="t").value
    assert facts[["column", "rows", "missing", "distinct"]].to_numpy().tolist() == [
        ["n", 3, 1, 2],
        ["s", 3, 0, 2],
    ]
    assert (*facts.loc[0, ["min", "max", "mean"]], facts.loc[1, "most_common"]) == (1, 4, 2.5, "y")


def test_a_table_with_no_rows(on_each):
    frames = {"t": pd.DataFrame({"a": ["x"], "n": [1]}).iloc[:0]}
    for name, args in (("dedupe", {}), ("convert_column", {"column": "a", "to": "date"})):
        assert records(on_each(name, frames, frame="t", **args).value) == [("a", "n")]
