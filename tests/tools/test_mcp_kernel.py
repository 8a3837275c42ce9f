"""An MCP server inside a real kernel."""

import json
import os
import signal
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel
from mcp_servers.starting import UNRULY, all_end, running
from support import wait_for

SETUP = """
%load_ext nbagent
%config AgentMagics.replay = "off"
from nbagent import ToolCall
from nbagent.testing import ScriptedModel
from nbagent.tools.mcp import MCPServer
"""
CONNECT = f"server = MCPServer({UNRULY!r})"


def calling(name):
    return (
        f"model = ScriptedModel([ToolCall({name!r}), 'Done.'])\n"
        f"%agent --model model --tools +server --approve {name} -o got go"
    )


@pytest.fixture
def kernel():
    manager, client = start_new_kernel()
    yield manager, client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_a_server_lives_and_dies_with_its_notebook(kernel):
    manager, client = kernel
    outputs = []

    def run(code):
        reply = client.execute_interactive(code, timeout=120, output_hook=outputs.append)
        assert reply["content"]["status"] == "ok", reply["content"]

    def spawned():
        run(calling("spawn"))
        run("import json, pathlib; pathlib.Path('got').write_text(json.dumps(got))")
        return json.loads(Path("got").read_text())["pids"]

    run(SETUP + CONNECT)
    run(calling("chatter"))
    run("assert got == {'heard': True}")
    assert not [m for m in outputs if m["content"].get("name") == "stderr"]

    first = spawned()
    run(CONNECT)
    second = spawned()
    assert all_end(first)

    client.execute(calling("hang"))
    wait_for(Path("hanging").exists)
    manager.interrupt_kernel()
    assert client.get_shell_msg(timeout=60)["content"]["status"] == "error"
    assert all(map(running, second))

    os.kill(manager.provisioner.pid, signal.SIGKILL)
    assert all_end(second)
