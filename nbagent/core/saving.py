"""Comparing what was asked to be saved, and what was said to be, with what was."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from nbagent.core.calls import Status, ToolResult
from nbagent.core.risk import SideEffect
from nbagent.core.tool import Tool
from nbagent.core.workspace import RESULT_NAME

FALSE_CLAIM = "The answer says that"
_SETTLED = (Status.OK, Status.DENIED, Status.PENDING, Status.CANCELLED)


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_FILE = _words(r"(?<![\w./~-])[\w./~-]+\.(?:csv|tsv|xlsx?|parquet|jsonl?|txt|md|html|pdf|png)\b")
_CLAUSE_END = _words(r"[.!?;](?:\s|$)|\n|\bbut\b")
# An order, as against "total by store" or "how much did they save".
_ORDER = _words(
    r"(?:^|[,:&]|\b(?:and|then|please|also|now|just|you|(?<!not )to))\s*"
    r"(?:save|overwrite|export|store|dump|put|write(?! (?:me )?(?:an? |the )?(?:query|sql)))\b"
)
_PLAIN_SAVE = _words(
    r"(?:(?:now|please) )*(?:save|export|write|store) (?:the )?(\w+)(?: table| frame)? "
    r"(?:as|to|in|into) \S+\.csv\W*"
)
_SOURCE = _words(r"\b(?:from|of|like|than)\W+$")
_FORBIDS = _words(r"(?:\bnot|\bnever|\bwithout|n['’]t) (?:overwrit|replac|touch|chang|modif)[^,]*")
_CLAIM = _words(
    r"\b(?:(?P<sure>saved|exported|overwr(?:itten|ote)|written|wrote)|stored|created|generated"
    r"|updated|put|find \w+ in|now (?:contains|holds|has)|(?:is|are)(?: now)?(?: available)? in)\b"
)
_PLACE = _words(r"\b(?:file|csv|disk|spreadsheet|workbook)s?\b")
# Words just before the verb that undo it: "was not saved", "can be saved", "no file was written".
_UNDONE = _words(
    r"(?:\b(?:not|never|nothing|cannot|unable|failed|can|could|would|should)|n['’]t)"
    r"(?: (?:be|been|being|get|yet|to|was|were|has|have|\w+ly))* $"
    r"|\bno(?: \w+){1,2} (?:was|were|is|has been|have been) $|\b(?:if|whether)\b[^,]*$"
)
# With no file in sight, "customers saved $12" and "wheat was exported" are about the data.
_OUR_WORK = _words(
    r"(?:^|[,:]|\b(?:and|I|I['’]ve|it|they|results?|table|data|rows|output|everything))\W*"
    r"(?:(?:have|has|been|is|are|was|were|now|also|\w+ly) )*$"
)
_AMOUNT = _words(r"\s+(?:the most|an average|a total|[$€£]?[\d.,]++(?! (?:row|record)))")


def _destinations(text: str) -> list[str]:
    return [name[0] for name in _FILE.finditer(text) if not _SOURCE.search(text[: name.start()])]


def _files_asked_for(prompt: str) -> list[str]:
    orders = filter(None, map(_ORDER.search, _CLAUSE_END.split(_FORBIDS.sub("", prompt))))
    return [name for order in orders for name in _destinations(order.string[order.end() :])]


def is_plain_save(prompt: str, frames: Collection[str]) -> bool:
    """Whether the prompt asks for nothing but to save a table that exists."""
    match = _PLAIN_SAVE.fullmatch(prompt.strip())
    if match and match[1].lower() in ("it", "that", "this", "result"):
        return any(map(RESULT_NAME.fullmatch, frames))
    return bool(match and match[1] in frames)


def protected_part(prompt: str) -> str:
    """The parts of a prompt that say to leave something alone."""
    clauses = _CLAUSE_END.split(prompt)
    return "\n".join(part for clause in clauses for part in _FORBIDS.findall(clause))


def _claims_a_save(clause: str) -> bool:
    for verb in _CLAIM.finditer(clause):
        before = clause[: verb.start()]
        if _UNDONE.search(before) and not verb[0].lower().startswith("find"):
            continue
        if _FILE.search(clause) or _PLACE.search(clause):
            return True
        if (
            verb["sure"]
            and _OUR_WORK.search(before)
            and not _AMOUNT.match(clause, verb.end())
            and not RESULT_NAME.search(clause, verb.end())
        ):
            return True
    return False


def _is_named(written: str, name: str) -> bool:
    path = Path(written).expanduser()
    if "/" in name:
        return path.resolve() == Path(name).expanduser().resolve()
    # A name with spaces is read from its last word.
    return f" {path.name}".lower().endswith(f" {name.lower()}")


@dataclass(frozen=True)
class Saves:
    """The calls of one run, read for what they wrote."""

    prompt: str
    results: Sequence[ToolResult]
    tools: Mapping[str, Tool]

    def _writes(self, statuses: Collection[Status]) -> list[ToolResult]:
        known = (r for r in self.results if r.status in statuses and r.name in self.tools)
        return [result for result in known if not self.tools[result.name].read_only]

    def _covers(self, write: ToolResult, name: str) -> bool:
        texts = _FILE.findall(f"{list(write.args.values())} {write.value}")
        if any(_is_named(text, name) for text in texts):
            return True
        # A user's tool may write a file that its call does not mention.
        tool = self.tools[write.name]
        declared = tool.side_effect is not SideEffect.UNKNOWN
        return not tool._traits.effect and (declared or Path(name).expanduser().exists())

    def unwritten(self, settled: Collection[Status] = _SETTLED) -> list[str]:
        """Files that the prompt asks for, with no call that ended in a settled way."""
        writes = self._writes(settled)
        asked = _files_asked_for(self.prompt)
        return [name for name in asked if not any(self._covers(w, name) for w in writes)]

    def false_claims(self, text: str, earlier_receipts: str = "") -> list[str]:
        claims = [clause for clause in _CLAUSE_END.split(text) if _claims_a_save(clause)]
        names = dict.fromkeys(name for claim in claims for name in _destinations(claim))
        done = self._writes([Status.OK])
        # Recalling an earlier save is true, unless this prompt asks for another.
        asks_again = _ORDER.search(self.prompt) or self._writes(set(Status) - {Status.OK})
        recalled = [] if asks_again else _FILE.findall(earlier_receipts)
        if claims and not done and not (names and names.keys() <= set(recalled)):
            return [f"{FALSE_CLAIM} something was saved, but nothing was written."]
        return [
            f"{FALSE_CLAIM} {name} was saved, but it was not written."
            for name in names
            if name not in recalled and not any(self._covers(write, name) for write in done)
        ]
