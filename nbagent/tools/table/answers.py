"""The model's answers about texts, kept as they finish. Each question has a file."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from nbagent.core.access import display_path
from nbagent.core.errors import ToolError

VERSION = 1


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


class Answers:
    def __init__(self, records: Path, question: Mapping[str, Any]) -> None:
        # Part of the stored format: with any other digest, no earlier answer would be found.
        self.path = (
            records / "answers" / f"{_digest(json.dumps(question, sort_keys=True))[:16]}.jsonl"
        )
        self._known: dict[str, Any] = {}
        with suppress(FileNotFoundError, NotADirectoryError):
            for line in self.path.read_bytes().splitlines():
                self._take(line)

    def _take(self, line: bytes) -> None:
        # A kill can cut the last line short, and a merge can leave its marks.
        with suppress(ValueError, KeyError, TypeError):
            entry = json.loads(line)
            if entry["version"] > VERSION:
                raise ToolError(
                    f"{display_path(self.path)} is of a newer version. Upgrade nbagent.",
                    recoverable=False,
                )
            self._known.setdefault(entry["sha256"], entry["answer"])

    def __contains__(self, text: str) -> bool:
        return _digest(text) in self._known

    def __getitem__(self, text: str) -> Any:
        return self._known[_digest(text)]

    def add(self, text: str, answer: Any) -> None:
        entry = {"version": VERSION, "sha256": _digest(text), "answer": answer}
        self._known[_digest(text)] = answer
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab+") as stream:
            stream.seek(max(stream.tell() - 1, 0))
            unfinished = stream.read(1) not in (b"", b"\n")
            stream.write(b"\n" * unfinished + json.dumps(entry).encode() + b"\n")
