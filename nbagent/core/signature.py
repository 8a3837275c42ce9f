"""A tool's JSON Schema, and turning JSON arguments into real ones."""

import contextlib
import functools
import inspect
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Annotated, Any

import pydantic
from pydantic.fields import FieldInfo

from nbagent.core.annotations import evaluated, mentions_type, schema_of, with_frames_by_name
from nbagent.core.context import ToolContext
from nbagent.core.errors import NbagentError, ToolError
from nbagent.core.params import Reach, has_unguarded_default
from nbagent.core.secret import Secret
from nbagent.core.secret_arguments import secrets_in
from nbagent.core.wording import listing, one_line, shorten, suggestion
from nbagent.core.workspace import Workspace

_MOST_PROBLEMS_SHOWN = 4


class BadArgumentsError(Exception):
    def __init__(self, problems: list[tuple[list[str], str]]) -> None:
        """Each problem is a place in the arguments, and what is wrong there."""
        self.problems = problems

    def advice(self, schema: Mapping[str, Any]) -> str:
        required = schema.get("required", ())
        names = (n if n in required else f"{n} (optional)" for n in schema.get("properties", ()))
        shown = "; ".join(
            shorten(f"{'.'.join(place)}: {fault}" if place else fault, 160)
            for place, fault in self.problems[:_MOST_PROBLEMS_SHOWN]
        )
        return f"Bad arguments: {shown}. The tool takes: {listing(names)}."


def _is_secret(parameter: inspect.Parameter | None) -> bool:
    """By its spelling, since the type of a fixed parameter need not be readable."""
    return bool(parameter and re.search(r"\bSecret\b", str(parameter.annotation)))


def _may_hold_paths(default: object) -> bool:
    if isinstance(default, FieldInfo):
        return default.default_factory is not None or _may_hold_paths(default.default)
    return isinstance(default, str | Path | list | tuple | set | dict)


class Signature(ABC):
    # What the model sees.
    schema: dict[str, Any]
    context_parameter: str | None = None
    gives_secret = False
    result_schema: Mapping[str, Any] = MappingProxyType({})
    is_method = False

    @property
    def whole_schema(self) -> dict[str, Any]:
        """With the fixed arguments too."""
        return self.schema

    @abstractmethod
    def parse(self, args: Mapping[str, Any], reach: Reach) -> dict[str, Any]:
        """The function's keyword arguments. Raises a BadArgumentsError or a ToolError."""


class FunctionSignature(Signature):
    def __init__(self, name: str, function: Callable[..., Any], docs: Mapping[str, str]) -> None:
        try:
            signature = inspect.signature(function)
        except (ValueError, TypeError) as error:
            raise NbagentError(f"Cannot read the signature of {name}: {error}.") from error
        given = function.keywords if isinstance(function, functools.partial) else {}
        # Decorated inside a class, where it is not bound yet.
        self.is_method = list(signature.parameters)[:1] == ["self"]
        given = {**given, "self": None} if self.is_method else given
        self._secrets = {
            Secret(value)
            for key, value in given.items()
            if isinstance(value, str) and _is_secret(signature.parameters.get(key))
        }
        self._names: dict[str, str] = {}
        fields: dict[str, Any] = {}
        for parameter in (p for p in signature.parameters.values() if p.name not in given):
            try:
                annotation = evaluated(parameter.annotation, function)
            except (NameError, AttributeError, SyntaxError, TypeError) as error:
                raise NbagentError(
                    f"Cannot read the type of parameter {parameter.name} of {name}: {error}."
                ) from error
            if mentions_type(annotation, ToolContext):
                self.context_parameter = parameter.name
                continue
            # Numbered fields, since a parameter may be named `schema`, `copy` or `_private`.
            key = f"field_{len(fields)}"
            self._names[key] = parameter.name
            typed = parameter.replace(annotation=annotation)
            fields[key] = self._field(name, typed, docs.get(parameter.name))
        self._model = self._model_of(fields)
        self.schema = schema_of(self._model)
        try:
            returned = evaluated(signature.return_annotation, function)
        except (NameError, AttributeError, SyntaxError, TypeError):
            self.gives_secret = "Secret" in str(signature.return_annotation)
            return
        self.gives_secret = mentions_type(returned, Secret)
        with contextlib.suppress(Exception):  # a result may be of any type
            result = {"result": (with_frames_by_name(returned), ...)}
            self.result_schema = schema_of(self._model_of(result))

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
        default = ... if parameter.default is parameter.empty else parameter.default
        options: dict[str, Any] = {"alias": parameter.name}
        if doc:
            options["description"] = one_line(doc)
        if _may_hold_paths(default):
            options["validate_default"] = True  # so that they are guarded like any others
        extras = [pydantic.Field(**options)]
        if isinstance(default, FieldInfo):
            extras, default = [default, *extras], pydantic.Field()
        try:
            definition = (Annotated[with_frames_by_name(parameter.annotation), *extras], default)
            model = self._model_of({"field": definition})
            schema_of(model)
        except Exception as error:  # what pydantic raises depends on the type
            raise NbagentError(
                f"Parameter {parameter.name} of {tool} has a type that a model cannot write "
                f"({inspect.formatannotation(parameter.annotation)}). Use a JSON-like type or a "
                "DataFrame, or fix it with functools.partial."
            ) from error
        if has_unguarded_default(model.__pydantic_core_schema__):
            raise NbagentError(
                f"Parameter {parameter.name} of {tool} has a default path or URL inside it, which "
                "Access could not check. Remove that default, or make it a parameter of its own."
            )
        return definition

    def parse(self, args: Mapping[str, Any], reach: Reach) -> dict[str, Any]:
        try:
            parsed = self._model.model_validate(args, context=reach)
        except pydantic.ValidationError as error:
            problems = [([*map(str, found["loc"])], found["msg"]) for found in error.errors()]
            raise BadArgumentsError(problems) from error
        return {name: getattr(parsed, key) for key, name in self._names.items()}


class SchemaSignature(Signature):
    def __init__(self, name: str, schema: Mapping[str, Any]) -> None:
        import jsonschema
        import referencing

        if not isinstance(schema, Mapping):
            raise NbagentError(f"The schema of {name} is invalid: it must be a dict.")
        self.schema = dict(schema)
        kind = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
        try:
            kind.check_schema(self.schema)
        except jsonschema.SchemaError as error:
            raise NbagentError(f"The schema of {name} is invalid: {error.message}.") from error
        # An empty registry, or a `$ref` to a URL would be fetched.
        self._validator = kind(self.schema, registry=referencing.Registry())

    def parse(self, args: Mapping[str, Any], reach: Reach) -> dict[str, Any]:
        errors = self._validator.iter_errors(dict(args))
        if problems := [([*map(str, error.absolute_path)], error.message) for error in errors]:
            raise BadArgumentsError(problems)
        return dict(args)


class BoundSignature(Signature):
    """Another signature with some arguments fixed. Those are checked and guarded like the rest."""

    def __init__(self, name: str, inner: Signature, fixed: Mapping[str, Any]) -> None:
        properties = inner.schema.get("properties", {})
        for unknown in fixed.keys() - properties.keys():
            raise NbagentError(
                f"{name} has no parameter {unknown}. {suggestion(unknown, properties)}"
            )
        self._inner, self._fixed = inner, dict(fixed)
        self.context_parameter, self.gives_secret = inner.context_parameter, inner.gives_secret
        self.result_schema = inner.result_schema
        self._secrets = secrets_in(self._fixed, inner.schema)
        self.schema = inner.schema | {
            "properties": {key: part for key, part in properties.items() if key not in fixed},
            "required": [key for key in inner.schema.get("required", ()) if key not in fixed],
        }
        try:
            with contextlib.suppress(ToolError):  # a table's name cannot be looked up yet
                self.parse({}, Reach(Workspace({}, {}, {})))
        except BadArgumentsError as error:
            for place, fault in error.problems:
                if place and place[0] in fixed:
                    message = f"Cannot bind {place[0]} of {name}: {shorten(fault, 160)}."
                    raise NbagentError(message) from None

    @property
    def whole_schema(self) -> dict[str, Any]:
        return self._inner.whole_schema

    def parse(self, args: Mapping[str, Any], reach: Reach) -> dict[str, Any]:
        if taken := args.keys() & self._fixed.keys():
            raise BadArgumentsError(
                [([name], "is fixed, so leave it out") for name in sorted(taken)]
            )
        reach.fixed = (*reach.fixed, *self._fixed.values())
        return self._inner.parse({**args, **self._fixed}, reach)
