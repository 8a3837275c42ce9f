import datetime
import enum
import socket
from typing import Annotated, Literal

import pandas as pd
import pytest
from pydantic import Field
from support import play

from nbagent import Agent, NbagentError, Risk, SideEffect, Tool, ToolCall, tool


class Size(enum.Enum):
    SMALL = "small"
    LARGE = "large"


def book(day: datetime.date, size: Size, schema: Annotated[str, "Its layout"] = "a", n: int = 1):
    """Book a room.

    Args:
        day: When to come.
    """
    return day, size, schema, n


def test_the_schema_comes_from_hints_and_the_docstring():
    made = tool(book)
    assert (made.name, made.description) == ("book", "Book a room.")
    assert made.parameters["required"] == ["day", "size"]
    assert made.parameters["properties"]["day"]["description"] == "When to come."
    assert made.parameters["properties"]["schema"]["description"] == "Its layout"


def test_a_tool_gets_real_arguments_and_the_result_keeps_those_sent():
    sent = {"day": "2024-02-29", "size": "large"}
    result = Agent(tools=[book]).call("book", sent)
    assert result.value == (datetime.date(2024, 2, 29), Size.LARGE, "a", 1)
    assert result.args == sent


def test_a_field_as_the_default_gives_its_default_and_its_limits():
    def top(n: int = Field(3, le=5), order: Literal["up", "down"] = Field(...)):
        return n

    agent = Agent(tools=[top])
    assert agent.call("top", {"order": "up"}).value == 3
    assert agent.call("top", {"order": "up", "n": 9}).status == "invalid"
    assert agent.call("top", {}).status == "invalid"


def test_bad_arguments_name_each_problem_and_what_the_tool_takes():
    result = Agent(tools=[book]).call("book", {"day": "soon", "colour": 1})
    assert result.status == "invalid"
    for part in ("day:", "size: Field required", "colour:", "day, size, schema (optional)"):
        assert part in result.error


def opens(link: socket.socket): ...
def gathers(*parts): ...


@pytest.mark.parametrize(("function", "named"), [(opens, "link"), (gathers, "parts")])
def test_an_unsupported_parameter_fails_at_definition(function, named):
    with pytest.raises(NbagentError, match=f"Parameter {named}"):
        tool(function)


@pytest.mark.parametrize(
    ("options", "risk", "approval", "read_only"),
    [
        ({}, Risk.HIGH, "auto", False),
        ({"risk": Risk.HIGH}, Risk.HIGH, "ask", False),
        ({"side_effect": SideEffect.NONE}, Risk.LOW, "auto", True),
        ({"side_effect": SideEffect.LOCAL_READ}, Risk.MEDIUM, "auto", True),
        ({"side_effect": SideEffect.NETWORK_READ}, Risk.MEDIUM, "ask", True),
        ({"side_effect": SideEffect.LOCAL_WRITE, "risk": Risk.LOW}, Risk.LOW, "ask", False),
        ({"side_effect": SideEffect.IRREVERSIBLE}, Risk.CRITICAL, "ask", False),
    ],
)
def test_defaults_follow_the_side_effect(options, risk, approval, read_only):
    made = tool(**options)(book)
    assert (made.risk, made.approval, made.read_only) == (risk, approval, read_only)


def test_a_tool_from_a_schema_is_validated_by_it():
    schema = {"type": "object", "properties": {"x": {"type": "integer"}}, "required": ["x"]}
    agent = Agent(tools=[Tool.from_schema("math.twice", "Doubles.", schema, lambda x: 2 * x)])
    assert agent.call("math.twice", {"x": 4}).value == 8
    assert "x: 'a' is not of type 'integer'" in agent.call("math.twice", {"x": "a"}).error


def test_two_tools_cannot_share_a_name():
    with pytest.raises(NbagentError, match="Two tools are named sql"):
        Agent(tools=["sql", tool(book, name="sql")])


def test_a_users_tool_cannot_change_the_users_frame(sales):
    sales["tags"] = [["a"], [], [], []]
    sales["gappy"] = pd.array([1, 2, None, 4])
    before = sales.copy()
    before["tags"] = [["a"], [], [], []]

    def vandal(frame: pd.DataFrame, others: list[pd.DataFrame] | None = None):
        for victim in (frame, *others):
            victim.loc[0, "units"] = 99
            victim["tags"].iloc[0].append("b")
            del victim["shop"]
            victim["gappy"].values[0] = 99
            victim.attrs["touched"] = True

    args = {"frame": "sales", "others": ["sales"]}
    assert Agent(tools=[vandal]).call("vandal", args, {"sales": sales}).status == "ok"
    pd.testing.assert_frame_equal(sales, before)
    assert not sales.attrs


def test_only_a_reference_stands_for_a_parameter_and_it_is_a_copy():
    def grow(items: list | str):
        if isinstance(items, list):
            items[0].append(0)
        return items

    ids = [[1]]
    calls = [ToolCall("grow", {"items": {"$ref": "ids"}}), ToolCall("grow", {"items": "ids"})]
    result = play([calls, "Done."], params={"ids": ids}, tools=[grow])
    assert [call.value for call in result.calls] == [[[1, 0]], "ids"]
    assert result.calls[0].args == {"items": {"$ref": "ids"}}
    assert ids == [[1]]
