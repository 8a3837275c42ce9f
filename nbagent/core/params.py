"""Parameter types that carry rules, which the pipeline applies for every tool."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from pydantic import AfterValidator, BeforeValidator, PlainValidator, ValidationInfo, WithJsonSchema

from nbagent.core.frames import as_frame, is_frame, shielded
from nbagent.core.workspace import Workspace

Mode = Literal["read", "write"]


@dataclass
class Reach:
    """Given to validators: where names are looked up, and every path that the arguments name."""

    workspace: Workspace
    paths: list[tuple[Mode, Path]] = field(default_factory=list)
    # Values fixed by `bind`. Only these may be frames in place of their names.
    fixed: Collection[object] = ()

    def is_fixed(self, value: object) -> bool:
        return any(value is fixed for fixed in self.fixed)


def _reach(info: ValidationInfo) -> Reach:
    assert isinstance(info.context, Reach)
    return info.context


def _frame(name: object, info: ValidationInfo) -> Any:
    if is_frame(name) and _reach(info).is_fixed(name):
        return name
    if not isinstance(name, str):
        raise ValueError("give the name of a table")
    return _reach(info).workspace.frame(name)


def _shielded_frame(name: object, info: ValidationInfo) -> Any:
    return shielded(_frame(name, info))


def _shielded_series(name: object, info: ValidationInfo) -> Any:
    column = as_frame(name) if _reach(info).is_fixed(name) else None
    if column is None and isinstance(name, str):
        column = _reach(info).workspace.column(name)
    if column is None:
        raise ValueError("give a column as table.column")
    return shielded(column).iloc[:, 0]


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
ShieldedSeries: TypeAlias = Annotated[
    Any,
    PlainValidator(_shielded_series),
    WithJsonSchema({"type": "string", "description": "A column, as table.column"}),
]

if TYPE_CHECKING:
    from pandas import DataFrame as Frame
else:
    # The user's own frame, uncopied: for built-in tools, which only read it.
    Frame = Annotated[Any, PlainValidator(_frame), _FRAME_NAME]

__all__ = ["Frame", "Mode", "Reach", "ReadPath", "ShieldedFrame", "ShieldedSeries", "WritePath"]
