"""The files that a path, a folder or a glob stands for."""

import glob
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from nbagent.core.access import display_path
from nbagent.core.errors import ToolError
from nbagent.core.path_rules import real
from nbagent.core.wording import listing, plural, suggestion

_MOST_FILES = 10_000
_TABLE = re.compile(
    r"\.(?:csv|tsv|tab|txt|psv|xls[xmb]?|ods|parquet|pq|json|jsonl|ndjson|gz|bz2|xz|zst|zip)$",
    re.IGNORECASE,
)
_NO_DATA = re.compile(
    r"[.~]|_SUCCESS|_metadata|_common_metadata|thumbs\.db|desktop\.ini", re.IGNORECASE
)


@dataclass(frozen=True)
class Sources:
    # By the name that each has in the `source_file` column.
    files: dict[str, Path]
    many: bool
    doubts: list[str]


def _in_natural_order(paths: list[Path]) -> list[Path]:
    """So that 2.csv comes before 10.csv."""
    return sorted(
        paths, key=lambda p: (re.sub(r"\d+", lambda n: n[0].zfill(20), str(p).lower()), p)
    )


def sources_of(path: Path, readable: Callable[[Path], bool] = lambda path: True) -> Sources:
    """A file that is not `readable` is counted, and never named."""
    try:
        return _sources(path, readable)
    except OSError as error:
        raise ToolError(f"{display_path(path)} cannot be reached: {error.strerror}.") from error


def _sources(path: Path, readable: Callable[[Path], bool]) -> Sources:
    if path.is_file():
        return Sources({path.name: path}, many=False, doubts=[])
    if path.is_dir():
        root, found = path, path.iterdir()
    elif glob.has_magic(str(path)) and not path.exists():
        root = next(parent for parent in path.parents if parent.is_dir())
        pattern = str(path.relative_to(root))
        found = (
            root / name for name in glob.iglob(_any_case(pattern), root_dir=root, recursive=True)
        )
    else:
        raise ToolError(_missing(path, readable))
    entries = list(islice((p for p in found if not _NO_DATA.match(p.name)), _MOST_FILES + 1))
    if len(entries) > _MOST_FILES:
        raise ToolError(f"{display_path(path)} has more than {plural(_MOST_FILES, 'file')}.")
    allowed = [entry for entry in entries if readable(real(entry.parent) / entry.name)]
    barred = plural(len(entries) - len(allowed), "file")
    doubts = [f"Not read, as out of reach: {barred}."] * (len(allowed) < len(entries))
    entries = allowed
    wanted = re.search(r"\.\w+$", path.name) if root != path else None
    files = {
        entry.relative_to(root).as_posix(): entry
        for entry in _in_natural_order(entries)
        if entry.is_file() and (wanted or _TABLE.search(entry.name))
    }
    taken = set(files.values())
    others = sorted(
        e.name + "/" * e.is_dir()
        for e in entries
        if e not in taken and (root == path or e.is_file())
    )
    if not files:
        held = f" It has {listing(others, 5)}." if others else ""
        cause = f"There is no file of a table in {display_path(path)}.{held}"
        raise ToolError(" ".join([cause, *doubts]))
    doubts += [f"Not read, as no file of a table: {listing(others, 5)}."] if others else []
    return Sources(files, many=True, doubts=doubts)


def _any_case(pattern: str) -> str:
    """Windows saves some exports as .CSV."""
    stem, suffix = os.path.splitext(pattern)
    return stem + "".join(
        f"[{c.lower()}{c.upper()}]" if c.isalpha() and suffix[1:].isalnum() else c for c in suffix
    )


def _missing(path: Path, readable: Callable[[Path], bool]) -> str:
    if path.exists():
        return f"{display_path(path)} is a pipe, socket or device, and not a file."
    beside = islice(path.parent.glob("[!.]*"), _MOST_FILES)
    near = [p.name for p in beside if _TABLE.search(p.name) and readable(p)]
    hint = f" {suggestion(path.name, sorted(near))}" if near else ""
    return f"There is no file {display_path(path)}.{hint}"
