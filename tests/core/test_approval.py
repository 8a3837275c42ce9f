import dataclasses
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import RecordingModel, calculate, write

from nbagent import Agent, Deny, NbagentError, Policy, Secret, ToolCall, WritePath, tool


@pytest.fixture
def sent():
    return []


@pytest.fixture
def send(sent):
    @tool(approval="ask")
    def send(to: str, copies: int = 1):
        sent.append((to, copies))

    return send


async def agree(call):
    return True


async def refuse(call):
    return False


@pytest.mark.parametrize("approve", [lambda call: True, lambda call: call, agree])
def test_true_or_the_call_itself_approves(send, sent, approve):
    assert Agent(tools=[send], approve=approve).call("send", {"to": "a"}).status == "ok"
    assert sent == [("a", 1)]


@pytest.mark.parametrize(
    "approve",
    [
        None,
        refuse,
        lambda call: 1 / 0,
        lambda call: sys.exit(),
        lambda call: call.args,
        lambda call: ToolCall("another", call.args),
        lambda call: ToolCall(call.name, "a"),
        *(lambda call, a=a: a for a in (False, None, 1, "True", [True], Deny(), Deny)),
    ],
)
def test_every_other_answer_denies(send, sent, approve):
    assert Agent(tools=[send], approve=approve).call("send", {"to": "a"}).status == "denied"
    assert not sent


def test_the_reason_of_a_denial_reaches_the_model(send):
    model = RecordingModel([ToolCall("send", {"to": "a"}), "No."])
    Agent(model, tools=[send], approve=lambda call: Deny("Not on a Friday.")).run("go")
    assert "Not on a Friday." in model.seen[1]


def test_nobody_is_asked_about_an_invalid_or_forbidden_call(send):
    asked = []
    assert Agent(tools=[send], approve=asked.append).call("send", {}).status == "invalid"
    forbidding = Agent(tools=[send], approve=asked.append, policy=Policy(deny=["send"]))
    assert forbidding.call("send", {"to": "a"}).status == "denied"
    assert not asked


def test_edited_arguments_are_validated_and_seen_by_hooks_and_the_model(send, sent):
    edits, seen = iter([{"to": "b", "copies": "many"}, {"to": "b", "copies": 2}]), []
    model = RecordingModel([ToolCall("send", {"to": "a"}), ToolCall("send", {"to": "c"}), "Sent."])
    result = Agent(
        model,
        tools=[send],
        approve=lambda call: ToolCall(call.name, next(edits)),
        before=[lambda call: seen.append(call.args)],
    ).run("go")
    assert [call.status for call in result.calls] == ["invalid", "ok"]
    assert (sent, seen) == ([("b", 2)], [{"to": "b", "copies": 2}])
    assert "'copies': 2" in model.seen[-1]


def test_true_approves_the_call_as_it_was_shown(send, sent):
    agent = Agent(tools=[send], approve=lambda call: call.args.update(to="b") or True)
    assert agent.call("send", {"to": "a"}).args == {"to": "a"}
    assert sent == [("a", 1)]


@dataclasses.dataclass
class Login:
    host: str
    password: Secret


def test_an_edit_keeps_the_secrets_that_it_left_masked():
    @tool(approval="ask")
    def connect(logins: list[Login], token: Secret):
        return logins == [Login("b", "pw-of-login")] and token == "pw-of-token"

    def edit(call):
        assert "pw-of" not in repr(call.args)
        call.args["logins"][0]["host"] = "b"
        return call

    args = {"logins": [{"host": "a", "password": "pw-of-login"}], "token": "pw-of-token"}
    assert Agent(tools=[connect], approve=edit).call("connect", args).value is True


def test_an_edit_that_reorders_a_list_does_not_swap_its_secrets():
    @tool(approval="ask")
    def connect(logins: list[Login]):
        return [login.password == f"pw-of-{login.host}" for login in logins]

    agent = Agent(tools=[connect], approve=lambda call: call.args["logins"].reverse() or call)
    logins = [{"host": host, "password": f"pw-of-{host}"} for host in "ab"]
    assert agent.call("connect", {"logins": logins}).value == [True, True]


def deferring(*script, **options):
    return Agent(RecordingModel(script), policy=Policy(defer=["write_table"]), **options)


def test_a_deferred_call_waits_while_the_agent_goes_on(sales):
    agent = deferring(write("sales", "out.csv"), calculate("1+1"), "2")
    result = agent.run("go", {"sales": sales})
    assert [call.status for call in result.calls] == ["pending", "ok"]
    assert "write_table has not run" in result.warnings[0]
    assert "Not done yet" in agent._model.seen[1]
    assert not Path("out.csv").exists()

    sales.loc[0, "units"] = 99
    [waiting] = agent.pending
    assert waiting.run().status == "ok"
    assert pd.read_csv("out.csv")["units"].tolist() == [1, 2, 3, 4]
    assert not agent.pending
    with pytest.raises(NbagentError, match="no longer pending"):
        waiting.run()


def test_a_dropped_call_never_runs(send, sent):
    agent = Agent(tools=[tool(send, approval="defer")])
    assert agent.call("send", {"to": "a"}).status == "pending"
    assert agent.pending[0].drop().status == "denied"
    assert (agent.pending, sent) == ([], [])


def test_the_same_call_is_queued_once(send):
    agent = Agent(tools=[tool(send, approval="defer")])
    for to in "aba":
        agent.call("send", {"to": to})
    assert [waiting.call.args["to"] for waiting in agent.pending] == ["b", "a"]


def test_a_pending_call_does_not_replace_a_file_that_appeared_since(sales):
    agent = deferring()
    agent.call("write_table", {"frame": "sales", "path": "out.csv"}, {"sales": sales})
    Path("out.csv").write_text("mine")
    assert agent.pending[0].run().status == "denied"
    assert Path("out.csv").read_text() == "mine"


def test_a_pending_call_meets_access_and_hooks_again(tmp_path):
    @tool(approval="defer")
    def touch(path: WritePath):
        path.touch()

    agent = Agent(tools=[touch], before=[lambda call: Deny("Frozen.")])
    for path in ("moved/a", "b"):
        assert agent.call("touch", {"path": path}).status == "pending"
    Path("moved").symlink_to(tmp_path)
    assert [waiting.run().status for waiting in agent.pending] == ["denied", "cancelled"]
    assert not (tmp_path / "a").exists()


@pytest.mark.parametrize("args", [{"table": "t"}, {"column": "n"}])
def test_calls_that_read_alike_on_other_rows_are_all_queued(args):
    @tool(approval="defer")
    def total(table: pd.DataFrame | None = None, column: pd.Series | None = None):
        return (table["n"] if column is None else column).sum()

    agent = Agent(tools=[total])
    for n in (1, 2, 3, 2):
        agent.call("total", args, {"t": pd.DataFrame({"n": [n]})})
    assert [waiting.run().value for waiting in agent.pending] == [1, 3, 2]
