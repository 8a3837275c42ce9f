"""A folder or a glob, as one table."""

import os

import pandas as pd
import pytest
from files import CLEAN, TABLE, cells, read, saved

from nbagent import NbagentError


@pytest.mark.parametrize("path", ["exports", "exports/", "exports/*", "**/m*"])
def test_each_file_is_settled_by_itself_and_columns_meet_by_name(path):
    saved("Order ID,net,sold\n1,1.5,05/31/2024\n2,2,06/02/2024\n", "exports/m2.csv")
    saved("sold;NET;order_id\n31/05/2024;1,5;3\n06/02/2024;2;4\n", "exports/m10.CSV")
    pd.DataFrame({"order id": [5], "net": [7], "sold": ["2024-03-01"]}).to_excel(
        "exports/m11.xlsx", index=False
    )
    for litter in ("~$m11.xlsx", ".DS_Store", "_SUCCESS"):
        saved(b"\0", f"exports/{litter}")
    frame, said = read(path)
    assert list(frame) == ["Order ID", "net", "sold", "source_file"]
    assert list(frame["Order ID"]) == [1, 2, 3, 4, 5]
    assert list(frame["net"]) == [1.5, 2, 1.5, 2, 7]
    assert list(frame["sold"].dt.month) == [5, 6, 5, 2, 3]
    assert frame["source_file"].iloc[2] == ("exports/m10.CSV" if "**" in path else "m10.CSV")
    assert said == ""


def test_a_suffix_in_any_case_and_a_name_that_looks_like_a_glob():
    saved(CLEAN, "in [1]/a.CSV")
    saved(CLEAN, "b [1].csv")
    assert len(read("in [1]/*.csv")[0]) == 3
    assert list(read("b [1].csv")[0]) == list(TABLE)


def test_what_differs_or_is_left_out_is_named():
    for name in ("a.csv", "a copy.csv"):
        saved(CLEAN, f"in/{name}")
    saved("shop,net\nGraz,1\n", "in/b.csv")
    saved("", "in/c.csv")
    saved("%PDF-", "in/notes.pdf")
    saved(CLEAN, "in/old/a.csv")
    frame, said = read("in")
    assert len(frame) == 7
    for part in ("a copy.csv, a.csv are the same", "sold is not in b.csv", "c.csv: It is empty"):
        assert part in said
    assert "notes.pdf, old/" in said


def test_a_column_that_is_text_in_one_file_loses_nothing_in_the_others():
    saved("zip,sold,net\n90210,13/04/2025,1.50\n", "in/a.csv")
    saved("zip,sold,net\n02134,03/04/2025,n/a\n", "in/b.csv")
    frame, said = read("in")
    assert list(frame["zip"]) == ["90210", "02134"]
    assert list(frame["sold"]) == ["2025-04-13", "03/04/2025"]
    assert cells(frame["net"]) == [1.5, None]
    assert "b.csv: sold was left as text" in said
    assert "zip" not in said
    frame, said = read("in", dayfirst=True)
    assert (list(frame["sold"].dt.day), said) == ([13, 3], "")


def test_a_files_own_source_file_column_stays():
    saved("source_file\nx\n", "in/a.csv")
    assert read("in")[0].to_dict("list") == {"source_file": ["x"], "source_file_2": ["a.csv"]}


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("in/sale.csv", "Did you mean sales.csv"),
        ("in/*.xlsx", "no file of a table"),
        ("in", "broken.json: It is not valid JSON"),
        ("pipe", "pipe, socket or device"),
        ("x" * 5000, "too long|no file"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(path, cause):
    saved(CLEAN, "in/sales.csv")
    saved('{"a": ', "in/broken.json")
    os.mkfifo("pipe")
    with pytest.raises(NbagentError, match=cause):
        read(path)
