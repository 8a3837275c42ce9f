"""Digests of texts and of files."""

import hashlib
import re
from typing import Any

from nbagent.core.access import display_path
from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.params import ReadPath, Text
from nbagent.core.risk import SideEffect
from nbagent.core.tool import Traits
from nbagent.core.wording import listing
from nbagent.tools.builtin import builtin, on_values

_ALGORITHMS = (
    "md5",
    "sha1",
    "sha224",
    "sha256",
    "sha384",
    "sha512",
    "sha3_256",
    "sha3_512",
    "blake2b",
    "blake2s",
)


def _digest(algorithm: str) -> Any:
    for name in _ALGORITHMS:
        if name.replace("_", "") == re.sub(r"[-_ ]", "", algorithm.lower()):
            return hashlib.new(name, usedforsecurity=False)
    raise ToolError(f"There is no algorithm {algorithm}. Choose {listing(_ALGORITHMS)}.")


@on_values(
    "security", r"\bhash(?:e[sd])?\b|\bsha-?\d|\bmd5|digest|blake2", text="abc", algorithm="sha256"
)
def hash(text: Text, algorithm: str = "sha256") -> str:
    """The digest of a text's UTF-8, in hex."""
    digest = _digest(algorithm)
    digest.update(text.encode())
    return str(digest.hexdigest())


@builtin(
    "security",
    Traits(
        {"path": "notes.txt"},
        on_cue=True,
        cue=r"checksum|(?:hash|sha-?\d+|md5)\b.*(?:\bfile|\w\.[a-z]{2,7}\b(?<!\.com))",
    ),
    side_effect=SideEffect.LOCAL_READ,
)
def checksum(path: ReadPath, context: ToolContext, algorithm: str = "sha256") -> str:
    """The digest of a file, in hex."""
    digest = _digest(algorithm)
    try:
        with path.open("rb") as stream:
            while block := stream.read(2**22):
                context.check()
                digest.update(block)
    except OSError as error:
        raise ToolError(f"{display_path(path)} was not read: {error.strerror}.") from error
    return str(digest.hexdigest())
