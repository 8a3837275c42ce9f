"""Texts in a filter that are stored in another spelling, or that are to be left out."""

import re

from sqlglot import exp

from nbagent.core.wording import shorten
from nbagent.tables.mending.draft import Draft
from nbagent.tables.mending.values import plain_spelling, sought_texts, texts_of
from nbagent.tables.names import literal
from nbagent.tables.query import conditions_of

# A shorter text may be a code whose case matters, as in mA and MA.
_SHORTEST_WORD = 3
_EXACTLY = re.compile(r"(?i)\bexact|case.sensitiv|(?<!\w)['\"“‘`]")
IN_ANY_SPELLING = re.compile(
    r"(?i)\b(?:ignor\w+|regardless of|disregard\w*|irrespective of|whatever) (?:\w+ ){0,3}"
    r"(?:cas(?:e|ing)|capitali[sz]ation|capitals)\b|case.insensitiv\w+"
)
_EXCLUDING = (
    r"\b(?:exclud\w+|except(?: for)?|leav\w+ out|other than|apart from|ignor\w+|skip\w*)"
    r" (?:the |any |all )?['\"]?"
)
# "Drop all except sloops" keeps them, and "what is lost by excluding sloops" is about them.
_TURNS_IT_ROUND = re.compile(
    r"(?i)\b(?:drop|remov|delet|discard|hid|exclud|ignor|skip|no(?:thing|ne)?\b|out\b|rid\b)"
    r".*\b(?:except|other than|apart from)\b"
    r"|\b(?:by|from|if \w+|of|not|n['’]t) (?:exclud|skip|ignor|leav)"
)


def mend_spellings(draft: Draft) -> None:
    for text, _, column in sought_texts(draft):
        stored = texts_of(column)
        alike = [value for value in stored if plain_spelling(value) == plain_spelling(text.name)]
        if len(alike) == 1 and text.name != alike[0]:
            draft.note(f"Read {literal(text.name)} as {literal(shorten(alike[0], 60))}.")
            text.set("this", alike[0])


def _in_any_spelling(use: exp.Expr) -> exp.Expr:
    return exp.Lower(this=exp.Trim(this=use.copy()))


def match_every_spelling(draft: Draft) -> None:
    """Where a column has 'Sloop' and 'sloop ', a filter on one would lose the other's rows."""
    for test in list(draft.tree.find_all(exp.EQ, exp.NEQ, exp.Like, exp.In)):
        texts = test.expressions if isinstance(test, exp.In) else [test.expression]
        if not (texts and all(text.is_string for text in texts)):
            continue
        sought = {text.name.strip("%").strip().lower() for text in texts}
        stored = draft.stored(test.this)
        alike = {v for v in texts_of(stored[1]) if v.strip().lower() in sought} if stored else set()
        is_exact = _EXACTLY.search(draft.prompt) or any(
            len(text) < _SHORTEST_WORD for text in sought
        )
        is_listed = alike <= {text.name for text in texts}
        if len(alike) > len({v.strip().lower() for v in alike}) and not (is_exact or is_listed):
            draft.note(f"Matched every spelling in {test.this.name}, whatever its case or spaces.")
            test.set("this", _in_any_spelling(test.this))
            for text in texts:
                text.set("this", text.name.strip().lower())


def count_spellings_once(draft: Draft) -> None:
    if not (IN_ANY_SPELLING.search(draft.prompt) and re.search("(?i)space|padd", draft.prompt)):
        return
    parts = [part for call in draft.tree.find_all(exp.Distinct) for part in call.expressions]
    # Of two counts, one may be of the texts as they are.
    for part in parts if len(parts) == 1 else ():
        use = part.this if isinstance(part, exp.Lower | exp.Upper | exp.Trim) else part
        if (stored := draft.stored(use)) and texts_of(stored[1]):
            draft.note(f"Counted {use.name} whatever its case or spaces.")
            part.replace(_in_any_spelling(use))


def mend_exclusions(draft: Draft) -> None:
    """ "Leaving out sloops" is no reason to keep only them."""
    select = draft.tree
    if not isinstance(select, exp.Select) or select.find(exp.Not, exp.NEQ, exp.Subquery, exp.Join):
        return
    for test in conditions_of(select.args.get("where")):
        is_of_a_text = isinstance(test, exp.EQ) and test.expression.is_string
        if is_of_a_text and is_excluded(test.expression.name, draft.prompt):
            test.replace(exp.NullSafeNEQ(this=test.this, expression=test.expression))
            draft.note(
                f"Left out {literal(shorten(test.expression.name, 60))}, as the prompt says."
            )


def is_excluded(value: str, prompt: str) -> bool:
    said = re.findall(rf"(?i)({_EXCLUDING})?\b{re.escape(value.strip().removesuffix('s'))}", prompt)
    return bool(said) and all(said) and not _TURNS_IT_ROUND.search(prompt)
