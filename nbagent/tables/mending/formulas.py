"""An operator or an aggregate other than the one that the prompt spells out."""

import re

from sqlglot import exp

from nbagent.core.wording import stems
from nbagent.tables.mending.draft import Draft

_OPERATORS: dict[type[exp.Binary], str] = {
    exp.Mul: r"times|multiplied by|[*×]",
    exp.Div: r"divided by|[/÷]",
    exp.Add: r"plus|\+",
    exp.Sub: r"minus",
}
_OF_ONE_ROW = re.compile(r"(?i)\b(?:single|(?:in|on|for) (?:an?|one|any)|cumulative|running)\b")
_OF_POPULATION = re.compile(
    r"(?i)\bpop(?:ulation)?\b|_pop\b|stdev\.?p|\bvar\.?p\b|ddof|biased|\bby n\b|\bnp\.|numpy"
    r"|\bnot (?:\w+ )?sample"
)
_OF_A_SAMPLE = {exp.VariancePop: exp.Variance, exp.StddevPop: exp.StddevSamp}


def _spelled_out(prompt: str, left: str, right: str) -> type[exp.Binary] | None:
    """The prompt's only operator, if it stands between the two names."""
    said = [
        (kind, sign)
        for kind, words in _OPERATORS.items()
        for sign in re.finditer(rf"(?i)(?<= )(?:{words})(?= )", prompt)
    ]
    if len(said) != 1:
        return None
    kind, sign = said[0]
    before = prompt[: sign.start()].split()[-len(stems(left)) :]
    after = prompt[sign.end() :].split()[: len(stems(right))]
    is_between = stems(" ".join(before)) == stems(left) and stems(" ".join(after)) == stems(right)
    return kind if is_between else None


def mend_operators(draft: Draft) -> None:
    steps = list(draft.tree.find_all(*_OPERATORS))
    if len(steps) != 1:
        return
    left, right = steps[0].left, steps[0].right
    if isinstance(left, exp.Column) and isinstance(right, exp.Column):
        kind = _spelled_out(draft.prompt, left.name, right.name)
        if kind and not isinstance(steps[0], kind):
            meant = steps[0].replace(kind(this=left, expression=right))
            draft.note(f"Computed {meant.sql('duckdb')}, as the prompt words it.")


def mend_ranked_totals(draft: Draft) -> None:
    """Asked which sold the most in total, a model may rank the groups by their largest row."""
    select, totals = draft.tree, list(draft.tree.find_all(exp.AggFunc))
    is_ranked = select.args.get("distinct") or select.args.get("limit")
    if not (totals and is_ranked and select.args.get("group")) or select.find(exp.Subquery):
        return
    use = totals[0].this
    if not (stored := draft.stored(use)) or any(call != exp.Max(this=use) for call in totals):
        return
    if stored[1].values.dtype.kind not in "iuf" or _OF_ONE_ROW.search(draft.prompt):
        return
    measure = "|".join(map(re.escape, stems(use.name)))
    asked = rf"(?i)\b(?:altogether|in total|(?:total|summed|combined) (?:{measure}))"
    if re.search(asked, draft.prompt) and not stems(use.name) & stems("total sum"):
        for call in totals:
            call.replace(exp.Sum(this=call.this))
        draft.note(f"Added up {use.name}, and did not take its largest.")


def mend_counted_tests(draft: Draft) -> None:
    """`COUNT(kg > 5)` counts the rows that fail the test too."""
    for call in list(draft.tree.find_all(exp.Count)):
        if isinstance(call.this, exp.Predicate | exp.Connector | exp.Not):
            draft.note(f"Counted only the rows where {call.this.sql('duckdb')}.")
            call.replace(exp.CountIf(this=call.this))


def mend_spreads(draft: Draft) -> None:
    """Unless told otherwise, pandas and spreadsheets divide by one less than the count."""
    if not _OF_POPULATION.search(f"{draft.earlier} {draft.prompt}"):
        for call in list(draft.tree.find_all(*_OF_A_SAMPLE)):
            call.replace(_OF_A_SAMPLE[type(call)](this=call.this))
            draft.note("Took the spread of a sample, and not of a population.")
