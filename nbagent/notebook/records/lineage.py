"""Which earlier turns a run leaned on, and whether today's conversation still has them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nbagent.core.conversation import Entry
from nbagent.core.wording import one_line, shorten, stems
from nbagent.notebook.records.needs import Needs
from nbagent.notebook.records.provenance import lenders
from nbagent.notebook.records.record import Lean, Record, digest
from nbagent.notebook.records.request import CellRequest

_MOST_TURNS_REMEMBERED = 40
_OPENS_AS_A_SEQUEL = re.compile(
    r"\W*(?:(?:ok|okay|please|no|sorry|actually)\W+)*(?:now|and|but|also|then|just|only|again"
    r"|instead|without|excluding|including|except|(?:what|how) about|(?:do |the )*same"
    r"|(?:by|per|for|in) (?:\w+ )?\w+\W*$)(?!\w)",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(
    r"\b(?:it|them|those|these|again|instead|as (?:before|above|well)|result_\d+"
    r"|the (?:results?|answer|above|former|latter|rest)|the same(?= (?:for|but|with|by|thing)\b)"
    r"|(?:previous|last|earlier) (?:results?|table|query|answer|one)"
    r"|(?:of|from|by|to|in|for|with|than|on) that"
    r"|^\w+ (?:that|this)(?! (?:day|week|month|quarter|year))"
    r"|(?:that|this)(?=\W*$| (?:by|for|as|to|in|with|table|result|one|number|total|list)\b)"
    r"|(?:too|above)(?=\W*$)"
    # With only these words before it, a pronoun has nothing in the prompt to stand for.
    r"|^(?:(?:wh\w+|how|many|much|i?s|are|was|were|do|does|did|show|list|give|find|get|me|the|of"
    r"|sum|total|count|average)\W+)*(?:their|they|its)"
    r"|^how (?:many|much)(?: (?:is|are|was|were) there)?(?: in (?:all|total))?(?=\W*$))\b",
    re.IGNORECASE,
)
# In "totals by region, and save it", the pronoun stays within the prompt.
_FIRST_CLAUSE = re.compile(r"[,;\n]|[.?!] | (?:and|then) ", re.IGNORECASE)
_OWN_QUESTION = re.compile(
    r"\b(?:total|sum|count|how (?:many|much)|average|mean|median|max\w*|min\w*|list|show)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Place:
    turn: str
    # The turns that were before it when the model answered.
    after: frozenset[str] = frozenset()
    needs: Needs | None = None
    # A digest of the edit of its calls, or else of those of the turns that it leaned on.
    edits: str = ""


def place_of(entry: Entry) -> Place:
    """A named agent's turn from outside the magics has only its prompt."""
    place: Place = entry.place or Place(digest(entry.turn.prompt))
    return place


def place_in(record: Record) -> Place:
    edits = [lean.edits for lean in record.follows if lean.edits]
    if record.edited:
        edits = [call.model_dump_json() for call in record.calls]
    after = frozenset(record.after.split())
    return Place(record.turn, after, record.needs, digest(edits) if edits else "")


def turns_before(earlier: Sequence[Entry]) -> str:
    return " ".join(place_of(entry).turn for entry in earlier[-_MOST_TURNS_REMEMBERED:])


def is_a_sequel(prompt: str) -> bool:
    opening = _FIRST_CLAUSE.split(prompt)[0]
    return bool(_OPENS_AS_A_SEQUEL.match(prompt) or _POINTS_BACK.search(opening))


def _said(term: str, text: str) -> bool:
    return bool((stems(term) - {"id"}) & stems(text))


def _columns(needs: Needs | None) -> set[str]:
    return {column for columns in (needs or {}).values() for column in columns}


def leans(entry: Entry, needs: Needs, request: CellRequest) -> tuple[list[Lean], bool]:
    """The turns that it leaned on, and whether its prompt means nothing by itself."""
    earlier, instructions, frames = request.earlier, request.instructions, request.task.frames
    prompt, answered = entry.turn.prompt, [other for other in earlier if other.script.calls]
    terms = _columns(needs) | (needs.keys() if len(frames) > 1 else set())
    unsaid = {term for term in terms if not _said(term, f"{prompt} {instructions}")}
    continues = is_a_sequel(prompt)
    if answered and not request.task.only_these_frames:
        # It reads the new frame that the turn before it made, and does not name it.
        before = answered[-1].script
        continues |= before.output in unsaid & (needs.keys() - before.reads)
    if answered and unsaid == terms and not _OWN_QUESTION.search(prompt):
        last = place_of(answered[-1]).needs or {}
        continues |= bool(unsaid & (_columns(last) | last.keys()))
    chosen = set(answered[-1:] if continues else ()) | lenders(entry, earlier, instructions, frames)

    # A table goes without saying once one of its columns is said.
    borrowed = unsaid if unsaid == terms else unsaid - needs.keys()
    for term in () if continues else borrowed:
        chosen.update([other for other in earlier if _said_and_used(term, other)][-1:])
    read = {source for call in entry.script.calls for source in call.sources.values()}
    found = []
    for other in earlier:
        made = [call for call in reversed(other.script.calls) if call.ref]
        results = {str(call.ref): place for place, call in enumerate(made) if call in read}
        if results or other in chosen:
            said = shorten(one_line(other.turn.prompt), 60)
            place = place_of(other)
            edits = "" if results else place.edits
            found.append(Lean(turn=place.turn, prompt=said, results=results, edits=edits))
    return found, continues


def _said_and_used(term: str, entry: Entry) -> bool:
    needs = place_of(entry).needs or {}
    return term in _columns(needs) | needs.keys() and _said(term, entry.turn.prompt)


@dataclass(frozen=True)
class Fit:
    """How a record sits in today's conversation."""

    # Today's name and value, for each earlier result that its calls read.
    results: Mapping[str, tuple[str, Any]]
    # The turns that it leaned on, and that have not run.
    absent: list[Lean]
    # Those whose query it restated, and that have been corrected since.
    corrected: list[Lean]


def fit(record: Record, earlier: Sequence[Entry]) -> Fit | None:
    """None if the prompt now follows something else, and so may mean something else."""
    places = [place_of(entry) for entry in earlier]
    latest = {place.turn: position for position, place in enumerate(places)}
    absent = [lean for lean in record.follows if lean.turn not in latest]
    start = max((latest.get(lean.turn, -1) for lean in record.follows), default=-1) + 1
    since = [
        p for p, entry in zip(places[start:], earlier[start:], strict=True) if entry.script.calls
    ]
    # Turns that were recorded in one conversation are only out of order.
    strangers = [p for p in since if p.turn not in record.after and record.turn not in p.after]
    turns = [place.turn for place in since]
    if record.continues and (strangers or record.turn in turns or (absent and since)):
        return None
    if record.follows and (record.turn in turns[:-1] or (absent and strangers)):
        return None

    results: dict[str, tuple[str, Any]] = {}
    for lean in record.follows:
        if lean.turn in latest:
            entry = earlier[latest[lean.turn]]
            made = [(c.ref, entry.results[c.ref]) for c in reversed(entry.script.calls) if c.ref]
            if any(place >= len(made) for place in lean.results.values()):
                return None
            results |= {name: made[place] for name, place in lean.results.items()}
    restated = [lean for lean in record.follows if lean.turn in latest and not lean.results]
    corrected = [lean for lean in restated if lean.edits != places[latest[lean.turn]].edits]
    return Fit(results, absent, [] if record.edited else corrected)
