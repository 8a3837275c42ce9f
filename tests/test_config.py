"""agent.toml."""

import shutil
from pathlib import Path

import pytest
from support import ROOT, RecordingModel, sql

from nbagent import Agent, NbagentError


def from_text(text, **arguments):
    Path("team.toml").write_text(text)
    return Agent.from_toml("team.toml", **arguments)


def test_the_version_1_sample_opens_whole():
    seen, model = [], RecordingModel([sql(f"SELECT {n}") for n in range(4)])
    path = shutil.copy(ROOT / "tests/samples/agent-v1.toml", ".")
    agent = Agent.from_toml(path, model=model, before=[seen.append])
    assert (agent.name, agent.description) == ("finance", "Answers questions about the ledger.")
    assert {"sql", "file_read", "dedent"} <= {tool.name for tool in agent.tools}
    assert "policy forbids" in agent.call("file_delete", {"path": "out/a"}).error
    for path in ("a.txt", "out/key.pem"):
        assert agent.call("file_write", {"path": path, "content": ""}).status == "denied"

    result = agent.run("go")
    assert [call.status for call in result.calls] == ["ok", "ok", "cancelled"]
    assert (result.stop_reason, len(seen)) == ("max_steps", 3)
    request = model.requests[0]
    assert (request.instructions, request.max_tokens) == ("Revenue means net of returns.", 200)
    assert len(Path("logs/audit.jsonl").read_text().splitlines()) == 6


def test_a_file_saved_on_windows_reads_the_same():
    Path("team.toml").write_bytes(
        'name = "Zoë"\r\n[policy]\r\nmax_risk = "LOW"'.encode("utf-8-sig")
    )
    assert Agent.from_toml("team.toml").name == "Zoë"


def test_no_tool_can_change_the_agents_own_file():
    agent = from_text('tools = ["file_*"]\n[access]\ndelete = true', approve=lambda call: True)
    assert agent.call("file_write", {"path": "team.toml", "content": ""}).status == "denied"
    assert agent.call("file_delete", {"path": "team.toml"}).status == "denied"
    assert agent.call("file_write", {"path": "other.toml", "content": ""}).status == "ok"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('modle = "x"', "Unknown key modle. Did you mean model?"),
        ("[policy]\ndenny = []", "Unknown key policy.denny. Did you mean deny?"),
        ("[access]\nroots = []", "access.roots"),
        ("[limits]\nsteps = 1", "limits.steps"),
        ('[policy]\ntools = ["sql"]', "Move it above"),
        ('[[mcp]]\nurl = "http://localhost"\ntoken = "x"', "mcp.token"),
        ('[mcp]\nurl = "http://localhost"', "[[mcp]]"),
        ('[[mcp]]\ncommand = "python server.py"', 'command = ["python"'),
        ('[[mcp]]\nurl = "${NBAGENT_UNSET}"', "NBAGENT_UNSET is not set"),
        ("version = 2", "version 2"),
        ('version = "1"', "version must be a whole number"),
        ('tools = "sql"', "tools must be a list"),
        ('tools = ["sqll"]', "Did you mean sql?"),
        ('tools = ["nowhere:f"]', "nowhere:f cannot be imported"),
        ('[policy]\nmax_risk = "huge"', "not a risk"),
        ("[policy]\ndeny = 3", "deny"),
        ('[access]\ndelete = "false"', "delete"),
        ("[limits]\nmax_steps = 0", "max_steps"),
        ("[limits]\nper_seconds = 5", "needs limits.max_calls"),
        ("name = \nx = 1", "line 1"),
    ],
)
def test_a_mistake_is_named_with_its_file(text, cause):
    with pytest.raises(NbagentError, match=r"^team\.toml: ") as failure:
        from_text(text)
    assert cause in str(failure.value)
