"""A record, as it is stored. It may come from a stranger's repository, so it is only data."""

import hashlib
import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

VERSION: Literal[1] = 1
MOST_CALLS = 200

ResultName = Annotated[str, StringConstraints(pattern=r"^result_\d{1,9}$")]


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)


class Call(_Part):
    tool: str
    args: dict[str, Any]
    result: ResultName | None = None


class Lean(_Part):
    """An earlier turn that a run depended on."""

    turn: str
    prompt: str
    # Those of its results that the calls read, each with its place counted from the last.
    results: dict[ResultName, Annotated[int, Field(ge=0)]] = {}
    # A digest of its edits at the time. Calls that restate its query do not follow a later edit.
    edits: str = ""


class Record(_Part):
    version: Literal[1]
    # For people, and shortened. The file's name holds a digest of the whole request.
    prompt: str
    flags: str = ""
    edited: bool = False
    # Digests of the edits that were the record before, whose cells may still be in the notebook.
    replaced: list[str] = []
    calls: list[Call] = Field(min_length=1, max_length=MOST_CALLS)
    # Each table that is read, with the kind of each column that is named.
    needs: dict[str, dict[str, str]] = {}
    follows: list[Lean] = []
    # The prompt means nothing by itself, so it matters what comes right before it.
    continues: bool = False
    # This turn's id, then those of the turns before it, and the frames that were there.
    turn: str
    after: str = ""
    frames: list[str] = []
