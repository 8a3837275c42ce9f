"""The files: their format, damage, and writers that meet."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import BY_SHOP, ROOT, rows_of, sql

from nbagent import ToolCall
from nbagent.notebook.records.folder import LARGEST_RECORD, slug

ASK = "%%agent -o pay\nPay by shop"


@pytest.fixture
def nb(recording):
    return recording


def test_records_of_version_1_are_found_and_replayed(nb):
    shutil.copytree(ROOT / "tests/samples/records-v1", ".nbagent")
    nb.settings.replay = "only"
    nb.settings.instructions = "Pay is in euros."
    nb.variables["least"] = 100
    nb.run(ASK)
    nb.run("%%agent -i least --approve write_table\nSave those above least to big.csv")
    assert Path("big.csv").read_text().splitlines() == ["shop,pay", "Rome,1254.56"]
    nb.run("%agent --new Count the rows")
    assert "as you edited it" in nb.said
    assert rows_of(nb.result.value) == [(4,)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda text: b"", "is damaged"),
        (lambda text: text[:80].encode(), "is damaged"),
        (lambda text: f"<<<<<<< HEAD\n{text}=======\n{text}>>>>>>> b".encode(), "is damaged"),
        (lambda text: b"\xff\x00\x81", "is damaged"),
        (lambda text: b"[]", "is damaged"),
        (lambda text: b"[" * 100_000, "is damaged"),
        (lambda text: text.replace('"calls"', '"cals"').encode(), "is damaged"),
        (lambda text: text.encode() + b" " * LARGEST_RECORD, "is damaged"),
        (lambda text: b'{"version": 2, "steps": []}', "is of a newer version, 2"),
    ],
)
def test_a_damaged_or_newer_record_is_named_and_left_as_it_is(nb, content, cause):
    nb.run(ASK, sql(BY_SHOP), "Done.")
    (path,) = nb.records
    path.write_bytes(stored := content(path.read_text()))
    message = nb.fails(ASK, sql(BY_SHOP), "Done.")
    assert f"{path.name} {cause}" in message
    nb.run("%%agent --fresh -o pay\nPay by shop", sql(BY_SHOP), "Done.")
    assert "Not recorded" in nb.said
    assert [path.read_bytes() for path in nb.records] == [stored]
    nb.run("%agent Another question", sql(BY_SHOP), "Done.")


def test_a_record_saved_by_a_windows_editor_is_replayed(nb):
    nb.run(ASK, sql(BY_SHOP), "Done.")
    (path,) = nb.records
    path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    nb.run(ASK)
    assert "Replayed" in nb.said


def test_a_folder_that_cannot_be_written_costs_only_the_record(nb):
    Path("taken").write_text("")
    nb.settings.records = "taken/records"
    nb.run(ASK, sql(BY_SHOP), "Done.")
    assert "cannot be written" in nb.said
    assert len(nb.variables["pay"]) == 2


def test_no_tool_can_write_a_record(nb):
    nb.settings.records = "recorded"
    forged = ToolCall("file_write", {"path": "recorded/a.json", "content": "{}"})
    nb.fails("%agent --tools file_write --approve file_write Save a note", forged, "Done.")
    assert nb.result.calls[0].status == "denied"
    assert not Path("recorded/a.json").exists()


@given(st.text())
def test_any_prompt_makes_a_short_portable_name(prompt):
    name = slug(prompt)
    assert 0 < len(name.encode()) <= 100
    assert not set(name) & set('/\\:*?"<>|. \n\0')


WRITER = """
import sys
from pathlib import Path
from nbagent.notebook.records.folder import write
from nbagent.notebook.records.record import Call, Record

calls = [Call(tool="sql", args={"query": sys.argv[1] * 2000})] * 50
for _ in range(150):
    write(Path("records/a.json"), Record(version=1, prompt="a", turn="t", calls=calls))
"""


def test_a_reader_never_sees_half_of_what_two_processes_write():
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, letter]) for letter in "xy"]
    path, seen = Path("records/a.json"), set()
    while any(writer.poll() is None for writer in writers):
        if path.exists():
            seen.add(frozenset(c["args"]["query"] for c in json.loads(path.read_text())["calls"]))
    assert [writer.returncode for writer in writers] == [0, 0]
    assert {len(queries) for queries in seen} == {1}
    assert list(path.parent.iterdir()) == [path]
