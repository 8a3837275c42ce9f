"""A tool's JSON Schema, as a piece of grammar."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from llguidance import LLMatcher

# One spelling for each value, the same as json.dumps gives, so that history renders as generated.
_LAYOUT = {
    "whitespace_flexible": False,
    "item_separator": ", ",
    "key_separator": ": ",
    "coerce_one_of": True,
    "lenient": True,
}


def dumps(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


@lru_cache(maxsize=1024)
def _compiles(rule: str) -> bool:
    return not LLMatcher.validate_grammar(f"start: {rule}")


def json_rule(schema: Mapping[str, Any], fallback: Mapping[str, Any]) -> str:
    """Where llguidance cannot express a schema, the fallback holds, and validation follows."""
    rule, looser = (f"%json {json.dumps({**s, 'x-guidance': _LAYOUT})}" for s in (schema, fallback))
    return rule if _compiles(rule) else looser


def or_reference(schema: Any, references: Sequence[str]) -> Any:
    if not references:
        return schema
    reference = {
        "type": "object",
        "properties": {"$ref": {"enum": list(references)}},
        "required": ["$ref"],
        "additionalProperties": False,
    }
    return {"anyOf": [schema, reference]}


def arguments_rule(parameters: Mapping[str, Any], references: Sequence[str]) -> str:
    schema = {"type": "object", **parameters}
    if "properties" in parameters:
        properties = parameters["properties"].items()
        schema["properties"] = {name: or_reference(part, references) for name, part in properties}
        schema.setdefault("additionalProperties", False)
    return json_rule(schema, {"type": "object"})


def _as_plain_optional(schema: Any) -> Any:
    if not isinstance(schema, Mapping) or schema.get("default", ...) is not None:
        return schema
    rest = {key: value for key, value in schema.items() if key != "default"}
    options = rest.get("anyOf", [])
    if len(options) == 2 and options[1] == {"type": "null"}:
        return {**options[0], **{key: value for key, value in rest.items() if key != "anyOf"}}
    return rest


def for_reading(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Without what only the grammar needs: every token of a prompt costs time."""
    brief = {k: v for k, v in parameters.items() if (k, v) != ("additionalProperties", False)}
    if "properties" in brief:
        brief["properties"] = {k: _as_plain_optional(v) for k, v in brief["properties"].items()}
    return brief
