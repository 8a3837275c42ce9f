"""Choosing among the records of one request, by today's conversation and tables."""

from dataclasses import dataclass

from nbagent.core.frames import is_frame
from nbagent.core.wording import one_line, shorten
from nbagent.core.workspace import further_name
from nbagent.notebook.records import lineage
from nbagent.notebook.records.folder import Filed, records_of
from nbagent.notebook.records.needs import drift
from nbagent.notebook.records.record import Lean
from nbagent.notebook.records.request import CellRequest


@dataclass(frozen=True)
class Match:
    filed: Filed
    fit: lineage.Fit
    # Why it cannot run today.
    drift: str | None


def quoted(lean: Lean) -> str:
    return f"“{shorten(one_line(lean.prompt), 60)}”"


def find(request: CellRequest) -> tuple[Match | None, str]:
    """The best record, and a sentence on one that does not fit."""
    found = [_matched(filed, request) for filed in records_of(request.folder, request.digest)]
    matches = [match for match in found if isinstance(match, Match)]
    near_miss = next((miss for miss in found if isinstance(miss, str)), "")
    return max(matches, key=lambda match: _rank(match, request), default=None), near_miss


def _matched(filed: Filed, request: CellRequest) -> Match | str:
    record = filed.record
    if not (fit := lineage.fit(record, request.earlier)):
        before = quoted(record.follows[-1]) if record.follows else "no other prompt"
        return f"It has one for when it follows {before}."
    tables = {**{name: value for name, (_, value) in fit.results.items()}, **request.task.frames}
    results = {name for lean in record.follows for name in lean.results}
    further = tuple(further_name(name, "") for name in results)
    absent = record.needs.keys() - tables.keys() - results
    if missing := [name for name in absent if not name.startswith(further)]:
        return f"It has one over the frame {one_line(min(missing))}, which is not here."
    if fit.corrected:
        return Match(
            filed, fit, f"it follows {quoted(fit.corrected[-1])}, whose calls have changed"
        )
    needs = {name: kinds for name, kinds in record.needs.items() if is_frame(tables.get(name))}
    return Match(filed, fit, next(map(one_line, drift(needs, tables)), None))


def _rank(match: Match, request: CellRequest) -> tuple[float, ...]:
    record, here = match.filed.record, set(request.frame_names)
    alike = len(here.intersection(record.frames)) / max(len(here.union(record.frames)), 1)
    return (
        not match.drift,
        not match.fit.absent,
        alike == 1,
        record.edited,
        len(record.follows),
        alike,
    )
