"""Parameter types that carry rules, which the pipeline applies for every tool."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from pydantic import AfterValidator, BeforeValidator, PlainValidator, ValidationInfo, WithJsonSchema

from nbagent.core.frames import shielded
from nbagent.core.workspace import Workspace

Mode = Literal["read", "write"]


@dataclass
class Reach:
    """Given to validators: where names are looked up, and every path that the arguments name."""

    workspace: Workspace
    paths: list[tuple[Mode, Path]] = field(default_factory=list)


def _reach(info: ValidationInfo) -> Reach:
    assert isinstance(info.context, Reach)
    return info.context


def _frame(name: object, info: ValidationInfo) -> Any:
    if not isinstance(name, str):
        raise ValueError("give the name of a table")
    return _reach(info).workspace.frame(name)


def _shielded_frame(name: object, info: ValidationInfo) -> Any:
    return shielded(_frame(name, info))


def _not_blank(path: object) -> object:
    if isinstance(path, str) and not path.strip():
        raise ValueError("give a path")
    return path


def _guarded(mode: Mode) -> AfterValidator:
    def resolve(path: Path, info: ValidationInfo) -> Path:
        # The tool gets the very path that is checked, with links and `..` resolved.
        resolved = path.expanduser().resolve()
        _reach(info).paths.append((mode, resolved))
        return resolved

    return AfterValidator(resolve)


_TEXT = WithJsonSchema({"type": "string"})
_FRAME_NAME = WithJsonSchema({"type": "string", "description": "Table name"})

ReadPath: TypeAlias = Annotated[Path, BeforeValidator(_not_blank), _guarded("read"), _TEXT]
WritePath: TypeAlias = Annotated[Path, BeforeValidator(_not_blank), _guarded("write"), _TEXT]
ShieldedFrame: TypeAlias = Annotated[Any, PlainValidator(_shielded_frame), _FRAME_NAME]

if TYPE_CHECKING:
    from pandas import DataFrame as Frame
else:
    # The user's own frame, uncopied: for built-in tools, which only read it.
    Frame = Annotated[Any, PlainValidator(_frame), _FRAME_NAME]

__all__ = ["Frame", "Mode", "Reach", "ReadPath", "ShieldedFrame", "WritePath"]
