"""Making a record of a run."""

from collections.abc import Mapping
from pathlib import Path

from nbagent.core.calls import Status, was_only_shown, was_refused
from nbagent.core.conversation import Entry, results_of
from nbagent.core.frames import is_frame, is_pandas, labels_of
from nbagent.core.results import RunResult
from nbagent.core.wording import one_line, shorten
from nbagent.notebook.records import lineage
from nbagent.notebook.records.call_text import as_text
from nbagent.notebook.records.folder import slug
from nbagent.notebook.records.needs import needs_of
from nbagent.notebook.records.record import VERSION, Call, Lean, Record, digest
from nbagent.notebook.records.request import CellRequest
from nbagent.notebook.records.terms import terms_of

_LONGEST_PROMPT_KEPT = 200
_MOST_EDITS_REMEMBERED = 20


def draft(request: CellRequest, entry: Entry, result: RunResult) -> Record:
    """Leaves out the attempts that were mended. An unfinished run's is only fit to be edited."""
    frames, done = request.task.frames, entry.script.calls
    tables = {**results_of(request.earlier), **frames}
    read = {
        name for call in done for name in call.tables if is_frame(tables.get(name))
    } - entry.results.keys()
    names = {name for call in done for name in terms_of(call, frames).names}
    needs = needs_of({name: tables[name] for name in read}, names)
    follows, continues = lineage.leans(entry, needs, request)
    direct = [call for call in result.calls if not call._depth and isinstance(call.args, dict)]
    # Not validated, since a run may hold what no record can. Writing it does that.
    return Record.model_construct(
        version=VERSION,
        prompt=shorten(request.prompt.partition("\n")[0], _LONGEST_PROMPT_KEPT),
        flags=request.deciding_flags,
        calls=[
            Call.model_construct(tool=call.name, args=call.args, result=call.ref)
            for call in direct
            if call.status is Status.OK
            or was_refused(call)
            or was_only_shown(call)
            or call is direct[-1]
        ],
        needs=needs,
        follows=follows,
        continues=continues,
        turn=digest(
            one_line(request.prompt), sorted(read & frames.keys()), [f.turn for f in follows]
        ),
        after=lineage.turns_before(request.earlier),
        frames=request.frame_names,
    )


def corrected(base: Record, run: Record, calls: list[Call], typed: Mapping[str, str]) -> Record:
    """The base with a person's calls. `run` is of those, and `typed` has their results' names."""
    follows = {lean.turn: Lean(turn=lean.turn, prompt=lean.prompt) for lean in base.follows}
    for lean in run.follows:
        if results := {typed.get(name, name): place for name, place in lean.results.items()}:
            follows[lean.turn] = lean.model_copy(update={"results": results})
    needs = {typed.get(name, name): kinds for name, kinds in run.needs.items()}
    changes = {"edited": True, "calls": calls, "needs": needs, "follows": list(follows.values())}
    return base.model_copy(update=changes)


def edit_digest(calls: list[Call]) -> str:
    return digest(as_text(calls))


def succeeding(old: Record, new: Record) -> Record:
    edits = dict.fromkeys(old.replaced)
    if old.edited:
        edits.setdefault(edit_digest(old.calls))
    if new.edited:
        edits.pop(edit_digest(new.calls), None)
    return new.model_copy(update={"replaced": list(edits)[-_MOST_EDITS_REMEMBERED:]})


def new_path(request: CellRequest, record: Record) -> Path:
    """The same for two kernels that run the same cell on the same tables, so that one wins."""
    shapes = {
        name: [f"{label} {dtype.kind}" for label, dtype in frame.dtypes.items()]
        if is_pandas(frame)
        else labels_of(frame)
        for name, frame in request.task.frames.items()
    }
    context = record.after if record.follows or record.continues else ""
    variant = digest(shapes, context)[:6]
    return request.folder / f"{slug(record.prompt)}-{request.digest}-{variant}.json"
