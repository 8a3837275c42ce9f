"""Real MCP servers that die, hang or leak, and what becomes of their processes."""

import gc
import os
import signal
import sys
import threading
from pathlib import Path

import pytest
from mcp_servers.starting import OSLO, SHOP, UNRULY, all_end, running, shop_on_loopback, trusting
from support import interrupt, wait_for

from nbagent import Agent, NbagentError, Secret, tool
from nbagent.core.secret import masked
from nbagent.events import Progress
from nbagent.tools.mcp import MCPServer, transports

TOKEN = "tk-93f1c07be2"
HEADERS = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture
def unruly():
    with MCPServer(UNRULY, env={"API_TOKEN": TOKEN, "REGION": "north"}) as server:
        yield server


def hurried(server, name):
    return trusting(*(tool(t, timeout=1) if t.name == name else t for t in server))


def once_it_hangs(action):
    threading.Thread(target=lambda: wait_for(Path("hanging").exists) and action()).start()


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["./absent"], "cannot run ./absent: No such file"),
        ([sys.executable, "-c", "import absent"], r"No module named 'absent' \[exit code 1\]"),
        ([sys.executable, "-c", "print('usage: serve PORT'.upper())"], "USAGE: SERVE PORT"),
    ],
)
def test_a_server_that_does_not_start(argv, message):
    with pytest.raises(NbagentError, match=message):
        Agent(tools=[MCPServer(argv)])


def test_a_server_that_never_answers_is_ended():
    code = "import os, time; open('pid', 'w').write(str(os.getpid())); time.sleep(600)"
    with pytest.raises(NbagentError, match="No answer in 1 s"):
        Agent(tools=[MCPServer([sys.executable, "-c", code], timeout=1)])
    assert all_end([int(Path("pid").read_text())])


def test_a_call_that_kills_its_server_runs_once(unruly):
    agent = trusting(unruly, audit="audit.jsonl")
    pids = agent.call("spawn").value["pids"]
    died, later = agent.call("die"), agent.call("echo", {"n": 1})
    assert died.status == "error"
    assert "may or may not have been done" in died.error
    assert "lost the database, with *** [exit code 1]" in died.error
    assert later.value == {"n": 1}
    assert "connected again" in later.warnings[0]
    assert agent.call("echo").warnings == []
    assert Path("runs").read_text() == "ran\n"
    assert TOKEN not in Path("audit.jsonl").read_text()
    assert all_end(pids)


def test_a_server_that_died_while_idle_costs_no_call(unruly, monkeypatch):
    agent = trusting(unruly)
    before = agent.call("surroundings").value
    os.kill(before["pid"], signal.SIGKILL)
    monkeypatch.chdir("..")
    assert agent.call("surroundings").value["cwd"] == before["cwd"]


def test_a_stuck_server_times_out_and_is_replaced(unruly):
    agent = hurried(unruly, "hang")
    pids = agent.call("spawn").value["pids"]
    stuck = agent.call("hang")
    assert stuck.status == "timeout"
    assert "may still do" in stuck.error
    assert agent.call("echo", {"n": 1}).value == {"n": 1}
    assert all_end(pids)


def test_a_slow_call_is_cancelled_and_its_server_kept():
    events = []
    with MCPServer(SHOP) as server:

        def cancel_at_progress(event):
            if isinstance(event, Progress):
                events.append(event)
                agent.cancel()

        agent = trusting(server, on_event=cancel_at_progress)
        pid = agent.call("pid").value
        assert agent.call("wait").status == "cancelled"
        assert wait_for(Path("cancelled").exists)
        assert agent.call("pid").value == pid
    assert events == [Progress("counting", 0.25)]


def test_an_interrupt_ends_the_wait(unruly):
    agent = trusting(unruly)
    once_it_hangs(interrupt)
    with pytest.raises(KeyboardInterrupt):
        agent.call("hang")


def test_closing_ends_a_call_and_every_process(unruly):
    agent = trusting(unruly)
    pids = agent.call("spawn").value["pids"]
    once_it_hangs(unruly.close)
    assert agent.call("hang").status == "error"
    assert all_end(pids)
    assert "is closed" in agent.call("echo").error
    with pytest.raises(NbagentError, match="is closed"):
        Agent(tools=[unruly])


def test_a_server_lasts_as_long_as_its_tools():
    agent = trusting(MCPServer(UNRULY))
    pids = agent.call("spawn").value["pids"]
    gc.collect()
    assert agent.call("surroundings").value["pid"] == pids[0]
    assert running(pids[1])
    del agent
    assert wait_for(lambda: gc.collect() >= 0 and not any(map(running, pids)), 20)


def test_stray_output_is_harmless_and_endless_output_is_refused(unruly):
    agent = trusting(unruly)
    assert agent.call("chatter").value == {"heard": True}
    assert "a message of over 64 MB" in agent.call("flood").error


def test_the_environment_is_clean(unruly, monkeypatch):
    monkeypatch.setenv("PAYROLL_PASSWORD", "private")
    seen = trusting(unruly).call("surroundings").value["env"]
    assert (seen["API_TOKEN"], seen["REGION"]) == (TOKEN, "north")
    assert "PAYROLL_PASSWORD" not in seen


@pytest.mark.parametrize(
    ("target", "options"),
    [
        (["serve", "--api-key", "{}"], {}),
        (["serve", "--token={}"], {}),
        (["serve", "--header", "Authorization: Bearer {}"], {}),
        (["serve", "postgresql://ann:{}@db/sales"], {}),
        (["serve"], {"env": ("PGPASSWORD", "{}")}),
        (["serve"], {"env": ("DATABASE_URL", "mysql://ann:{}@db")}),
        ("https://ann:{}@a.invalid/mcp", {}),
        ("https://a.invalid/mcp?apiKey={}", {}),
        ("https://a.invalid", {"headers": ("authorization", "Bearer {}")}),
        ("https://a.invalid", {"headers": ("X-API-Key", "{}")}),
    ],
)
def test_credentials_are_masked(target, options):
    key = os.urandom(8).hex()
    server = MCPServer(
        target.format(key) if isinstance(target, str) else [part.format(key) for part in target],
        **{option: {name: value.format(key)} for option, (name, value) in options.items()},
    )
    assert key not in repr(server)
    assert masked(f"bad key {key}") == "bad key ***"


def test_other_settings_are_not_masked():
    env = {"REGION": "north", "MAX_TOKENS": "4000", "USE_AUTH": "1", "ODD": Secret("zq81")}
    server = MCPServer(["serve", "--port", "8000"], env=env)
    assert masked("north 4000 1 8000 zq81") == "north 4000 1 8000 ***"
    assert repr(server) == "<MCP server `serve --port 8000`>"


@pytest.mark.parametrize("reply", ["stream", "json"])
def test_http(reply, monkeypatch):
    monkeypatch.setattr(transports, "MOST_BYTES", 3_000_000)
    with shop_on_loopback(TOKEN, reply=reply) as port:
        url = f"http://127.0.0.1:{port}/mcp"
        with pytest.raises(NbagentError, match="HTTP 401 Unauthorized"):
            Agent(tools=[MCPServer(url, headers={"Authorization": "Bearer expired-key"})])
        with MCPServer(url, headers=HEADERS) as server:
            agent = hurried(server, "wait")
            assert agent.call("wait").status == "timeout"
            assert agent.call(*OSLO).value == 4183
            assert len(agent.call("filler", {"size": 2_000_000}).value) == 2_000_000
            assert agent.call("filler", {"size": 4_000_000}).status == "error"


def test_an_http_server_that_goes_and_comes_back():
    with shop_on_loopback(TOKEN) as port:
        server = MCPServer(f"http://127.0.0.1:{port}/mcp", headers=HEADERS)
        pid = trusting(server).call("pid").value
        killing = trusting(
            server, on_event=lambda e: isinstance(e, Progress) and os.kill(pid, signal.SIGKILL)
        )
        assert "stopped during the call" in killing.call("wait").error
    with server:
        assert "Cannot connect to the MCP server at http://" in killing.call(*OSLO).error
        with shop_on_loopback(TOKEN, port):
            assert killing.call(*OSLO).value == 4183
