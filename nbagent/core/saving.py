"""Comparing what was asked to be saved, and what was said to be, with what was."""

import re
from collections.abc import Mapping, Sequence

from nbagent.core.calls import Status, ToolResult
from nbagent.core.frames import is_frame
from nbagent.core.tool import Tool
from nbagent.core.workspace import RESULT_NAME

_FILE = re.compile(
    r"(?<![\w.-])[\w.-]+\.(?:csv|tsv|xlsx?|parquet|jsonl?|txt|md|html|pdf|png)\b", re.IGNORECASE
)
_CLAUSE_END = re.compile(r"[.!?;](?:\s|$)|\n|\bbut\b", re.IGNORECASE)
_ORDER = re.compile(
    r"\b(?:save|overwrite|export|store|dump|put|write(?! (?:me )?(?:an? |the )?(?:query|sql)))\b",
    re.IGNORECASE,
)
# What stands between the verb and a file that is written, as against one that is read.
_DESTINATION = re.compile(
    r"(?:^|\b(?:as|to|in|into|under|at|called|named|file|\.\w+ and)):?\s+\S*$", re.IGNORECASE
)
_CLAIM = re.compile(
    r"\b(?:(?P<sure>saved|exported|overwr(?:itten|ote))"
    r"|written|wrote|stored|created|generated|updated|put|(?:is|are)(?: now)?(?: available)? in)\b",
    re.IGNORECASE,
)
_PLACE = re.compile(r"\b(?:file|csv|disk|spreadsheet|workbook)s?\b", re.IGNORECASE)
# A word shortly before the verb that undoes it: "was not saved", "can be saved", "don't save".
_UNDONE = re.compile(
    r"(?:\b(?:not|never|nothing|cannot|unable|failed|can|could|would|should|if|whether)|n['’]t)\b"
    r"(?:\W+\w+){0,3}\W*$|\bno(?: \w+){1,2} (?:was|were|is|has been|have been) $",
    re.IGNORECASE,
)
# "Customers saved $12" and "the most exported product" are about the data.
_PASSIVE_OR_OWN = re.compile(
    r"(?:^|[,:]|\b(?:and|I|I['’]ve|have|has|been|is|are|was|were|now|successfully|also))\W*$",
    re.IGNORECASE,
)
_AMOUNT = re.compile(r"\s+(?:the most|an average|a total|[$€£]?[\d.,]++(?! (?:row|record)))")


def _stated(clause: str, verb: re.Match[str]) -> bool:
    return not _UNDONE.search(clause[: verb.start()])


def files_asked_for(prompt: str) -> list[str]:
    return [
        name[0]
        for clause in _CLAUSE_END.split(prompt)
        if (verb := _ORDER.search(clause)) and _stated(clause, verb)
        for name in _FILE.finditer(clause, verb.end())
        if _DESTINATION.search(clause[verb.end() : name.start()])
    ]


def _writes(results: Sequence[ToolResult], tools: Mapping[str, Tool]) -> list[ToolResult]:
    return [r for r in results if r.name in tools and not tools[r.name].read_only]


def _covers(write: ToolResult, tools: Mapping[str, Tool], name: str) -> bool:
    # Only a built-in tool's receipt is known to name its file; another tool may have written any.
    if not tools[write.name]._traits.effect:
        return True
    return name.lower() in _FILE.findall(f"{write.args} {write.value}".lower())


def files_left_unwritten(
    prompt: str, results: Sequence[ToolResult], tools: Mapping[str, Tool]
) -> list[str]:
    """Files that the prompt asks for, and that were neither written nor refused."""
    settled = [w for w in _writes(results, tools) if w.status in (Status.OK, Status.DENIED)]
    return [n for n in files_asked_for(prompt) if not any(_covers(w, tools, n) for w in settled)]


def reminder(
    prompt: str, results: Sequence[ToolResult], offered: Sequence[str], tools: Mapping[str, Tool]
) -> str:
    """Small models forget the second half of "compute it and save it"."""
    unwritten = files_left_unwritten(prompt, results, tools)
    if unwritten and "write_table" in offered and is_frame(results[-1].value):
        return f"\n{unwritten[0]} is not saved yet."
    return ""


def _claims_a_save(clause: str) -> bool:
    for verb in _CLAIM.finditer(clause):
        if not _stated(clause, verb):
            continue
        if _FILE.search(clause) or _PLACE.search(clause):
            return True
        if (
            verb["sure"]
            and _PASSIVE_OR_OWN.search(clause[: verb.start()])
            and not _AMOUNT.match(clause, verb.end())
            and not RESULT_NAME.search(clause, verb.end())
        ):
            return True
    return False


def false_claims(text: str, results: Sequence[ToolResult], tools: Mapping[str, Tool]) -> list[str]:
    claims = [clause for clause in _CLAUSE_END.split(text) if _claims_a_save(clause)]
    done = [write for write in _writes(results, tools) if write.status is Status.OK]
    if claims and not done:
        return ["The answer says that something was saved, but nothing was written."]
    return [
        f"The answer says that {name} was saved, but it was not written."
        for name in dict.fromkeys(_FILE.findall("\n".join(claims)))
        if not any(_covers(write, tools, name) for write in done)
    ]
