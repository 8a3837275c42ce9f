import asyncio
import functools
import typing
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import pytest
from parameter_kinds import KINDS, TABLE, Tier, taking
from support import RecordingModel

from nbagent import Agent, NbagentError, ReadPath, Tool, ToolCall, ToolError, catalog, tool


def double(n: int) -> int:
    """Double a number."""
    return 2 * n


async def double_later(n: "int") -> int:
    await asyncio.sleep(0)
    return 2 * n


def times(factor: Callable[[], int], n: int) -> int:
    return factor() * n


class Scale:
    factor = 2

    def method(self, n: int) -> int:
        return self.factor * n

    @tool(name="decorated")
    def marked(self, n: int) -> int:
        return self.factor * n

    @classmethod
    def of_class(cls, n: int) -> int:
        return cls.factor * n

    async def __call__(self, n: int) -> int:
        return self.factor * n


twice = lambda n: 2 * n  # noqa: E731
NUMBER = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
FORMS = {
    "double": double,
    "double_later": double_later,
    "twice": twice,
    "method": Scale().method,
    "decorated": Scale().marked,
    "of_class": Scale.of_class,
    "Scale": Scale(),
    "times": functools.partial(times, factor=lambda: 2),
    "cached": tool(name="cached")(functools.cache(double)),
    "math.double": Tool.from_schema("math.double", "Doubles.", NUMBER, double_later),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_function_is_a_tool(name):
    agent = Agent(tools=[FORMS[name]])
    assert list(agent.tools[0].parameters["properties"]) == ["n"]
    assert agent.call(name, {"n": 21}).value == 42
    assert agent.call(name, {}).status == "invalid"


def test_a_decorated_function_can_still_be_called():
    assert tool(double)(4) == Scale().marked(4) == 8


@pytest.mark.parametrize(
    "entry",
    [
        "Args:\n    n: How many.",
        "Parameters\n----------\nn : int\n    How many.",
        ":param n: How many.",
    ],
)
def test_each_style_of_docstring_describes_parameters(entry):
    def count(n: int): ...

    count.__doc__ = f"\nCount things.\n\n{entry}"
    assert tool(count).description == "Count things."
    assert tool(count).parameters["properties"]["n"]["description"] == "How many."


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_of_parameter_arrives_as_its_type(name):
    kind = KINDS[name]
    agent = Agent(tools=[taking(kind.hint)])
    result = agent.call("take", {"x": kind.sent}, {"t": TABLE})
    assert result.status == "ok", result.error
    assert isinstance(result.value[0], type(kind.received))
    assert str(result.value[0]) == str(kind.received)
    assert agent.call("take", {"x": kind.wrong}, {"t": TABLE}).status == "invalid"


@pytest.mark.parametrize("hint", [Tier, Annotated[Tier, "Which."], list[Tier]])
def test_the_model_is_told_what_an_enums_numbers_mean(hint):
    assert "1 is GOLD, 2 is SILVER" in str(taking(hint).parameters)


@pytest.mark.parametrize("many", [list, Sequence, Iterable, typing.Iterable])
def test_paths_are_guarded_inside_any_collection(many):
    assert Agent(tools=[taking(many[ReadPath])]).call("take", {"x": ["../a"]}).status == "denied"


@pytest.mark.parametrize(
    "hint", [np.ndarray, Callable[[], int], list[Scale], type[int], "Missing", "1 +", 3]
)
def test_an_unsupported_type_fails_at_definition_and_names_the_parameter(hint):
    with pytest.raises(NbagentError, match=r"(?i)parameter x of take"):
        taking(hint)


@pytest.mark.parametrize("function", [lambda x, /: 1, lambda *x: 1, lambda **x: 1])
def test_a_parameter_without_a_name_fails_at_definition(function):
    with pytest.raises(NbagentError, match="Parameter x of function cannot be passed by name"):
        tool(function)


@pytest.mark.parametrize(
    ("define", "cause"),
    [
        (lambda: tool(lambda: (yield)), "is a generator"),
        (lambda: tool(double, name="two words"), "cannot name a tool"),
        (lambda: tool("rename"), r"tool\(name="),
        (lambda: tool(double, riks="low"), "unknown option riks"),
        (lambda: tool(double, approval="never"), "approval of double"),
        (lambda: Tool.from_schema("f", "", {"type": "thing"}, double), "schema of f is invalid"),
        (lambda: Tool.from_schema("f", "", "n: int", double), "schema of f is invalid"),
        (lambda: tool(double).bind(m=1), "has no parameter m"),
        (lambda: tool(double).bind(n="one"), "Cannot bind n of double"),
    ],
)
def test_a_mistake_in_a_definition_is_named(define, cause):
    with pytest.raises(NbagentError, match=cause):
        define()


def test_an_unrecoverable_error_makes_the_model_answer():
    def fetch():
        raise ToolError("The service is closed.", recoverable=False)

    model = RecordingModel([ToolCall("fetch"), "It is closed."])
    Agent(model, tools=[fetch]).run("go")
    assert "The service is closed." in model.seen[1]
    assert not model.requests[1].may_call


@pytest.mark.parametrize(
    "large",
    ["word " * 50_000, list(range(50_000)), pd.DataFrame({"n": range(50_000)})],
    ids=["text", "list", "frame"],
)
def test_a_large_result_is_cut_for_the_model_and_whole_for_the_user_and_the_next_tool(large):
    def size(whole: pd.DataFrame if isinstance(large, pd.DataFrame) else type(large)):
        return len(whole)

    model = RecordingModel(
        [ToolCall("big"), ToolCall("size", {"whole": {"$ref": "result_1"}}), "."]
    )
    first, second = Agent(model, tools=[tool(lambda: large, name="big"), size]).run("go").calls
    [told] = model.requests[-1].turns[-1].steps[0].outputs
    assert len(told) < 1500
    assert "result_1" in told
    assert first.value is large
    assert second.value == len(large)


def test_a_bound_argument_is_neither_shown_nor_settable():
    def send(to: str, host: str, port: int = 25):
        return host == "mail.example.com" and port == 587

    bound = tool(send).bind(host="mail.example.com").bind(port=587)
    model = RecordingModel([ToolCall("send", {"to": "a"}), ToolCall("send", {}), "."])
    agent = Agent(model, tools=[bound])
    assert agent.run("go").value is True
    for hidden in ("host", "example.com", "587"):
        assert hidden not in repr((model.requests[-1].tools, model.requests[-1].turns))
    assert agent.call("send", {"to": "a", "host": "other"}).status == "invalid"
    assert bound("a") is True


def test_a_bound_path_is_guarded(sales):
    [write_table] = (t for t in catalog() if t.name == "write_table")
    for path, status in (("../out.csv", "denied"), ("out.csv", "ok")):
        agent = Agent(tools=[write_table.bind(frame=sales, path=path)], approve=lambda call: True)
        assert agent.call("write_table").status == status
        assert Path(path).exists() == (status == "ok")


def rename_in_place(frame):
    frame.columns.values[0] = "changed"
    frame.index.name = "changed"


@pytest.mark.parametrize(
    "harm",
    [
        rename_in_place,
        lambda frame: frame.pop("units"),
        lambda frame: frame.attrs["columns"].update(units="changed"),
        lambda frame: frame["units"].to_numpy().fill(0),
    ],
)
@pytest.mark.parametrize("bound", [False, True])
def test_an_input_frame_is_unchanged(sales, harm, bound):
    sales.attrs["columns"] = {"units": "Sold"}
    sales.columns = sales.columns.astype(object)
    before = repr((sales, sales.attrs))

    @tool
    def spoil(frame: pd.DataFrame):
        harm(frame)

    agent = Agent(tools=[spoil.bind(frame=sales) if bound else spoil])
    result = agent.call("spoil", {} if bound else {"frame": "sales"}, {"sales": sales})
    assert result.status == "ok" or "read-only" in result.error
    assert repr((sales, sales.attrs)) == before


def test_an_input_series_is_unchanged(sales):
    def spoil(column: pd.Series):
        column.iloc[0] = 99

    assert Agent(tools=[spoil]).call("spoil", {"column": "units"}, {"sales": sales}).status == "ok"
    assert sales["units"][0] == 1
