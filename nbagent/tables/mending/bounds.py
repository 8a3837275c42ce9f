"""Whether a comparison takes in its own bound, as "40 or more" does and "over 40" does not."""

import re

from sqlglot import exp

from nbagent.tables.mending.draft import Draft

_NUMBER = re.compile(r"(?<![\w.])[$€£]?(\d+(?:,\d{3})*(?:\.\d+)?)%?(?!\w)")
_NOT = r"(?:no|not|never) "
# The words before a number, those after it, and its comparison. The first that fits holds.
_WORDINGS: tuple[tuple[str, str, type[exp.Expr]], ...] = (
    (
        rf"at least|{_NOT}(?:less|fewer|lower) than|>=|≥",
        r"or (?:more|over|above|higher|greater|older|longer|later)|and (?:over|above|up)",
        exp.GTE,
    ),
    (
        rf"at most|{_NOT}(?:more|greater|higher) than|<=|≤",
        r"or (?:less|fewer|under|below|lower|younger|shorter|earlier)|and (?:under|below)",
        exp.LTE,
    ),
    (r"over|above|(?:more|greater|higher|older|longer) than", "(?!)", exp.GT),
    (r"under|below|(?:less|fewer|lower|younger|shorter) than", "(?!)", exp.LT),
)
_TWINS = {exp.GT: exp.GTE, exp.GTE: exp.GT, exp.LT: exp.LTE, exp.LTE: exp.LT}
_MAY_TURN_IT = re.compile(r"(?i)\b(?:inclu\w+|exclu\w+|equal|exactly|strictly)\b")


def _asked(prompt: str, number: re.Match[str]) -> type[exp.Expr] | None:
    for before, after, kind in _WORDINGS:
        is_before = re.search(rf"(?i)(?<!\w)(?:{before}) ?$", prompt[: number.start()])
        is_after = re.match(
            rf"(?i) (?:[a-z]+ )?(?:{after})\b(?! than| \W?\d)", prompt[number.end() :]
        )
        if is_before or is_after:
            return kind
    return None


def mend_bounds(draft: Draft) -> None:
    """Only of a number that the prompt and the query each have once, compared the same way."""
    if _MAY_TURN_IT.search(draft.prompt):
        return
    numbers = [(float(n[1].replace(",", "")), n) for n in _NUMBER.finditer(draft.prompt)]
    tests = [test for test in draft.tree.find_all(*_TWINS) if test.expression.is_number]
    for value, said in numbers:
        own = [test for test in tests if float(test.expression.to_py()) == value]
        is_single = len(own) == [other for other, _ in numbers].count(value) == 1
        if is_single and (kind := _asked(draft.prompt, said)) is _TWINS[type(own[0])]:
            meant = own[0].replace(kind(this=own[0].this, expression=own[0].expression))
            draft.note(f"Tested {meant.sql('duckdb')}, as the prompt words it.")
