"""Parquet, JSON and xlsx, each read back by another library."""

import datetime
import json
import tempfile
import zipfile
from decimal import Decimal
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kinds import call, ok
from python_calamine import CalamineWorkbook

from nbagent import Agent, events, read_table
from nbagent.tables.writing import parts, workbook

T = pd.DataFrame(
    {
        "zip": ["007", "é,\n"],
        "net": [0.1 + 0.2, None],
        "n": pd.array([2**40, None]),
        "day": pd.to_datetime(["2025-01-31", "2025-02-01"]).as_unit("us"),
    }
)


def save(frame, path, **args):
    return call("write_table", {"t": frame}, frame="t", path=path, **args)


def sheet(path, name="Sheet1"):
    return CalamineWorkbook.from_path(path).get_sheet_by_name(name).to_python()


@pytest.mark.parametrize("name", ["a.parquet", "a.json", "a.jsonl", "a.tsv", "a.csv.gz", "A.XLSX"])
def test_it_reads_back(name, monkeypatch):
    monkeypatch.setattr(parts, "_CELLS_A_PART", 1)
    assert save(T.set_index("zip"), name).value == f"Wrote 2 rows to {name}."
    pd.testing.assert_frame_equal(read_table(name), T)
    assert save(T.iloc[:0], name).value == f"Wrote 0 rows to {name}."


def test_json_loses_no_digit():
    frame = pd.DataFrame(
        {"a": [0.1 + 0.2], "b": [Decimal("12345678901234567.89")], "c": [[1, None]], "d": [1e999]}
    )
    assert save(frame, "a.json").warnings == ["JSON has no infinity, so 1 value became text."]
    rows = json.loads(Path("a.json").read_text(), parse_float=Decimal)
    assert rows == [
        {"a": Decimal("0.30000000000000004"), "b": frame["b"][0], "c": [1, None], "d": "inf"}
    ]


def test_a_column_of_several_types_is_text_in_parquet():
    assert "became text" in save(pd.DataFrame({"a": [1, "x", None]}), "a.parquet").warnings[0]
    assert duckdb.sql("FROM 'a.parquet'").fetchall() == [("1",), ("x",), (None,)]


def test_a_sheet_has_real_values_a_frozen_header_and_fitted_widths():
    save(T.assign(remark=["a remark of some length", ""]), "a.xlsx")
    page = openpyxl.load_workbook("a.xlsx").active
    assert [cell.data_type for cell in page[2]] == ["s", "n", "n", "d", "s"]
    assert (page.freeze_panes, page["A1"].font.bold, page["D2"].number_format) == (
        "A2",
        True,
        "yyyy-mm-dd",
    )
    assert page.column_dimensions["E"].width > 23 > page.column_dimensions["A"].width


@given(
    st.text(st.characters(exclude_categories=["Cs"]), min_size=1)
    | st.sampled_from(["=1+1", "#N/A", "_x0041_", "@a", " a "])
)
def test_any_text_stays_that_text_in_a_sheet(text):
    assert save(pd.DataFrame({"=head": [text]}), "a.xlsx").warnings == []
    assert sheet("a.xlsx") == [["=head"], [text]]
    assert b"<f>" not in zipfile.ZipFile("a.xlsx").read("xl/worksheets/sheet1.xml")


def test_what_a_sheet_cannot_hold_becomes_text_with_a_warning():
    frame = pd.DataFrame({"id": [10**15 + 1], "born": [datetime.date(1850, 1, 2)], "x": [1e999]})
    assert len(save(frame, "a.xlsx").warnings) == 3
    assert sheet("a.xlsx")[1] == ["1000000000000001", "1850-01-02", "inf"]
    assert "40,000 characters" in save(pd.DataFrame({"a": ["x" * 40_000]}), "b.xlsx").error


def test_writing_one_sheet_keeps_the_others_and_no_sheet_replaces_the_file():
    for name, rows in ("First", 1), ("Second", 2), ("FIRST", 0):
        assert save(T.head(rows), "a.xlsx", sheet=name).status == "ok"
    book = CalamineWorkbook.from_path("a.xlsx")
    assert {name: len(sheet("a.xlsx", name)) for name in book.sheet_names} == {
        "First": 1,
        "Second": 3,
    }
    save(T, "a.xlsx")
    assert CalamineWorkbook.from_path("a.xlsx").sheet_names == ["Sheet1"]


def test_a_workbook_that_would_lose_something_is_left_alone():
    save(T, "a.xlsx")
    with zipfile.ZipFile("a.xlsx", "a") as archive:
        archive.writestr("xl/drawings/drawing1.xml", "<xdr:wsDr><xdr:sp macro=''/></xdr:wsDr>")
    before = Path("a.xlsx").read_bytes()
    assert "has shapes, which would be lost" in save(T, "a.xlsx", sheet="New").error
    assert Path("a.xlsx").read_bytes() == before


def test_too_many_rows_are_refused_before_asking_or_once_a_lazy_table_shows_them(
    monkeypatch, tmp_path
):
    assert save(pd.DataFrame({"a": range(1_048_576)}), "a.xlsx").status == "invalid"
    monkeypatch.setattr(workbook, "MOST_ROWS", 1500)
    monkeypatch.setattr(parts, "_CELLS_A_PART", 1000)
    monkeypatch.setattr("nbagent.tables.streams.BATCH_ROWS", 1000)
    monkeypatch.setattr(tempfile, "tempdir", str(Path.cwd()))
    assert "A sheet holds 1,500 rows" in save(duckdb.sql("FROM range(5000)"), "a.xlsx").error
    assert not list(Path().iterdir())


def test_a_cancelled_workbook_leaves_the_old_one(monkeypatch):
    ok("write_table", {"t": T}, frame="t", path="a.xlsx")
    before = Path("a.xlsx").read_bytes()
    agent = Agent(
        approve=lambda call: True,
        on_event=lambda e: isinstance(e, events.Progress) and agent.cancel(),
    )
    result = agent.call("write_table", {"frame": "t", "path": "a.xlsx", "sheet": "New"}, {"t": T})
    assert result.status == "cancelled"
    assert [path.read_bytes() for path in Path().iterdir()] == [before]


@pytest.mark.parametrize(
    ("path", "name"), [("a.csv", "One"), ("a.xlsx", "a/b"), ("a.xlsx", "x" * 32)]
)
def test_a_bad_sheet_is_invalid(path, name):
    assert save(T, path, sheet=name).status == "invalid"
