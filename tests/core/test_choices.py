"""An optional argument that the prompt names and the call lacks."""

import pytest

from nbagent import ToolCall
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
    ],
)
def test_one_plainly_named_value_is_added(prompt, added):
    assert named_choices(ToolCall("tides", {"port": "Hull"}), PARAMETERS, prompt) == added
