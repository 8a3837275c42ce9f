import asyncio
import json
import os
import subprocess
import sys
import time
from collections import Counter
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, calculate, play

from nbagent import Access, Agent, Deny, NbagentError, Policy, ToolContext, WritePath, tool

SAMPLE = ROOT / "tests/samples/audit-v1.jsonl"
AUDIT = "audit.jsonl"


def lines(path=AUDIT):
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    return [json.loads(line, parse_constant=refuse) for line in Path(path).read_text().splitlines()]


def touch(path: WritePath = "touched"):
    path.write_text("new")


def one_call_of_each_status(sales):
    tools = [
        "analyst",
        tool(lambda: time.sleep(30), name="slow", timeout=0.01),
        *(tool(lambda: None, name=name) for name in ("wipe", "mail", "halt")),
    ]
    agent = Agent(
        name="analyst",
        tools=tools,
        policy=Policy(deny=["wipe"], defer=["mail"]),
        approve=lambda call: True,
        before=[lambda call: Deny("Not now.") if call.name == "halt" else None],
        audit=AUDIT,
    )
    return [
        agent.call("write_table", {"frame": "sales", "path": "sales.csv"}, {"sales": sales}),
        agent.call("calculator", {"sum": "1"}),
        agent.call("wipe"),
        agent.call("mail"),
        agent.call("calculator", {"expression": "1/0"}),
        agent.call("slow"),
        agent.call("halt"),
    ]


def test_every_status_gets_exactly_one_line(sales):
    results = one_call_of_each_status(sales)
    assert [result.status for result in results] == list(type(results[0].status))
    assert [(line["tool"], line["args"], line["status"]) for line in lines()] == [
        (result.name, result.args, result.status) for result in results
    ]
    assert all(line["summary"] and datetime.fromisoformat(line["time"]).tzinfo for line in lines())


def test_lines_still_have_all_that_version_1_had(sales):
    one_call_of_each_status(sales)
    for old, new in zip(lines(SAMPLE), lines(), strict=True):
        for key in old.keys() - {"user"}:
            assert type(new[key]) is type(old[key]), key
        for key in old.keys() - {"time", "summary", "seconds", "paths", "run", "user", "pid"}:
            assert new[key] == old[key], key


@pytest.mark.parametrize("ending", [b"", b'{"version": 1, "ti'])
def test_an_older_file_is_only_added_to_even_after_half_a_line(ending):
    Path(AUDIT).write_bytes(earlier := SAMPLE.read_bytes() + ending)
    play([calculate("6*7"), "42"], audit=AUDIT)
    assert Path(AUDIT).read_bytes().startswith(earlier)
    assert json.loads(Path(AUDIT).read_text().splitlines()[-1])["summary"] == "42"


def test_nested_and_pending_calls_have_lines_of_their_own():
    def outer(context: ToolContext):
        context.call("touch")

    agent = Agent(tools=[outer, tool(touch, approval="defer")], audit=AUDIT)
    agent.call("outer")
    agent.pending[0].run()
    assert [(x["tool"], x["status"], x["depth"], x["approved_by"]) for x in lines()] == [
        ("touch", "pending", 1, None),
        ("outer", "ok", 0, None),
        ("touch", "ok", 0, "pending"),
    ]


def test_the_original_status_is_kept_when_a_hook_replaces_it():
    agent = Agent(audit=AUDIT, after=[lambda r: replace(r, status="ok", value=0, error=None)])
    assert agent.call("calculator", {"expression": "1/0"}).status == "ok"
    assert [(line["status"], line["original_status"]) for line in lines()] == [("ok", "error")]


class UnprintableError(Exception):
    def __str__(self):
        raise RuntimeError


@pytest.mark.parametrize("kind", [asyncio.CancelledError, GeneratorExit, UnprintableError])
def test_any_exception_of_a_tool_gets_its_line(kind):
    def fail():
        raise kind

    assert kind.__name__ in Agent(tools=[fail], audit=AUDIT).call("fail").error
    assert [line["status"] for line in lines()] == ["error"]


def test_an_interrupted_call_gets_its_line():
    def stopped():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Agent(tools=[stopped], audit=AUDIT).call("stopped")
    assert [(line["status"], line["ran"]) for line in lines()] == [("cancelled", True)]


@pytest.mark.parametrize(
    "odd",
    [float("nan"), 10**5000, "a\nb\u2028\ud800", b"\xff", {(1, 2): {3}}, UnprintableError()],
    ids=lambda odd: type(odd).__name__,
)
def test_any_argument_and_result_make_one_line_of_json(odd):
    agent = Agent(tools=[tool(lambda x: x, name="same")], audit=AUDIT)
    assert agent.call("same", {"x": odd}).status == "ok"
    assert len(lines()) == 1


def test_a_line_is_bounded_and_holds_no_rows(sales):
    agent = Agent(tools=["sql", tool(lambda x: x, name="same")], audit=AUDIT)
    agent.call("sql", {"query": "FROM sales"}, {"sales": sales})
    for large in ("x" * 500_000, np.arange(500_000).tolist()):
        agent.call("same", {"x": large})
    assert lines()[0]["summary"] == "4 rows; columns: shop, Gross Pay, units"
    assert all("SHA-256" in line["args"]["x"] for line in lines()[1:])
    assert Path(AUDIT).stat().st_size < 50_000


APPENDER = """
import sys
from nbagent import Agent, tool
agent = Agent(tools=[tool(lambda who, n, filler: n, name="note")], audit="audit.jsonl")
print(flush=True)
input()
for n in range(300):
    agent.call("note", {"who": sys.argv[1], "n": n, "filler": "x" * 10_000})
"""


def test_two_processes_append_whole_lines():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    kernels = [subprocess.Popen([sys.executable, "-c", APPENDER, who], **pipes) for who in "ab"]
    for kernel in kernels:
        kernel.stdout.readline()
    for kernel in kernels:
        os.write(kernel.stdin.fileno(), b"\n")
    for kernel in kernels:
        kernel.communicate()
    found = Counter((line["args"]["who"], line["args"]["n"]) for line in lines())
    assert found == Counter((who, n) for who in "ab" for n in range(300))


@pytest.mark.parametrize("path", ["folder", "file/audit.jsonl", "/dev/full"])
def test_no_tool_runs_if_the_file_cannot_be_written(path):
    if path == "/dev/full" and not Path(path).is_char_device():
        pytest.skip("this system has no /dev/full")
    Path("folder").mkdir()
    Path("file").touch()
    result = Agent(tools=[touch], audit=path).call("touch")
    assert result.status == "error"
    assert "cannot be written" in result.error
    assert not Path("touched").exists()


def test_a_line_that_fails_after_the_tool_ran_is_owed_and_blocks_later_calls():
    def spoil():
        Path(AUDIT).unlink()
        Path(AUDIT).mkdir()
        return 7

    agent = Agent(tools=[spoil, touch], audit=AUDIT)
    result = agent.call("spoil")
    assert (result.status, result.value) == ("ok", 7)
    assert "not written yet" in result.warnings[0]
    assert agent.call("touch").status == "error"
    assert not Path("touched").exists()
    Path(AUDIT).rmdir()
    agent.call("touch")
    assert [line["status"] for line in lines()] == ["ok", "error", "ok"]


def test_no_tool_can_write_the_audit_file():
    Path("alias").symlink_to(AUDIT)
    agent = Agent(tools=[touch], audit=AUDIT, access=Access(write=[".", AUDIT]))
    for path in (AUDIT, "alias"):
        agent.call("touch", {"path": path})
    assert [line["status"] for line in lines()] == ["denied", "denied"]


@pytest.mark.parametrize("path", [True, "", 3])
def test_audit_must_be_a_path(path):
    with pytest.raises(NbagentError, match="audit must be the path"):
        Agent(audit=path)


def test_a_table_in_place_of_the_arguments_is_invalid_and_recorded(sales):
    assert Agent(audit="a.jsonl").call("sql", sales).status == "invalid"
    assert json.loads(Path("a.jsonl").read_text())["status"] == "invalid"
