"""Whether a comparison takes in its own bound, as "40 or more" does and "over 40" does not."""

import re

from sqlglot import exp

from nbagent.tables.mending.draft import Draft

_NUMBER = re.compile(r"(?<![\w.])[$€£]?(\d+(?:,\d{3})*(?:\.\d+)?)(?![\w%]|[.,]\d)")
# The words before a number, those after it, and its comparison.
_WORDINGS: tuple[tuple[str, str, type[exp.Expr]], ...] = (
    (
        r"at least|(?:no|not) (?:less|fewer|lower) than|>=|≥",
        r"or (?:more|over|above|higher|greater|older|longer|later)|and (?:over|above|up)",
        exp.GTE,
    ),
    (
        r"at most|(?:no|not) (?:more|greater|higher) than|<=|≤",
        r"or (?:less|fewer|under|below|lower|younger|shorter|earlier)|and (?:under|below)",
        exp.LTE,
    ),
    (r"over|above|(?:more|greater|higher|older|longer) than", "(?!)", exp.GT),
    (r"under|below|(?:less|fewer|lower|younger|shorter) than", "(?!)", exp.LT),
)
_TWINS = {exp.GT: exp.GTE, exp.GTE: exp.GT, exp.LT: exp.LTE, exp.LTE: exp.LT}
_MAY_TURN_IT = re.compile(r"(?i)\b(?:inclu\w+|exclu\w+|equal|exactly|strictly|(?:at|on) or)\b")


def _asked(prompt: str, number: re.Match[str]) -> type[exp.Expr] | None:
    """In "over 5 and up to 9", the words after the number are the next one's."""
    start, end = prompt[: number.start()], prompt[number.end() :]
    led = (kind for words, _, kind in _WORDINGS if re.search(rf"(?i)(?<!\w)(?:{words}) ?$", start))
    after = r"(?i) (?:[a-z]+ )?(?:{})\b(?! than| to | \W?\d)"
    followed = (kind for _, words, kind in _WORDINGS if re.match(after.format(words), end))
    return next(led, None) or next(followed, None)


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
