"""A tool's JSON Schema, and turning JSON arguments into real ones."""

import inspect
import types
import typing
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Protocol

import pydantic
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema

from nbagent.core.context import ToolContext
from nbagent.core.errors import NbagentError, ToolError
from nbagent.core.frames import is_frame_type
from nbagent.core.params import Reach, ShieldedFrame
from nbagent.core.wording import listing, one_line, shorten

_MOST_PROBLEMS_SHOWN = 4


class Signature(Protocol):
    schema: dict[str, Any]
    context_parameter: str | None

    def parse(self, args: Mapping[str, Any], reach: Reach) -> dict[str, Any]:
        """The function's keyword arguments. Raises a ToolError that says what to mend."""


def _bad_arguments(problems: list[str], schema: Mapping[str, Any]) -> ToolError:
    required = schema.get("required", ())
    names = (n if n in required else f"{n} (optional)" for n in schema.get("properties", ()))
    shown = "; ".join(shorten(problem, 160) for problem in problems[:_MOST_PROBLEMS_SHOWN])
    return ToolError(f"Bad arguments: {shown}. The tool takes: {listing(names)}.")


class _WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _with_frames_by_name(annotation: Any) -> Any:
    if is_frame_type(annotation):
        return ShieldedFrame
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        extras = [pydantic.Field(description=x) if isinstance(x, str) else x for x in parts[1:]]
        return Annotated[_with_frames_by_name(parts[0]), *extras]
    if origin in (typing.Union, types.UnionType):
        return typing.Union[*map(_with_frames_by_name, parts)]
    if origin in (list, tuple, dict) and parts:
        return origin[*map(_with_frames_by_name, parts)]
    return annotation


class FunctionSignature:
    def __init__(self, name: str, function: Callable[..., Any], docs: Mapping[str, str]) -> None:
        try:
            parameters = inspect.signature(function, eval_str=True).parameters
        except (NameError, ValueError, TypeError) as error:
            raise NbagentError(f"Cannot read the signature of {name}: {error}.") from error
        self.context_parameter: str | None = None
        self._names: dict[str, str] = {}
        fields: dict[str, Any] = {}
        for parameter in parameters.values():
            if parameter.annotation is ToolContext:
                self.context_parameter = parameter.name
                continue
            # Numbered fields, since a parameter may be named `schema`, `copy` or `_private`.
            key = f"field_{len(fields)}"
            self._names[key] = parameter.name
            fields[key] = self._field(name, parameter, docs.get(parameter.name))
        self._model = self._model_of(fields)
        self.schema = self._model.model_json_schema(schema_generator=_WithoutTitles)
        del self.schema["title"]

    @staticmethod
    def _model_of(fields: dict[str, Any]) -> type[pydantic.BaseModel]:
        config = pydantic.ConfigDict(extra="forbid")
        return pydantic.create_model("Arguments", __config__=config, **fields)

    def _field(self, tool: str, parameter: inspect.Parameter, doc: str | None) -> tuple[Any, Any]:
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise NbagentError(
                f"Parameter {parameter.name} of {tool} cannot be passed by name. "
                "Give the tool plain named parameters."
            )
        annotation = Any if parameter.annotation is parameter.empty else parameter.annotation
        default = ... if parameter.default is parameter.empty else parameter.default
        options: dict[str, Any] = {"alias": parameter.name}
        if doc:
            options["description"] = one_line(doc)
        if isinstance(default, str | Path):
            options["validate_default"] = True  # a default path is guarded like any other
        extras = [pydantic.Field(**options)]
        if isinstance(default, FieldInfo):
            extras, default = [default, *extras], pydantic.Field()
        definition = (Annotated[_with_frames_by_name(annotation), *extras], default)
        try:
            self._model_of({"field": definition}).model_json_schema()
        except pydantic.PydanticUserError as error:
            raise NbagentError(
                f"Parameter {parameter.name} of {tool} has a type that a model cannot write "
                f"({inspect.formatannotation(annotation)}). Use a JSON-like type or a DataFrame."
            ) from error
        return definition

    def parse(self, args: Mapping[str, Any], reach: Reach) -> dict[str, Any]:
        try:
            parsed = self._model.model_validate(args, context=reach)
        except pydantic.ValidationError as error:
            problems = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()]
            raise _bad_arguments(problems, self.schema) from error
        return {name: getattr(parsed, key) for key, name in self._names.items()}


class SchemaSignature:
    context_parameter: str | None = None

    def __init__(self, name: str, schema: Mapping[str, Any]) -> None:
        import jsonschema
        import referencing

        self.schema = dict(schema)
        kind = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
        try:
            kind.check_schema(self.schema)
        except jsonschema.SchemaError as error:
            raise NbagentError(f"The schema of {name} is invalid: {error.message}.") from error
        # An empty registry, or a `$ref` to a URL would be fetched.
        self._validator = kind(self.schema, registry=referencing.Registry())

    def parse(self, args: Mapping[str, Any], reach: Reach) -> dict[str, Any]:
        problems = [
            ": ".join([*map(str, error.absolute_path), error.message])
            for error in self._validator.iter_errors(dict(args))
        ]
        if problems:
            raise _bad_arguments(problems, self.schema)
        return dict(args)
