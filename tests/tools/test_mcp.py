"""The tools of real MCP servers: their names, arguments and results."""

import datetime
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from mcp_servers.starting import OSLO, SHOP, UNRULY, trusting
from support import ROOT, RecordingModel

from nbagent import Agent, NbagentError, Policy, Risk, SideEffect, ToolCall, tool
from nbagent.models.wire.schemas import arguments_rule
from nbagent.tools.mcp import MCPServer


@pytest.fixture(scope="module")
def shop():
    with MCPServer(SHOP, cwd=ROOT) as server:
        yield server


@pytest.fixture(scope="module")
def unruly():
    with MCPServer(UNRULY, cwd=ROOT) as server:
        yield server


def offering(schemas):
    more = [{"name": n, "inputSchema": {"type": "object", **s}} for n, s in schemas.items()]
    return MCPServer(UNRULY, env={"MORE_TOOLS": json.dumps(more)})


def test_mcp_is_imported_only_to_connect():
    code = "from nbagent.tools.mcp import *; import sys; MCPServer(['x']); print(*sys.modules)"
    assert "mcp" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_a_tool_asks_whatever_its_server_says_of_it(shop):
    stock = shop.tools[0]
    assert (stock.name, stock.category, stock.approval) == (OSLO[0], "mcp", "ask")
    assert (stock.risk, stock.side_effect) == (Risk.HIGH, SideEffect.UNKNOWN)
    assert tool(stock, name="level").approval == "ask"
    assert Agent(tools=[shop]).call(*OSLO).status == "denied"
    assert trusting(shop, policy=Policy(max_risk=Risk.MEDIUM)).call(*OSLO).status == "denied"
    assert Agent(tools=[shop], policy=Policy(allow=["category:mcp"])).call(*OSLO).value == 4183


def test_a_tool_can_be_bound_or_called_directly(shop):
    in_rome = shop.tools[0].bind(warehouse="Rome")
    assert trusting(in_rome).call(OSLO[0], {"sku": "A-17"}).value == 12
    assert in_rome(sku="A-17") == 12


def test_values(shop):
    agent = trusting(shop)
    merged = agent.call("merge", {"lines": [{"sku": "é", "units": 2}, {"sku": "é"}], "note": None})
    assert merged.value == {"sku": "é", "units": 3}
    assert agent.call("tally").value == {"result": 3}
    text, image = agent.call("label").value
    assert (text, image.data, image.mime_type) == ("A-17", b"\x89PNG" * 500, "image/png")


def test_the_model_is_spared_images_and_huge_results(shop):
    model = RecordingModel([ToolCall("label"), ToolCall("filler", {"size": 3_000_000}), "Done."])
    assert trusting(shop, model=model).run("go").value == "x" * 3_000_000
    assert "<image/png, 2,000 bytes>" in model.seen[-1]
    assert len(model.seen[-1]) < 5000


@pytest.mark.parametrize(
    ("content", "value"),
    [
        ([], None),
        ([{"type": "text", "text": "007"}], "007"),
        ([{"type": "resource", "resource": {"uri": "note:1", "text": "hi"}}], "hi"),
        ([{"type": "resource_link", "uri": "note:1", "name": "n"}] * 2, ["note:1"] * 2),
    ],
)
def test_kinds_of_content(unruly, content, value):
    result = trusting(unruly).call("reply", {"result": {"content": content}})
    assert (result.status, result.value) == ("ok", value)


def test_errors(shop):
    missing = trusting(shop).call(OSLO[0], {"sku": "Z", "warehouse": "Oslo"})
    assert (missing.status, missing.value) == ("error", None)
    assert "There is no product Z." in missing.error
    with offering({"withdrawn": {}}) as server:
        agent = trusting(server)
        assert "Not offered" in agent.call("withdrawn").error
        assert "may have been done" in agent.call("reply", {"result": {"content": 5}}).error


def test_arguments_are_checked_before_they_are_sent(shop, unruly):
    agent = trusting(shop, unruly)
    assert "lines.0: 'sku' is a required" in agent.call("merge", {"lines": [{}]}).error
    assert agent.call(OSLO[0], {"sku": "A-17", "warehouse": "Bern"}).status == "invalid"
    for unwritable in (float("nan"), object(), "\ud800"):
        assert agent.call("echo", {"x": unwritable}).status == "invalid"
    sent = {"day": datetime.date(2024, 2, 29), "n": np.int64(3), "context": None}
    assert agent.call("echo", sent).value == {"day": "2024-02-29", "n": 3, "context": None}


def test_a_remote_reference_is_not_fetched(monkeypatch):
    monkeypatch.setattr("urllib.request.urlopen", lambda *a, **k: pytest.fail("fetched"))
    with offering({"far": {"properties": {"a": {"$ref": "http://schemas.invalid/a"}}}}) as server:
        result = trusting(server).call("far", {"a": 1})
    assert result.status == "invalid"
    assert "refers to http://schemas.invalid/a" in result.error


def test_a_faulty_tool_does_not_cost_the_others():
    letters = {"properties": {"a": {"type": "string", "pattern": r"^\p{L}+$"}}}
    with offering({"bad": {"properties": {"a": {"type": "int"}}}, "a/b c": letters}) as server:
        with pytest.warns(RuntimeWarning, match="The schema of bad is invalid"):
            agent = trusting(server)
        assert agent.call("a_b_c", {"a": "é"}).value == {"a": "é"}
        assert agent.call("a_b_c", {"a": 1}).status == "invalid"


def test_the_grammar_holds_the_model_to_a_servers_schemas(shop):
    loosest = arguments_rule({}, ())
    assert all(arguments_rule(t.parameters, ["day"]) != loosest for t in shop)


def test_every_page_is_listed(unruly):
    assert [t.name for t in unruly][::7] == ["echo", "flood"]


@pytest.mark.parametrize(("mode", "pages"), [("circular", "2"), ("endless", "1,000")])
def test_paging_that_never_ends(mode, pages):
    with pytest.raises(NbagentError, match=f"had not ended after {pages} pages"):
        Agent(tools=[MCPServer([*UNRULY, mode])])


def test_a_clash_names_both_servers_and_a_prefix_ends_it(unruly):
    assert len(Agent(tools=[unruly, unruly]).tools) == len(unruly.tools)
    with (
        MCPServer([*UNRULY, "paged"]) as twin,
        pytest.raises(NbagentError, match=r"echo, from .*unruly.py` and .*paged`.*prefix="),
    ):
        Agent(tools=[unruly, twin])
    with MCPServer(UNRULY, prefix="b") as twin:
        assert trusting(unruly, twin).call("b_echo", {"n": 1}).value == {"n": 1}


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("python server.py", {}, "a list of texts"),
        ([], {}, "a list of texts"),
        (["serve", 8], {}, "a list of texts"),
        ("http://:x", {}, "host and port"),
        (["serve"], {"headers": {"a": "b"}}, "takes env"),
        (["serve"], {"env": {"KEY": None}}, "'KEY' .* not NoneType"),
        (["serve"], {"cwd": "absent"}, "absent is not one"),
        (["serve"], {"prefix": "a b"}, "prefix"),
        (["serve"], {"timeout": 0}, "timeout"),
        ("http://a.invalid", {"env": {"a": "b"}}, "takes headers"),
        ("http://a.invalid", {"headers": {"X-Key": "a\r\nHost: b"}}, "X-Key cannot be sent"),
    ],
)
def test_bad_settings(target, options, message):
    with pytest.raises(NbagentError, match=message):
        MCPServer(target, **options)


def test_the_example_in_the_docs(capsys):
    page = (ROOT / "docs/mcp.md").read_text()
    server, client = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    Path("stock_server.py").write_text(server)
    exec(client, {})
    assert capsys.readouterr().out == "4183\n"


@pytest.mark.model3b
@pytest.mark.timeout(1800)
def test_the_real_model_calls_a_servers_tool(shop):
    agent = trusting(*shop.tools[:2], model="smollm3:3b")
    result = agent.run("How many units of A-17 do we have in Oslo?")
    assert [(call.name, call.args) for call in result.calls] == [OSLO]
    assert result.value == 4183
    assert "4183" in result.text.replace(",", "")
