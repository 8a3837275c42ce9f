"""A nearby column, given in the place of the one that was asked for.

Where the tables lack that one, these only warn: a second try would put something else there.
"""

import re
from collections.abc import Iterator

from sqlglot import exp

from nbagent.core.intent import Slip
from nbagent.core.wording import listing, stems
from nbagent.tables.mending.draft import Draft
from nbagent.tables.mending.values import texts_of
from nbagent.tables.names import identifier

_OF_A_STATISTIC = stems(
    "total sum avg average mean median min max num number count of per by highest lowest most "
    "recent latest earliest standard deviation value"
)
_ANY_MEASURE = stems("amount value total")
_SUBJECT = re.compile(r"(?i)^which (?P<which>\w+ \w+)(?= \w)|\bmost common (\w+(?: \w+)?)")
_NO_SUBJECT = stems(
    "of one is are was were has have had do does did in on at across among for per by the all "
    "two three four five top row record item entry thing kind type category group value name "
    "person people year quarter month week weekday day date hour time "
    "sold made got took came went can will would should"
)


def another_measure(draft: Draft, select: exp.Select) -> Iterator[Slip]:
    for part in select.expressions:
        uses, claimed = list(part.find_all(exp.Column)), stems(part.alias) - _OF_A_STATISTIC
        if len(claimed) < 2 or len(uses) != 1 or not claimed <= draft.words - draft.schema_words:
            continue
        stored = draft.stored(uses[0])
        is_described = stored and stored[1].frame.attrs.get("columns")
        if not (
            is_described
            or part.find(exp.Count)
            or stems(uses[0].name) & (draft.words | _ANY_MEASURE)
        ):
            yield Slip(f"No column is called {part.alias}, so {uses[0].name} was taken for it.")


def passed_over_measure(draft: Draft, select: exp.Select) -> Iterator[Slip]:
    """No word of the prompt is in the column that is added up, and one is in just one other."""
    calls = select.find_all(exp.Sum, exp.Avg, exp.Median)
    taken = {use.name for call in calls for use in call.find_all(exp.Column)}
    others = stems(" ".join([*draft.frames, *draft.used]))
    if len(taken) != 1 or draft.earlier or stems(*taken) & draft.words:
        return
    columns = draft.columns_in(select)
    spoken = draft.words - others - _OF_A_STATISTIC - _NO_SUBJECT - stems("id no code")
    named = [column for column in columns if stems(column.name) & spoken]
    is_a_number = any(c.name in taken and c.values.dtype.kind in "iuf" for c in columns)
    if is_a_number and len(named) == 1 and named[0].values.dtype.kind in "iuf":
        name = named[0].name
        yield Slip(
            f"The prompt speaks of {name}, and the query takes {taken.pop()}.",
            f"Use {identifier(name)}.",
        )


def another_subject(draft: Draft, select: exp.Select) -> Iterator[Slip]:
    """Of "which pilot …", where nothing is called pilot."""
    said, parts = _SUBJECT.search(draft.prompt), (part.unalias() for part in select.expressions)
    shown = [stored[1] for stored in map(draft.stored, parts) if stored]
    if not (said and shown and select.args.get("limit")):
        return
    words = (said["which"] or said[2]).split()
    known = draft.schema_words | stems(draft.earlier)
    if stems(" ".join(words)) & known or any(c.frame.attrs.get("columns") for c in shown):
        return
    texts = (text for column in draft.columns_in(select) for text in texts_of(column)[:50])
    subject = words[0] if said["which"] else words[-1]
    # As dept is of department.
    is_abbreviated = any(
        re.match(".*".join(word), subject.lower()) for c in shown for word in stems(c.name)
    )
    is_a_noun = subject.isalpha() and not re.search("[^e]ed$", subject)
    is_known = is_abbreviated or stems(subject) & (_NO_SUBJECT | stems(" ".join(texts)))
    if is_a_noun and not is_known:
        taken = listing(column.name for column in shown)
        yield Slip(f"No column is called {subject}, so {taken} was taken for it.")
