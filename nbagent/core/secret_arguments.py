"""Finding a call's secrets from its schema, so that even an invalid call shows none."""

from collections.abc import Iterator, Mapping
from typing import Any

from nbagent.core.secret import MASK, Secret, masked_data
from nbagent.core.workspace import is_reference

Schema = Mapping[str, Any]


def _alternatives(schemas: list[Any], root: Schema) -> Iterator[Schema]:
    waiting, seen = list(schemas), set()
    while waiting:
        schema = waiting.pop()
        if isinstance(schema, Mapping) and id(schema) not in seen:
            seen.add(id(schema))
            yield schema
            waiting += [part for key in ("anyOf", "oneOf", "allOf") for part in schema.get(key, ())]
            section, _, name = str(schema.get("$ref")).removeprefix("#/").partition("/")
            if section in ("$defs", "definitions"):
                waiting.append(root.get(section, {}).get(name))


def _is_password(schema: Schema) -> bool:
    return schema.get("format") == "password"


def takes_secret(root: Schema, name: str) -> bool:
    """Whether the parameter, or the items of its list, are secrets."""
    options = list(_alternatives([root.get("properties", {}).get(name)], root))
    items = _alternatives([option.get("items") for option in options], root)
    return any(map(_is_password, (*options, *items)))


def _hidden(value: Any, schemas: list[Any], root: Schema, found: set[Secret]) -> Any:
    options = list(_alternatives(schemas, root))
    if not options or value is None or is_reference(value):
        return value
    if any(map(_is_password, options)):
        found.add(Secret(str(value)))
        return MASK
    if isinstance(value, dict):
        return {
            key: _hidden(
                item,
                [o.get("properties", {}).get(key, o.get("additionalProperties")) for o in options],
                root,
                found,
            )
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        items = [part for o in options for part in (o.get("items"), *o.get("prefixItems", ()))]
        return [_hidden(item, items, root, found) for item in value]
    return value


def without_secrets(args: Any, schema: Schema, found: set[Secret]) -> Any:
    """A masked copy of the arguments. Their secrets go in `found`, which keeps them masked."""
    return masked_data(_hidden(args, [schema], schema, found))
