"""Time limits, cancelling, progress and tools that call tools."""

import asyncio
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from support import after, interrupt

from nbagent import Agent, NbagentError, Policy, RateLimit, ToolCall, ToolContext, events, tool
from nbagent.testing import ScriptedModel


def sleeps():
    try:
        time.sleep(30)
        Path("late").touch()
    finally:
        Path("tidied").touch()


def retries():
    while True:
        try:
            sleeps()
        except Exception:
            continue


async def awaits():
    try:
        await asyncio.sleep(30)
        Path("late").touch()
    finally:
        Path("tidied").touch()


def checks(context: ToolContext):
    try:
        while True:
            context.check()
            time.sleep(0.005)
    finally:
        Path("tidied").touch()


def call(function, **options):
    return Agent(tools=[tool(function, name="work", **options)]).call("work")


def in_a_thread(function, *args, **options):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *args, **options).result()


def files():
    return [path.name for path in Path().iterdir()]


@pytest.mark.parametrize("function", [sleeps, retries, awaits, checks])
def test_a_tool_is_stopped_at_its_time_limit(function):
    assert call(function, timeout=0.2).status == "timeout"
    assert files() == ["tidied"]


@pytest.mark.parametrize("function", [awaits, checks])
def test_off_the_main_thread_a_tool_that_awaits_or_checks_is_stopped(function):
    assert in_a_thread(call, function, timeout=0.2).status == "timeout"
    assert files() == ["tidied"]


def test_a_tool_that_could_not_be_stopped_gives_its_value_with_a_warning():
    result = in_a_thread(call, lambda: time.sleep(0.1) or 7, timeout=0.01)
    assert (result.status, result.value) == ("ok", 7)
    assert "ran past its time limit" in result.warnings[0]


def test_somebody_elses_alarm_is_put_back():
    handler = signal.getsignal(signal.SIGALRM)
    earlier = signal.setitimer(signal.ITIMER_REAL, 500)
    try:
        call(sleeps, timeout=0.01)
        assert signal.getitimer(signal.ITIMER_REAL)[0] > 400
        assert signal.getsignal(signal.SIGALRM) is handler
    finally:
        signal.setitimer(signal.ITIMER_REAL, *earlier)


@pytest.mark.parametrize("timeout", [0, -1, "5", float("nan")])
def test_a_senseless_time_limit_is_an_error(timeout):
    with pytest.raises(NbagentError, match="timeout of sleeps"):
        tool(sleeps, timeout=timeout)


@pytest.mark.parametrize("function", [awaits, checks])
def test_cancel_stops_a_tool_and_the_run(function):
    agent = Agent(ScriptedModel([ToolCall(function.__name__), "Done."]), tools=[function])
    with after(0.3, agent.cancel):
        result = agent.run("go")
    assert (result.stop_reason, result.calls[0].status) == ("cancelled", "cancelled")
    assert files() == ["tidied"]


def test_an_interrupt_stops_a_coroutine():
    with after(0.3, interrupt), pytest.raises(KeyboardInterrupt):
        call(awaits)
    assert files() == ["tidied"]


def test_a_coroutine_runs_while_the_callers_loop_is_blocked():
    async def answer():
        await asyncio.sleep(0)
        return 42

    async def cell():
        return call(answer).value

    assert asyncio.run(cell()) == 42


def test_a_coroutine_that_waits_on_another_agents_coroutine_fails_and_does_not_hang():
    async def inner():
        return 1

    async def outer():
        return call(inner, timeout=5).error

    assert "await context.call" in call(outer).value


def test_progress_is_an_event_and_the_context_is_hidden():
    def count(context: ToolContext):
        context.progress("Counting")
        context.progress("Counting", 1.5)

    heard = []
    agent = Agent(tools=[count], on_event=heard.append)
    agent.call("count")
    assert heard[1:3] == [events.Progress("Counting"), events.Progress("Counting", 1.0)]
    assert agent.tools[0].parameters["properties"] == {}
    assert agent.call("count", {"context": 1}).status == "invalid"


def relay(name: str, context: ToolContext):
    return context.call(name)


async def relay_later(name: str, context: ToolContext):
    return await context.call(name)


@pytest.mark.parametrize("outer", [relay, relay_later])
@pytest.mark.parametrize(
    ("rules", "status"),
    [
        (dict, "ok"),
        (lambda: {"policy": Policy(deny=["inner"])}, "denied"),
        (lambda: {"policy": Policy(ask=["inner"])}, "denied"),
        (lambda: {"before": [RateLimit(1)]}, "cancelled"),
    ],
)
def test_a_nested_call_passes_every_check(outer, rules, status):
    async def inner():
        Path("ran").touch()

    agent = Agent(tools=[outer, inner], **rules())
    assert agent.call(outer.__name__, {"name": "inner"}).value.status == status
    assert Path("ran").exists() == (status == "ok")


def test_a_nested_call_reaches_only_the_agents_tools():
    assert Agent(tools=[relay]).call("relay", {"name": "sql"}).value.error.startswith("There is no")


@pytest.mark.parametrize("outer", [relay, relay_later])
def test_a_nested_approval_is_asked_on_the_callers_thread_and_off_the_clock(outer):
    def approve(call):
        time.sleep(0.6)
        return threading.current_thread() is threading.main_thread()

    tools = [tool(outer, name="outer", timeout=0.5), tool(lambda: 1, name="inner", approval="ask")]
    result = Agent(tools=tools, approve=approve).call("outer", {"name": "inner"})
    assert (result.value.status, result.warnings) == ("ok", [])


def test_a_nested_call_has_no_more_time_than_its_caller():
    agent = Agent(tools=[tool(relay, timeout=0.2), sleeps])
    assert agent.call("relay", {"name": "sleeps"}).status == "timeout"
    assert files() == ["tidied"]


def test_a_nested_call_can_be_given_frames_and_is_not_the_runs_value(sales):
    def first_two(frame: pd.DataFrame, context: ToolContext) -> None:
        found = context.call("sql", {"query": "SELECT sum(units) FROM few"}, {"few": frame[:2]})
        assert found.value.iloc[0, 0] == 3

    model = ScriptedModel([ToolCall("first_two", {"frame": "sales"}), "Done."])
    result = Agent(model, tools=[first_two, "sql"]).run("go", {"sales": sales})
    assert ([call.status for call in result.calls], result.value) == (["ok", "ok"], None)


def test_a_tool_that_calls_itself_is_stopped():
    def again(context: ToolContext):
        inner = context.call("again")
        return inner.error or inner.value

    assert "only 8 deep" in Agent(tools=[again]).call("again").value


def test_a_coroutine_that_blocks_is_reported_and_holds_up_no_other():
    release = threading.Event()

    @tool(timeout=0.1)
    async def blocks():
        release.wait(60)

    @tool(timeout=20)
    async def one():
        return 1

    agent = Agent(tools=[blocks, one])
    assert "may still take effect" in agent.call("blocks").error
    assert agent.call("one").value == 1
    release.set()
