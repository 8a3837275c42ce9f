import csv
import errno
import os
import signal
from pathlib import Path

import pandas as pd
import pytest

from nbagent import Agent, events
from nbagent.tables.writing import parts


def save(frame, path="out.csv", **options):
    agent = Agent(approve=lambda call: True, **options)
    return agent.call("write_table", {"frame": "t", "path": path}, {"t": frame})


def written(path="out.csv"):
    with open(path, newline="", encoding="utf-8") as stream:
        return list(csv.reader(stream))


def test_every_row_and_a_named_index_are_written(monkeypatch):
    monkeypatch.setattr(parts, "_CELLS_A_PART", 3)
    frame = pd.DataFrame(
        {
            "k": ['a,"b"\nc', "é"],
            "n": pd.array([2**60 + 1, None]),
            "at": pd.to_datetime(["2024-01-01 00:00", "2024-01-02 10:30"]),
        }
    )
    assert save(frame.set_index("k"), "new/out.csv").value == "Wrote 2 rows to new/out.csv."
    assert written("new/out.csv") == [
        ["k", "n", "at"],
        ['a,"b"\nc', "1152921504606846977", "2024-01-01 00:00:00"],
        ["é", "", "2024-01-02 10:30:00"],
    ]


def test_a_carriage_return_does_not_split_its_row():
    save(pd.DataFrame({"a": ["x\ry"], "b": [1]}))
    assert written() == [["a", "b"], ["x\ry", "1"]]


def test_row_numbers_are_not_written(sales):
    save(sales.iloc[2:])
    assert written()[:2] == [["shop", "Gross Pay", "units"], ["Oslo", "30.0", "3"]]
    save(sales.iloc[:0])
    assert written() == [["shop", "Gross Pay", "units"]]


def test_formulas_stay_text_and_other_texts_stay_as_they_are():
    formulas = ["=1+1", "@SUM(A1)", "-2+3", "+cmd|' /C calc'!A0", "\t=A1"]
    plain = ["-5", "+47 (22) 33-44", "@anna", "-", "a=b"]
    result = save(pd.DataFrame({"x": formulas + plain}))
    assert [row[0] for row in written()[1:]] == [f"'{text}" for text in formulas] + plain
    assert result.warnings[0].startswith("5 texts")


def test_a_full_disk_leaves_the_old_file_and_no_litter(sales, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("out.csv").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    assert save(sales).error == "out.csv was not written: No space left on device."
    assert [(p.name, p.read_text()) for p in Path().iterdir()] == [("out.csv", "old")]


@pytest.mark.parametrize(("during", "status"), [("fsync", "cancelled"), ("replace", "ok")])
def test_an_interrupted_write_reports_what_is_on_disk(sales, monkeypatch, during, status):
    real, seen = getattr(os, during), []

    def interrupted(*args):
        real(*args)
        signal.raise_signal(signal.SIGINT)

    Path("out.csv").write_text("old")
    monkeypatch.setattr(os, during, interrupted)
    with pytest.raises(KeyboardInterrupt):
        save(sales, on_event=seen.append)
    assert [e.result.status for e in seen if isinstance(e, events.CallFinished)] == [status]
    assert (Path("out.csv").read_text() == "old") == (status == "cancelled")
    assert len(list(Path().iterdir())) == 1


def test_a_replaced_file_keeps_its_permissions(sales):
    Path("out.csv").touch(mode=0o600)
    save(sales)
    assert Path("out.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("path", ["out.xls", "out", "", "folder.csv"])
def test_a_name_that_cannot_be_a_tables_is_invalid(sales, path):
    Path("folder.csv").mkdir()
    assert save(sales, path).status == "invalid"
