"""A parameter's type hint, as pydantic should read it and a small model should see it."""

import inspect
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any

import pydantic
from pydantic.json_schema import GenerateJsonSchema

from nbagent.core.errors import ToolError
from nbagent.core.frames import is_pandas_type
from nbagent.core.params import ShieldedFrame, ShieldedSeries
from nbagent.core.secret import holds_secret


def evaluated(annotation: Any, function: Callable[..., Any]) -> Any:
    """One hint at a time, so that a failure can name its parameter."""
    if annotation is inspect.Parameter.empty:
        return Any
    home = inspect.unwrap(getattr(function, "func", function))
    names = getattr(home, "__globals__", None) or vars(inspect.getmodule(type(home)) or types)
    holder = types.SimpleNamespace(__annotations__={"hint": annotation})
    return typing.get_type_hints(holder, names, include_extras=True)["hint"]


def mentions_type(annotation: Any, kind: type) -> bool:
    """Whether it is the type itself, maybe optional or annotated."""
    wraps = typing.get_origin(annotation) in (Annotated, typing.Union, types.UnionType)
    parts = typing.get_args(annotation) if wraps else ()
    return annotation is kind or any(mentions_type(part, kind) for part in parts)


def with_frames_by_name(annotation: Any) -> Any:
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if is_pandas_type(annotation, "DataFrame"):
        return ShieldedFrame
    if is_pandas_type(origin or annotation, "Series"):
        return ShieldedSeries
    if origin is Annotated:
        extras = [pydantic.Field(description=x) if isinstance(x, str) else x for x in parts[1:]]
        return Annotated[with_frames_by_name(parts[0]), *extras]
    if origin in (typing.Union, types.UnionType):
        alone = len(parts) == 2 and types.NoneType in parts
        members = map(with_frames_by_name if alone else _as_one_of_several, parts)
        return typing.Union[*members]
    if (origin or annotation) is Iterable:  # or its items would be checked only once it runs
        return types.GenericAlias(list, tuple(map(with_frames_by_name, parts or [Any])))
    if origin is not typing.Literal and isinstance(annotation, types.GenericAlias):
        return annotation.__origin__[*map(with_frames_by_name, parts)]  # type: ignore[index]
    if origin in (list, tuple, dict) and parts:
        return origin[*map(with_frames_by_name, parts)]
    return annotation


def _as_one_of_several(annotation: Any) -> Any:
    """A name that is no table's may still fit another member of the union."""

    def attempt(value: object, validate: Callable[[object], Any]) -> Any:
        try:
            return validate(value)
        except ToolError as error:
            raise ValueError(str(error)) from error

    member = with_frames_by_name(annotation)
    by_name = member is ShieldedFrame or member is ShieldedSeries
    return Annotated[member, pydantic.WrapValidator(attempt)] if by_name else member


class _Plain(GenerateJsonSchema):
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def decimal_schema(self, schema: Any) -> dict[str, Any]:
        # pydantic's own pattern looks ahead, which a grammar cannot.
        return {"anyOf": [{"type": "number"}, {"type": "string", "pattern": r"^-?\d+(\.\d+)?$"}]}

    def enum_schema(self, schema: Any) -> dict[str, Any]:
        made = super().enum_schema(schema)
        if made.get("type") != "string":  # a model cannot choose among bare numbers
            key = ", ".join(f"{member.value} is {member.name}" for member in schema["members"])
            made["description"] = f"{made.get('description', '')} {key}.".lstrip()
        return made

    def generator_schema(self, schema: Any) -> dict[str, Any]:
        return self.handle_invalid_for_json_schema(schema, "a lazy iterable")

    def is_subclass_schema(self, schema: Any) -> dict[str, Any]:
        return self.handle_invalid_for_json_schema(schema, "a class")

    def default_schema(self, schema: Any) -> dict[str, Any]:
        made = super().default_schema(schema)
        if made.get("default") is not None and (
            holds_secret(schema.get("default")) or "'format': 'password'" in str(made)
        ):
            del made["default"]
        return made


def _inlined(part: Any, definitions: Mapping[str, Any]) -> Any:
    if isinstance(part, list):
        return [_inlined(item, definitions) for item in part]
    if not isinstance(part, dict):
        return part
    rest = {
        key: _inlined(item, definitions)
        for key, item in part.items()
        if key != "discriminator" or "propertyName" not in item
    }
    name = str(part.get("$ref")).removeprefix("#/$defs/")
    if name not in definitions:
        return rest
    del rest["$ref"]
    whole: dict[str, Any] = _inlined(definitions[name], definitions)
    whole.pop("title", None)
    if "enum" in whole and "description" in whole.keys() & rest.keys():
        rest["description"] += f" {whole['description']}"
    return whole | rest


def schema_of(model: type[pydantic.BaseModel]) -> dict[str, Any]:
    """With definitions written in place, since a small model does not follow a `$ref`."""
    schema = model.model_json_schema(schema_generator=_Plain)
    del schema["title"]
    definitions = schema.get("$defs", {})
    try:
        inlined: dict[str, Any] = _inlined(schema, definitions)
    except RecursionError:  # a type that contains itself
        return schema
    inlined.pop("$defs", None)
    return inlined
