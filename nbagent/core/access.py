"""Which files a tool's path parameters may reach."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from nbagent.core.params import Mode
from nbagent.core.wording import listing

PathName = str | os.PathLike[str]


def _roots(entries: PathName | Iterable[PathName]) -> tuple[str, ...]:
    every = [entries] if isinstance(entries, str | os.PathLike) else entries
    return tuple(os.fspath(entry) for entry in every)


class Access:
    """The folders or files that may be read and written. Hidden ones have to be named."""

    def __init__(
        self, read: Iterable[PathName] = (".",), write: Iterable[PathName] = (".",)
    ) -> None:
        self.read, self.write = _roots(read), _roots(write)


def refusal(accesses: Sequence[Access], mode: Mode, path: Path) -> str | None:
    """Why a resolved path is out of reach, or None if every Access allows it."""
    return next(filter(None, (_refusal(one, mode, path) for one in accesses or [Access()])), None)


def _refusal(access: Access, mode: Mode, path: Path) -> str | None:
    names = access.read if mode == "read" else access.write
    roots = [Path(name).expanduser().resolve() for name in names]
    inside = [path.relative_to(root) for root in roots if path.is_relative_to(root)]
    if not inside:
        places = listing("the working folder" if name == "." else name for name in names)
        return f"{path} is outside the places allowed for {mode} access: {places}."
    if all(any(part.startswith(".") for part in relative.parts) for relative in inside):
        return f"{display_path(path)} is hidden, and Access({mode}=…) does not name it."
    return None


def display_path(path: Path) -> str:
    here = Path.cwd().resolve()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
