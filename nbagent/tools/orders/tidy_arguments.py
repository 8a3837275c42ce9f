"""The arguments of a clean-up or reshape. Where the order settles them all, no model is asked."""

import re
from typing import Any

from nbagent.core.agenda import Narrowing
from nbagent.core.glimpse import glimpse
from nbagent.core.wording import stems
from nbagent.tools.orders.ask import (
    LITERAL,
    Arguments,
    Subject,
    column_names,
    mentioned,
    one_of,
    some_of,
    spelling,
    without_names,
)
from nbagent.tools.orders.cues import EACH
from nbagent.tools.orders.options import AGGREGATES

_PLACED = r"s? (?:goes |going |go )?(?:as|in|on|for|into|along|across|down) (?:the |separate )?"
_PLACING = r" ?(?:=|:|are|is|by|per|for each|for every|for) ?(?:the )?"
_ROLES = {
    "rows": (r"(?:rows?|side|left|index)\b", r"s? down\b"),
    "columns": (
        r"(?:columns?|top|headers?)\b",
        r"s? (?:across\b(?! the rows)|(?:is|as|becomes|gets) a column)",
    ),
}
_TOTAL_OF = rf"(?i:{'|'.join(AGGREGATES.values())})\w* (?:of )?(?:the )?"
_KEY_TOLD_FIRST = re.compile(
    r"(?i)(.+?) (?:is|are|appears?|occurs?|shows? up|ha(?:s|ve))\b.*\beach(?: one| of them)?\W*$"
)
_IS_NO_MEASURE = re.compile(r"(?:^|[ _]|(?<=[a-z])(?=[A-Z]))(?i:id|no|code|year|total)$")
_NUMBER = re.compile(r"(?<![\w.,-])-?\d+(?:\.\d+)?(?![\w%]|[.,]\d)")


def _said(order: Subject, text: str, kinds: str = "") -> list[str]:
    """The columns that the text names, in its order. `fee` is not named by "lab fee"."""
    places = {}
    for label in sorted(order.labels, key=len, reverse=True):
        if found := re.search(spelling(label), text):
            places[label] = found.start()
            text = re.sub(spelling(label), lambda name: "#" * len(name[0]), text)
    named = sorted(places, key=places.__getitem__)
    return [label for label in named if not kinds or _kind(order, label) in kinds]


def _kind(order: Subject, label: str) -> str:
    heads = (glimpse(order.frames[name]).head for name in order.subjects)
    kinds = (t.kind for head in heads for name, t in head.dtypes.items() if str(name) == label)
    return next(kinds, "O")


def _holder(order: Subject, labels: list[str]) -> Arguments:
    holders = [name for name in order.subjects if {*labels} <= {*column_names(order.frames[name])}]
    return {"frame": one_of(holders)} if holders else {}


def _exactly(labels: list[str]) -> dict[str, Any]:
    """Of several, one may be named for another reason, so the model chooses."""
    return one_of([labels]) if len(labels) == 1 else some_of(labels)


def named_columns(order: Subject, arguments: Arguments) -> Arguments:
    named = _said(order, order.ask.clause) or order.named
    return arguments | _holder(order, named) | ({"columns": _exactly(named)} if named else {})


def convert(order: Subject, arguments: Arguments) -> Narrowing:
    """Due again for each column that the clause is about, and never for one that is right."""
    from nbagent.tables.values.cells import likely_type

    ask, done = order.ask, {call.args.get("column") for call in order.position.done}
    if "to" in arguments or ask.says(r" (?:to|into|as) "):
        before = re.split(" (?:to|into|as) ", ask.clause)[0]
        exact = _said(order, before) or _said(order, ask.clause, "OU")
        arguments |= _holder(order, exact)
        left = [label for label in exact or order.labels if label not in done]
        return arguments | {"column": one_of(left)} if left and (exact or not done) else None
    wanted = {"date": ask.says("date|types"), "number": ask.says("amount|number|price|types")}
    for label, values in (
        glimpse(order.frames[order.subjects[0]]).head.items() if order.subjects else ()
    ):
        if str(label) not in done and wanted.get(kind := likely_type(values)):
            return arguments | {
                "frame": one_of(order.subjects[:1]),
                "column": one_of([str(label)]),
                "to": one_of([kind]),
            }
    return None


def _keys(order: Subject) -> list[str]:
    # What follows "keep the latest" is no key, until a "per".
    said = re.sub(
        r"(?i)\b(?:(?:keep\w*|retain\w*|to) (?:only |just )?|, )(?:the|its|their) .*?"
        rf"(?=\b{EACH}\b|$)",
        "",
        order.ask.clause,
    )
    keyed = " ".join(
        re.findall(r"(?i)\b(?:per|by|on|each|every|same|duplicated?|repeat\w*) (.+)", said)
    )
    # "Duplicate orders" are those with one order_id.
    return _said(order, keyed) or [
        label
        for label in order.labels
        if stems(label) - stems(keyed) in ({"id"}, {"no"}, {"number"}, {"ref"})
        and len(stems(label)) > 1
    ]


def dedupe(order: Subject, arguments: Arguments) -> Arguments:
    keys = _keys(order)
    # "Keep the first from each" has its key earlier in the prompt.
    if not keys and (told := _KEY_TOLD_FIRST.match(order.ask.clause)):
        keys = _said(order, told[1])
        arguments |= {"columns": {"required": True}} if keys else {}
    arguments |= _holder(order, keys)
    others = [label for label in _said(order, order.ask.clause) if label not in keys]
    dates = [label for label in order.labels if _kind(order, label) == "M"]
    said = stems(without_names(order.ask.clause, order.frames))
    # "Shipped" doubles the last letter of `ship_date`.
    said |= {re.sub(r"(.)\1$", r"\1", word) for word in said}
    sharing = [label for label in dates if stems(label) & said] or [
        label for label in dates if stems(label) & stems(order.ask.clause)
    ]
    if order.ask.says(r"recent|latest|newest|oldest|earliest"):
        others = [label for label in others if label in dates] or sharing or others or dates
    elif "order_by" not in arguments:  # "the last received" is by that date, and "the last" is not
        others = sharing if order.ask.says(r"\b(?:first|last)\b") else []
    elif not others:
        others = [
            n
            for n in order.labels
            if n not in keys and stems(n) - {"no"} <= stems(order.ask.clause)
        ]
    if len(others) == 1:
        arguments["order_by"] = one_of(others)
    return arguments | ({"columns": _exactly(keys)} if keys else {})


def _filling(order: Subject, is_text: bool) -> list[Any]:
    quoted = [double or single for double, single in LITERAL.findall(order.ask.clause)]
    if is_text or quoted:
        return [text for text in quoted if is_text and text not in order.labels]
    clause = without_names(order.ask.clause, [*order.labels, *order.frames])
    numbers = _NUMBER.findall(re.sub(r"(?i)\bzero(?:e?s)?\b", "0", clause))
    return [float(number) if "." in number else int(number) for number in numbers]


def fill(order: Subject, arguments: Arguments) -> Arguments:
    arguments, named = named_columns(order, arguments), _said(order, order.ask.clause)
    if "method" in arguments:
        return arguments
    values = _filling(order, _kind(order, named[0]) in "OU") if len(named) == 1 else []
    free = {"type": ["number", "string", "boolean"], "required": True}
    return arguments | {"value": one_of(values) if len(values) == 1 else free}


def _in_role(role: str, named: list[str], clause: str) -> list[str]:
    place, bare = _ROLES[role]
    return [
        label
        for label in named
        if (name := spelling(label))
        and re.search(rf"(?i){name}(?:{_PLACED}{place}|{bare})|\b{place}{_PLACING}{name}", clause)
    ]


def pivot(order: Subject, arguments: Arguments) -> Arguments:
    clause, named = order.ask.clause, _said(order, order.ask.clause)
    words = without_names(clause, (label for label in named if len(stems(label)) > 1))
    words = re.sub(r"(?i)\b\w+est (?:\w+ )?(?:first|last|on top|at the top)\b", "", words)
    asked = [name for name, cue in AGGREGATES.items() if re.search(f"(?i){cue}", words)]
    arguments |= {"aggregate": one_of(asked[:1])} if asked else {}
    arguments |= _holder(order, named)
    rows, columns = (_in_role(role, named, clause) for role in _ROLES)
    sides = [label for label in named if label in rows + columns or _kind(order, label) in "OUb"]
    if len(sides) == 2 and len(rows) < 2 and len(columns) < 2 and not {*rows} & {*columns}:
        sides.sort(key=lambda label: (label in columns) - (label in rows))
        arguments |= {"rows": one_of([sides[:1]]), "columns": one_of(sides[1:])}
    elif len(columns) == 1:
        arguments["columns"] = one_of(columns)
    if asked[:1] == ["count"]:
        return arguments
    measures = [label for label in named if label not in sides] or [
        label
        for label in order.labels
        if _kind(order, label) in "iuf"
        and stems(label) & stems(without_names(clause, [*sides, *order.frames]))
    ]
    # Where a side is not named in full, the one number may be that side, as a year is.
    is_totalled = any(re.search(f"{_TOTAL_OF}{spelling(label)}", clause) for label in measures)
    is_settled = len(measures) == 1 and (len(sides) == 2 or is_totalled)
    return arguments | {"values": one_of(measures) if is_settled else {"enum": order.labels}}


def unpivot(order: Subject, arguments: Arguments) -> Arguments:
    """In "one row per shop and month", shop is kept, and month names the new column."""
    said, *after = re.split(
        r"(?i)\b(?:per|for each|for every|so (?:that )?each|by|keeping|keep)\b|:",
        order.ask.clause,
        maxsplit=1,
    )
    others = [label for label in order.labels if not any(mentioned(label, text) for text in after)]
    pair = re.match(r" *(\w+(?: \w+)?)(?:, (?=\w+,)| and |/|-)(\w{3,})", " ".join(after))
    new = [w for w in (pair.groups() if pair else ()) if not _said(order, w) and " " not in w]
    arguments |= {"name": one_of(new)} if new else {}
    named = _said(order, said)
    melted = _said(order, said, "iuf")
    is_a_range = re.search(r"_ ?(?:to|through|thru|-|–|\.\.+) ?_", without_names(said, named))
    if len(melted) > 1 and is_a_range:
        first, last = sorted(map(order.labels.index, melted[-2:]))
        return arguments | {"columns": one_of([order.labels[first : last + 1]])}
    if len(melted) > 1 and after:
        return arguments | {"columns": one_of([melted])}
    numbers = [label for label in others if _kind(order, label) in "iuf"]
    if len(order.subjects) == 1 and numbers and not melted:
        measures = [label for label in numbers if not _IS_NO_MEASURE.search(label)]
        return arguments | {"columns": one_of([measures if len(measures) > 1 else numbers])}
    choices = list(dict.fromkeys([*named, *others]))
    return arguments | ({"columns": some_of(choices)} if choices else {})
