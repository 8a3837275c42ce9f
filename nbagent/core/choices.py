"""An optional argument whose value the prompt names, and which a small model leaves out."""

import re
from collections.abc import Mapping
from typing import Any

from nbagent.core.calls import ToolCall
from nbagent.core.params import plain_schema

_MAY_RULE_OUT = re.compile(
    r"(?i)\b(?:no[nt]?|never|without|except|exclud\w+|but|other|instead|any|all|or)\b|n['’]t\b"
    r"|\b(?:skip|hid|ignor|includ|omit|leav)"
)
_SHORTEST = 3


def _words(text: str) -> set[str]:
    """No stems, since "opened" is not "open"."""
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]+", text.lower())}


def named_choices(call: ToolCall, parameters: Mapping[str, Any], prompt: str) -> dict[str, Any]:
    """Only where it names one of the listed values, by a word that has no other use in the call."""
    if _MAY_RULE_OUT.search(prompt):
        return {}
    words, found = _words(prompt) - _words(f"{call.name} {call.args}"), {}
    for name, schema in parameters.get("properties", {}).items():
        if name in call.args or not isinstance(schema, Mapping):
            continue
        items = (plain := plain_schema(schema)).get("items")
        choices = (items if isinstance(items, Mapping) else plain).get("enum", ())
        texts = (c for c in choices if isinstance(c, str) and len(c) >= _SHORTEST)
        named = [text for text in texts if _words(text) and _words(text) <= words]
        if len(named) == 1 and named[0] != schema.get("default"):
            found[name] = named if items else named[0]
    return found if len({str(value) for value in found.values()}) == len(found) else {}
