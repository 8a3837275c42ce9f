"""Workbooks, JSON and Parquet."""

import datetime
import json
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import xlwt
from files import CLEAN, TABLE, assert_is_the_table, cells, read, read_text, saved

from nbagent import NbagentError

ROWS = [list(TABLE), *TABLE.astype(object).to_numpy().tolist()]
RECORDS = TABLE.astype({"sold": str}).to_dict("records")


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("t.xlsx")
    return book


@pytest.mark.parametrize("name", ["t.xlsx", "t.ods"])
def test_a_clean_workbook(name):
    TABLE.to_excel(name, index=False)
    frame, said = read(name)
    assert_is_the_table(frame)
    assert said == ""


def test_the_old_excel_format():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sales")
    for r, row in enumerate(ROWS):
        for c, value in enumerate(row):
            style = "YYYY-MM-DD" if c == 2 else "General"
            sheet.write(r, c, value, xlwt.easyxf(num_format_str=style))
    book.save("t.xls")
    assert_is_the_table(read("t.xls")[0])


def test_a_report_with_a_title_a_margin_and_a_total():
    rows = [["Sales"], [], *ROWS, ["Total", 2406.25]]
    workbook(Empty=[], Report=[[None, *row] for row in rows])
    frame, said = read("t.xlsx")
    assert_is_the_table(frame)
    assert said == "t.xlsx: Left out row 7, which is the total of the others."


def test_real_and_typed_cells_in_one_column():
    day = datetime.datetime(2024, 5, 31)
    workbook(S=[["net", "sold", "zip"], [1.234, day, "007"], ["2.345,5", "13.06.2024", 8]])
    assert read("t.xlsx")[0].to_dict("list") == {
        "net": [1.234, 2345.5],
        "sold": [day, datetime.datetime(2024, 6, 13)],
        "zip": ["007", "8"],
    }


def test_choosing_a_sheet():
    workbook(Cover=[["Sales"]], May=ROWS, June=ROWS[:2])
    frame, said = read("t.xlsx")
    assert len(frame) == 3
    assert "data in Cover, June too" in said
    frame, said = read("t.xlsx", sheet="june")
    assert (len(frame), said) == (1, "")
    with pytest.raises(NbagentError, match=r"no sheet Jun\. Did you mean June"):
        read("t.xlsx", sheet="Jun")


def test_a_merged_label_is_each_rows_and_a_merged_number_is_not():
    book = workbook(S=[["land", "shop", "rent"], ["NO", "Oslo", 5], [None, "Moss"]])
    for span in ("A2:A3", "C2:C3"):
        book["S"].merge_cells(span)
    book.save("t.xlsx")
    frame, _ = read("t.xlsx")
    assert (cells(frame["land"]), cells(frame["rent"])) == (["NO", "NO"], [5, None])


def test_errors_and_uncomputed_formulas_do_not_go_missing_silently():
    workbook(S=[["shop", "net"], ["a", 1], ["b", "#DIV/0!"], ["c", "=B2*2"]])
    frame, said = read("t.xlsx")
    assert cells(frame["net"]) == [1, None, None]
    assert "#DIV/0! as missing: B3" in said
    assert "never computed as missing: B4" in said


def test_the_format_follows_the_content():
    assert_is_the_table(read(saved(CLEAN, "t.xls"))[0])
    workbook(S=ROWS)
    assert_is_the_table(read(Path("t.xlsx").rename("t.csv"))[0])


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS, indent=2),
        "\n\n".join(map(json.dumps, RECORDS)),
        json.dumps({"ok": True, "page": {"items": RECORDS}}),
        json.dumps([list(TABLE), *(list(record.values()) for record in RECORDS)]),
        json.dumps(TABLE.astype({"sold": str}).to_dict("list")),
        *(TABLE.to_json(orient=o, date_format="iso") for o in ("columns", "split")),
        TABLE.to_json(orient="table", index=False),
    ],
    ids=range(8),
)
def test_shapes_of_json(text):
    frame, said = read_text(text)
    assert_is_the_table(frame)
    assert said == ""


def test_json_keeps_what_it_holds():
    records = [
        {"id": 2**53 + 1, "zip": "90210", "at": {"lat": 1.234}, "tags": ["a"], "big": 10**30},
        {"id": None, "zip": "10001", "at": None, "tags": [], "big": 1, "late": True},
    ]
    frame, said = read_text(json.dumps(records))
    assert list(frame.pop("tags")) == [["a"], []]
    assert {name: cells(frame[name]) for name in frame} == {
        "id": [2**53 + 1, None],
        "zip": ["90210", "10001"],
        "at.lat": [1.234, None],
        "big": [str(10**30), "1"],
        "late": [None, True],
    }
    assert said == ""


def test_json_with_several_lists_of_rows():
    text = json.dumps({"errors": [{"code": 7}], "sales": RECORDS})
    frame, said = read_text(text)
    assert_is_the_table(frame)
    assert "rows in errors too" in said
    assert list(read_text(text, sheet="errors")[0]) == ["code"]


def test_one_record_with_a_list_inside_is_not_taken_for_that_list():
    frame, _ = read(saved('{"id": 1, "lines": [{"n": 1}, {"n": 2}]}\n', "t.jsonl"))
    assert list(frame) == ["id", "lines"]


def test_parquet_keeps_its_types_and_its_index():
    frame = pd.DataFrame(
        {
            "id": pd.array([2**53 + 1, None], "Int64"),
            "code": ["1", "2"],
            "net": [Decimal("0.10"), Decimal("2.50")],
            "at": pd.to_datetime(["2024-01-01", "2024-07-01"]).tz_localize("Europe/Oslo"),
        },
        index=pd.Index(["a", "b"], name="shop"),
    )
    frame.to_parquet("t.parquet")
    pd.testing.assert_frame_equal(read("t.parquet")[0].set_index("shop"), frame)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"a": 1}\n{"a": }\n', "not valid JSON.*line 2"),
        ('// May\n{"a": 1}\n{"a": }\n', "not valid JSON.*line 3"),
        ("[]", "empty"),
        ("[" * 100_000, "nested"),
        ('[{"a":' + '{"a":' * 60 + "1" + "}" * 61 + "]", "nested"),
        (b"PAR1\x15" + bytes(20), "damaged Parquet"),
        (b"PK\x03\x04" + bytes(20), "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
    ],
    ids=range(8),
)
def test_damaged_files(content, cause):
    with pytest.raises(NbagentError, match=cause):
        read_text(content)


@pytest.mark.parametrize("around", ["```json\n{}\n```\n", "// exported\r\n# in May\n\n{}"])
@pytest.mark.parametrize("rows", [json.dumps(RECORDS), "\n".join(map(json.dumps, RECORDS))])
def test_json_in_a_fence_or_under_a_comment(around, rows):
    frame, said = read_text(around.format(rows))
    assert_is_the_table(frame)
    assert not said
