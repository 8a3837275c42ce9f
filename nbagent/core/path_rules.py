"""Which files an Access allows, and which are nbagent's own."""

import os
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from nbagent.core.access import Access, PathName, display_path
from nbagent.core.wording import listing

Mode = Literal["read", "write", "delete"]

_ANY_START = re.compile(r"^(?:(?:\.|\*+)/)+")


def real(name: PathName) -> Path:
    """Absolute, with `~`, links and `..` resolved."""
    return Path(os.path.realpath(os.path.expanduser(name)))


def _folded(path: PathName) -> str:
    """Many file systems ignore case and the spelling of accents, so what forbids must too."""
    return unicodedata.normalize("NFC", os.fspath(path).replace(os.sep, "/")).casefold()


def _lies_in(path: Path, place: Path) -> bool:
    return f"{_folded(path)}/".startswith(f"{_folded(place).rstrip('/')}/")


class _Blocked:
    """Covers what it matches, at any depth, and all below that."""

    def __init__(self, pattern: str) -> None:
        self.pattern, self._place = pattern, real(pattern)
        self._anchored = self._globs(_folded(self._place), "")
        self._floating = self._globs(_ANY_START.sub("", _folded(pattern)), "*/")

    @staticmethod
    def _globs(pattern: str, start: str) -> set[str]:
        return {f"{start}{p.rstrip('/')}/*" for p in (pattern, pattern.replace("**/", ""))}

    def covers(self, path: Path, tails: Iterable[Path]) -> bool:
        return (
            _lies_in(path, self._place)
            or any(fnmatchcase(f"{_folded(path)}/", glob) for glob in self._anchored)
            or any(fnmatchcase(f"/{_folded(t)}/", glob) for t in tails for glob in self._floating)
        )


class PathRules:
    """One Access for one mode, with its places resolved as they are now."""

    def __init__(self, access: Access, mode: Mode) -> None:
        self._deleting_denied = mode == "delete" and not access.delete
        self._key = "read" if mode == "read" else "write"
        self._names = access.read if mode == "read" else access.write
        self._roots = [real(name) for name in self._names]
        self._blocked = [_Blocked(pattern) for pattern in access.blocked]

    def refusal(self, path: Path) -> str | None:
        """Why a resolved path is out of reach."""
        if self._deleting_denied:
            return "Deleting is not allowed. Access(delete=True) would allow it."
        inside = [path.relative_to(root) for root in self._roots if path.is_relative_to(root)]
        if not inside:
            places = listing("the working folder" if n == "." else n for n in self._names)
            return f"{path} is outside the places allowed for {self._key} access: {places}."
        if all(any(part.startswith(".") for part in tail.parts) for tail in inside):
            return f"{display_path(path)} is hidden, and Access({self._key}=…) does not name it."
        return self.block(path)

    def block(self, path: Path) -> str | None:
        if not self._blocked:
            return None
        # Not the folders above these, or "*secret*" would block all of ~/secretary/project.
        bases = [*self._roots, Path.cwd(), *([] if os.path.isdir(path) else [path.parent])]
        tails = [path.relative_to(base) for base in bases if base in path.parents]
        for blocked in self._blocked:
            if blocked.covers(path, tails):
                return f"{display_path(path)} is blocked by the pattern {blocked.pattern}."
        return None


def would_change(path: Path, mode: Mode, protected: Path) -> bool:
    """Whether changing the path would change a protected file, or anything in such a folder."""
    protected = real(protected)
    if _lies_in(path, protected) or (mode == "delete" and _lies_in(protected, path)):
        return True
    with suppress(OSError):
        if path.is_file() and path.stat().st_nlink > 1:
            files = protected.rglob("*") if protected.is_dir() else [protected]
            return any(file.exists() and path.samefile(file) for file in files)
    return False
