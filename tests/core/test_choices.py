"""An optional argument that the prompt names and the call lacks."""

import pytest
from support import LocalLike

from nbagent import Agent, Tool, ToolCall
from nbagent.core.choices import named_choices

PARAMETERS = {
    "properties": {
        "port": {"type": "string"},
        "kind": {"anyOf": [{"enum": ["neap", "spring", "hull"]}, {"type": "null"}]},
        "parts": {"type": "array", "items": {"enum": ["Heights", "Times"]}},
    }
}


@pytest.mark.parametrize(
    ("prompt", "added"),
    [
        ("neap tides at Hull", {"kind": "neap"}),
        ("the height of the tide at Hull", {"parts": ["Heights"]}),
        ("tides at Hull", {}),
        ("neap and spring tides at Hull", {}),
        ("tides at Hull, except the neaps", {}),
        ("tides at Hull, and skip the neaps", {}),
        ("tides timed at Hull", {}),
    ],
)
def test_one_plainly_named_value_is_added(prompt, added):
    assert named_choices(ToolCall("tides", {"port": "Hull"}), PARAMETERS, prompt) == added


@pytest.mark.parametrize(
    ("effect", "added"), [("local_read", {"kind": "neap"}), ("local_write", {})]
)
def test_a_tool_that_writes_gets_only_what_the_model_wrote(effect, added):
    schema = {"type": "object", **PARAMETERS}
    tides = Tool.from_schema(
        "tides", "Tides.", schema, lambda **_: "ok", side_effect=effect, approval="auto"
    )
    model = LocalLike([ToolCall("tides", {"port": "Hull"}), "Done."])
    run = Agent(model, tools=[tides]).run("neap tides at Hull")
    assert run.calls[0].args == {"port": "Hull", **added}
