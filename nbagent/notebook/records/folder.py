"""The folder of records: one file each, named by its request."""

import json
import os
import re
import uuid
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import from_json

from nbagent.core.access import display_path
from nbagent.core.errors import NbagentError
from nbagent.core.wording import byte_size, one_line, shorten
from nbagent.notebook.records.record import MOST_CALLS, VERSION, Record

LARGEST_RECORD = 1_000_000
_LONGEST_SLUG = 40


class UnreadableError(NbagentError):
    pass


@dataclass(frozen=True)
class Filed:
    path: Path
    record: Record

    @property
    def name(self) -> str:
        return display_path(self.path)


def records_folder(setting: object) -> Path:
    if not isinstance(setting, str | os.PathLike) or "\0" in os.fspath(setting):
        raise NbagentError(f"AgentMagics.records must be the path of a folder, not {setting!r}.")
    folder = Path(setting).expanduser().resolve()
    if Path.cwd().resolve().is_relative_to(folder):
        raise NbagentError(
            "AgentMagics.records must be a folder of its own, since no tool can write there. "
            'Try "records".'
        )
    return folder


def slug(prompt: str) -> str:
    words = "-".join(re.findall(r"[a-z0-9]+", prompt.lower()))
    return f"{words}-"[: _LONGEST_SLUG + 1].rpartition("-")[0] or "prompt"


def records_of(folder: Path, request: str) -> list[Filed]:
    try:
        names = sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise UnreadableError(
            f"{display_path(folder)} cannot be read: {error.strerror}."
        ) from error
    own = re.compile(rf"[^.].*-{request}-\w+\.json")
    found = (_read(folder / name) for name in names if own.fullmatch(name))
    return [filed for filed in found if filed]


def _read(path: Path) -> Filed | None:
    try:
        if path.stat().st_size > LARGEST_RECORD or not path.is_file():
            raise ValueError(f"it is not a file of at most {byte_size(LARGEST_RECORD)}")
        data = from_json(path.read_text(encoding="utf-8-sig"))
        version = data.get("version") if isinstance(data, dict) else None
        if isinstance(version, int) and version > VERSION:
            raise UnreadableError(
                f"The record {display_path(path)} is of a newer version, {version}, and this "
                f"nbagent reads up to {VERSION}. It is left as it is. Upgrade nbagent."
            )
        return Filed(path, Record.model_validate(data))
    except FileNotFoundError:
        return None  # another kernel has just replaced it
    except (OSError, ValueError) as error:
        raise UnreadableError(
            f"The record {display_path(path)} is damaged ({_fault(error)}). It is left as it is. "
            "Restore it, or delete it to ask the model again."
        ) from error


def _fault(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return shorten(one_line(f"{'.'.join(map(str, first['loc']))} {first['msg']}"), 100)
    return one_line(getattr(error, "strerror", None) or error)


def write(path: Path, record: Record) -> None:
    """Whole or not at all. Raises an OSError, or a ValueError for what cannot be stored."""
    fields = record.model_dump(exclude_defaults=True)
    try:
        data = (json.dumps(fields, indent=2, ensure_ascii=False, allow_nan=False) + "\n").encode()
    except (TypeError, ValueError) as error:
        raise ValueError("an argument is not JSON") from error
    if len(data) > LARGEST_RECORD or len(record.calls) > MOST_CALLS:
        raise ValueError(
            f"a record holds at most {MOST_CALLS} calls and {byte_size(LARGEST_RECORD)}"
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with draft.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
