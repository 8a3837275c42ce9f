import dataclasses
import functools
import json
import uuid
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote_plus

import pandas as pd
import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import RecordingModel, sql

from nbagent import Agent, NbagentError, Secret, Tool, ToolCall, ToolContext, tool

MIDDLE = "zq81"
TAIL = "w7" * 150  # long enough to be cut by whatever shortens text


@pytest.fixture
def key():
    """Each test has its own, or a Secret left over from another would do the masking."""
    return f'k/"{MIDDLE}é  {uuid.uuid4().hex}{TAIL}'


def run_unseen(script, tools, prompt="go", params=None, **options):
    """Runs it, and checks that nothing that is sent, shown or stored has the key."""
    model, heard = RecordingModel([*script, "Done."]), []
    agent = Agent(
        model,
        tools=tools,
        audit="audit.jsonl",
        on_event=heard.append,
        approve=lambda call: heard.append((call, call.effect, call.detail)) or True,
        before=[heard.append],
        **options,
    )
    result = agent.run(prompt, params=params)
    places = {
        "model": model.requests,
        "events and hooks": heard,
        "audit": Path("audit.jsonl").read_text(),
        "calls": [(call, call.args, call.error, call.warnings) for call in result.calls],
        "result": (result, result.text, result.warnings),
        "agent": (agent.tools, agent.pending),
    }
    assert [place for place, held in places.items() if MIDDLE in repr(held)] == []
    return result


def careless(token: Secret, context: ToolContext, fail: bool = False):
    assert MIDDLE in token and token.endswith(TAIL)  # noqa: PT018
    context.progress(f"Using {token}")
    context.warn(f"{token} expires soon.")
    if fail:
        raise ConnectionError(f"https://example.com/?key={quote_plus(token)} {token.encode()}")
    return {"sent": f"Bearer {token}"}


def with_a_default(key):
    def use(context: ToolContext, fail: bool, token: Secret = key):
        return careless(token, context, fail)

    return use


def made_inside(key):
    def use(context: ToolContext, fail: bool):
        return careless(Secret(key), context, fail)

    return use


def as_text(token: str, context: ToolContext, fail: bool):
    return careless(token, context, fail)


def as_pydantics(token: pydantic.SecretStr, context: ToolContext, fail: bool):
    return careless(token.get_secret_value(), context, fail)


WAYS = {
    "argument": lambda key: (careless, {"token": key}),
    "text argument": lambda key: (as_text, {"token": Secret(key)}),
    "bound": lambda key: (tool(careless).bind(token=key), {}),
    "bound to text": lambda key: (tool(as_text).bind(token=Secret(key)), {}),
    "bound SecretStr": lambda key: (tool(as_pydantics).bind(token=pydantic.SecretStr(key)), {}),
    "partial": lambda key: (functools.partial(careless, token=key), {}),
    "default": lambda key: (with_a_default(key), {}),
    "made inside": lambda key: (made_inside(key), {}),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("fail", [False, True])
def test_a_secret_reaches_the_tool_and_nothing_else(way, fail, key):
    function, args = WAYS[way](key)
    made = tool(function, name="use", approval="ask")
    [call] = run_unseen([ToolCall("use", {**args, "fail": fail})], [made]).calls
    assert call.error.startswith("ConnectionError") if fail else call.status == "ok"


def test_a_secret_parameter_goes_by_reference_and_only_to_a_secret(key):
    args = {"token": {"$ref": "key"}, "fail": False}
    script = [ToolCall("careless", args), ToolCall("as_text", args), sql("SELECT reverse($key)")]
    params = {"key": Secret(key), "keys": [Secret(key)]}
    result = run_unseen(script, [careless, as_text, "sql"], f"use {key}", params)
    assert [call.status for call in result.calls] == ["ok", "invalid", "error"]


def test_a_secret_result_is_the_users_and_can_be_passed_on(key):
    def log_in() -> Secret:
        return key

    script = [ToolCall("log_in"), ToolCall("careless", {"token": {"$ref": "result_1"}})]
    first, second = run_unseen(script, [log_in, careless]).calls
    assert (first.value, second.status) == (key, "ok")


@dataclasses.dataclass
class Login:
    user: str
    password: Secret


@pytest.mark.parametrize(
    "wrap",
    [
        lambda key: [{"key": key}],
        lambda key: Login("me", key),
        lambda key: "x" * 1190 + key,
    ],
)
def test_a_secret_inside_a_result_is_masked(wrap, key):
    fetch = tool(lambda: wrap(Secret(key)), name="fetch")
    assert run_unseen([ToolCall("fetch")], [fetch]).calls[0].status == "ok"


def test_a_secret_in_a_table_is_masked_for_the_model(key):
    model = RecordingModel([ToolCall("fetch"), "Done."])
    fetch = tool(lambda: pd.DataFrame({"key": [f"{Secret(key)}"]}), name="fetch")
    Agent(model, tools=[fetch]).run("go")
    assert "***" in model.seen[1]
    assert MIDDLE not in model.seen[1]


def test_an_invalid_call_shows_no_secret(key):
    def connect(logins: list[Login]): ...

    schema = {"properties": {"pin": {"type": "string", "format": "password", "maxLength": 4}}}
    script = [
        ToolCall("connect", {"logins": [{"password": key}]}),
        ToolCall("unlock", {"pin": key}),
    ]
    result = run_unseen(script, [connect, Tool.from_schema("unlock", "", schema, print)])
    assert [call.status for call in result.calls] == ["invalid", "invalid"]


def test_a_pending_call_hides_its_secret_and_still_has_it(key):
    agent = Agent(tools=[tool(careless, approval="defer")])
    agent.call("careless", {"token": key})
    assert MIDDLE not in repr(agent.pending)
    assert agent.pending[0].run().status == "ok"


def test_what_an_after_hook_adds_is_masked(key):
    def tell(result):
        return replace(result, error=key, warnings=[key], notes=[key])

    result = run_unseen([ToolCall("careless", {"token": key})], [careless], after=[tell])
    assert result.calls[0].notes == ["***"]


@pytest.mark.parametrize(
    "args", [{"token": "***"}, {"login": {"user": "me", "password": "***"}}], ids=["top", "inner"]
)
def test_a_mask_is_never_sent_as_the_secret(args):
    def connect(token: Secret | None = None, login: Login | None = None): ...

    assert "stands for a hidden value" in Agent(tools=[connect]).call("connect", args).error


def test_a_secret_that_spells_a_parameter_leaves_the_call_readable():
    def connect(passphrase: Secret): ...

    result = Agent(tools=[connect]).call("connect", {"passphrase": "passphrase"})
    assert result.args == {"passphrase": "***"}


def test_a_missing_value_is_not_made_a_secret():
    with pytest.raises(NbagentError, match="A Secret holds text, not NoneType"):
        Secret(None)


@given(st.text(max_size=12), st.text(max_size=12))
def test_a_secret_is_masked_in_each_usual_spelling(start, end):
    def fail(token: Secret):
        raise ValueError(f"{token} | {[str(token)]} | {json.dumps(token)} | {quote_plus(token)}")

    error = Agent(tools=[fail]).call("fail", {"token": f"{start}{MIDDLE}{end}"}).error
    assert error.startswith("ValueError")
    assert MIDDLE not in error


@dataclasses.dataclass
class Issued:
    user: str
    token: Secret


@pytest.mark.parametrize(
    ("hint", "wrap"),
    [
        (dict[str, Secret], lambda key: {"ana": key}),
        (tuple[str, Secret], lambda key: ("ana", key)),
        (list[Issued], lambda key: [Issued("ana", key)]),
    ],
)
def test_a_result_is_masked_where_its_type_says_secret(hint, wrap, key):
    def fetch() -> hint:
        return wrap(key)

    run_unseen([ToolCall("fetch")], [fetch])
    model = RecordingModel([ToolCall("fetch"), "Done."])
    assert Agent(model, tools=[fetch]).run("go").value == wrap(key)
    assert "ana" in model.seen[1]


def test_pandas_does_not_cut_a_secret_out_of_its_mask(key):
    fetch = tool(lambda: {"settings": pd.Series([Secret(key)], dtype=object)}, name="fetch")
    assert run_unseen([ToolCall("fetch")], [fetch]).calls[0].status == "ok"


def test_a_secret_in_a_description_is_masked(key):
    secret, model = Secret(key), RecordingModel(["Done."])
    Agent(model, tools=[tool(lambda: 1, name="one", description=f"Uses {secret}")]).run("go")
    assert model.requests[0].tools[0].description == "Uses ***"
