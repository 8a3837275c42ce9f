"""Writing a file so that it appears whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from nbagent.core.access import display_path
from nbagent.core.context import ToolContext
from nbagent.core.errors import DeniedError, ToolError
from nbagent.core.path_rules import real


def require_unmoved(path: Path) -> None:
    """For a resolved path, just before it is used."""
    if real(path) != path:
        raise DeniedError(f"{display_path(path)} came to lead elsewhere after it was checked.")


def planned_verb(path: Path) -> str:
    """What a write would do. Raises a ToolError if it is hopeless."""
    if path.is_dir():
        raise ToolError(f"{display_path(path)} is a folder. Give the name of a file.")
    if path.exists() and not os.access(path, os.W_OK):
        raise ToolError(f"{display_path(path)} is read-only. Choose another name.")
    return "overwrite" if path.exists() else "create"


@contextmanager
def replacing(path: Path, context: ToolContext) -> Iterator[TextIO]:
    """A UTF-8 stream, which takes the path's place once the block ends well."""
    require_unmoved(path)
    draft = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("x", encoding="utf-8", newline="") as stream:
                if path.exists():
                    shutil.copymode(path, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            context._bounds.check_size(display_path(path), draft.stat().st_size)
            require_unmoved(path)
            context._commit()
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ToolError(f"{display_path(path)} was not written: {error.strerror}.") from error
