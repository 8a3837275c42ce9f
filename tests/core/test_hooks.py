import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from support import RecordingModel, calculate, play, sql, write

from nbagent import (
    Agent,
    Deny,
    NbagentError,
    RateLimit,
    SideEffect,
    ToolCall,
    ToolContext,
    events,
    tool,
)

ONE = {"expression": "1"}
RAISING = [lambda subject: 1 / 0, lambda subject: sys.exit("stop")]


def touch():
    Path("touched").touch()
    return "the private value"


async def deny_later(call):
    return Deny("Not now.")


def test_before_hooks_see_a_filled_in_call_in_order():
    seen = []
    hooks = [lambda c, n=n: seen.append((n, c.tool.name, c.permission.verdict)) for n in (1, 2)]
    assert Agent(before=hooks).call("calculator", ONE).value == 1
    assert seen == [(1, "calculator", "allow"), (2, "calculator", "allow")]


@pytest.mark.parametrize("hook", [lambda call: Deny("Not now."), deny_later])
def test_a_before_hook_cancels_and_the_model_hears_why(hook):
    model, later = RecordingModel([ToolCall("touch"), "No."]), []
    result = Agent(model, tools=[touch], before=[hook, later.append]).run("go")
    assert result.calls[0].status == "cancelled"
    assert "Not now." in model.seen[1]
    assert (later, list(Path().iterdir())) == ([], [])


@pytest.mark.parametrize("hook", RAISING)
def test_a_before_hook_that_raises_cancels_the_call(hook):
    result = Agent(tools=[touch], before=[hook]).call("touch")
    assert result.status == "cancelled"
    assert "A before hook raised" in result.error
    assert not Path("touched").exists()


def test_after_hooks_replace_the_result_for_the_user_and_the_model():
    model = RecordingModel([ToolCall("touch"), "Done."])
    hooks = [lambda r: replace(r, value="hidden"), repr, lambda r: replace(r, value=r.value + "!")]
    assert Agent(model, tools=[touch], after=hooks).run("go").value == "hidden!"
    assert "hidden!" in model.seen[1]
    assert "private" not in model.seen[1]


def test_after_hooks_see_failures_too():
    seen = []
    agent = Agent(after=[lambda result: seen.append(result.status)])
    agent.call("calculator", {"expression": "1/0"})
    agent.call("nope")
    assert seen == ["error", "invalid"]


@pytest.mark.parametrize("hook", RAISING)
def test_an_after_hook_that_raises_withholds_the_value_but_not_that_it_ran(hook):
    model = RecordingModel([ToolCall("touch"), "Hm."])
    result = Agent(model, tools=[touch], after=[hook]).run("go")
    assert (result.calls[0].status, result.value) == ("cancelled", None)
    assert "It ended as ok" in result.warnings[0]
    assert "private" not in model.seen[1]
    assert "not done" not in model.seen[1]


def test_a_hook_must_be_a_function():
    with pytest.raises(NbagentError, match="before takes functions"):
        Agent(before=[3])


def test_a_rate_limit_holds_across_runs_and_agents():
    limit = RateLimit(2)
    first = play([calculate("1"), "1"], before=[limit])
    second = play([[calculate("2"), calculate("3")], "2"], before=[limit])
    assert [call.status for call in first.calls + second.calls] == ["ok", "ok", "cancelled"]
    assert "rate limit of 2 calls in all" in second.warnings[0]
    assert Agent(before=[RateLimit(0, per=1)]).call("calculator", ONE).status == "cancelled"


def test_a_rate_limit_slides_and_counts_only_what_it_let_through(monkeypatch):
    limit, passed = RateLimit(2, per=10), []
    for now in (0, 4, 9, 10, 13, 14):
        with monkeypatch.context() as patch:
            patch.setattr("time.monotonic", lambda now=now: now)
            passed += [now] if limit(ToolCall("x")) is None else []
    assert passed == [0, 4, 10, 14]


def test_a_rate_limit_holds_across_threads():
    agent = Agent(before=[RateLimit(7)])
    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(lambda _: agent.call("calculator", ONE).status, range(40)))
    assert statuses.count("ok") == 7


@pytest.mark.parametrize("args", [(-1,), (1.5,), ("2",), (1, 0), (1, "minute")])
def test_a_senseless_rate_limit_is_an_error(args):
    with pytest.raises(NbagentError, match="RateLimit"):
        RateLimit(*args)


def test_events_tell_the_run_in_order():
    heard = []
    play([calculate("1"), "One."], on_event=heard.append)
    assert " ".join(type(event).__name__ for event in heard) == (
        "RunStarted StepStarted CallStarted CallFinished StepStarted TextDelta RunFinished"
    )


def test_a_listener_cannot_change_or_stop_a_call():
    def meddle(event):
        if isinstance(event, events.CallStarted):
            event.call.args["expression"] = "2"
            raise ValueError("broken")

    with pytest.warns(RuntimeWarning, match="on_event raised"):
        result = Agent(on_event=meddle).call("calculator", ONE)
    assert (result.value, result.args) == (1, ONE)


def test_a_dry_run_runs_only_what_is_known_to_be_harmless(sales):
    @tool(side_effect=SideEffect.NONE)
    def indirect(context: ToolContext):
        return context.call("touch").status

    asked = []
    calls = [calculate("1"), ToolCall("touch"), write("sales", "a.csv"), ToolCall("indirect")]
    tools = ["analyst", touch, indirect]
    agent = Agent(RecordingModel([calls, "Shown."]), tools=tools, approve=asked.append)
    result = agent.run("go", {"sales": sales}, dry_run=True)
    assert [call.status for call in result.calls] == ["ok", *["cancelled"] * 3, "ok"]
    assert "it would create a.csv, 4 rows" in result.calls[2].error
    assert (asked, list(Path().iterdir())) == ([], [])


def test_a_dry_run_queues_nothing():
    agent = Agent(RecordingModel([ToolCall("touch"), "."]), tools=[tool(touch, approval="defer")])
    assert agent.run("go", dry_run=True).calls[0].status == "cancelled"
    assert not agent.pending


def doubt(context: ToolContext, then_touch: bool = False):
    context.warn("Two rows are missing.")
    return context.call("touch").status if then_touch else 1


@pytest.mark.parametrize(
    "script",
    [
        [ToolCall("doubt"), ToolCall("touch")],
        [[ToolCall("doubt"), ToolCall("touch")]],
        [ToolCall("doubt", {"then_touch": True})],
        [[sql("SELECT nope"), ToolCall("touch")]],
    ],
)
def test_strict_mode_fails_before_any_later_write(script):
    def run(**options):
        Agent(RecordingModel([*script, "Done."]), tools=["sql", doubt, touch]).run("go", **options)

    with pytest.raises(NbagentError, match="Strict mode stopped at a warning"):
        run(strict=True)
    assert not Path("touched").exists()
    run()
    assert Path("touched").exists()


def test_strict_mode_lets_a_clean_run_write():
    agent = Agent(RecordingModel([ToolCall("touch"), "Done."]), tools=[touch])
    assert agent.run("go", strict=True).calls[0].status == "ok"
