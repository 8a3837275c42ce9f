"""Steps that add or rewrite columns, and keep every row."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlglot import exp

from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.wording import listing, plural, shorten
from nbagent.tables.names import literal
from nbagent.tables.steps.fields import Field
from nbagent.tables.steps.literals import family_of, literal_for, sql_value
from nbagent.tables.steps.step import Step

# Spelled out, since DuckDB's and Java's regular expressions differ on what a space is.
_SPACES = r"[\t\n\r\f\x{0B}\x{85}\p{Z}]+"
_INVISIBLE = r"[\x{00}-\x{08}\x{0E}-\x{1F}\x{7F}\x{AD}\x{200B}\x{2060}\x{FEFF}]"


def add_column(frame: Any, name: str, expression: str, context: ToolContext) -> Any:
    step = Step(context, frame, expressions=[expression])
    (value,), source, tree = step.expressions, step.source, step.engine.bound.tree
    if old := next((f for f in source.fields if f.name.lower() == name.lower()), None):
        step.note(f"The new {old.name} replaces the old.")
    name = old.name if old else source.new_name(name)
    result = step.result({name: value})
    if tree.find(exp.Div, exp.IntDiv, exp.Mod) and not tree.find(exp.Case, exp.Nullif, exp.Window):
        used = filter(None, (source.find(column.name) for column in tree.find_all(exp.Column)))
        condition = " AND ".join([f"{value} IS NULL", *(f"NOT {f.is_missing}" for f in used)])
        if lost := step.counts(condition)[0]:
            context.warn(f"{name} is missing in {plural(lost, 'row')}, from a division by zero.")
    return step.finish(result)


def clean_text(frame: Any, columns: Sequence[str] | None, case: str, context: ToolContext) -> Any:
    step = Step(context, frame)
    texts = [field for field in step.source.fields if field.family == "text"]
    fields = [f.require("text") for f in step.source.chosen(columns)] if columns else texts
    if not fields:
        raise ToolError(f"{step.source.name} has no column of text.")
    cased = {"lower": "lower({})", "upper": "upper({})", "title": step.engine.title_case}
    changes = {}
    for field in fields:
        visible = f"regexp_replace({field.text}, '{_INVISIBLE}', '', 'g')"
        spaced = f"trim(regexp_replace({visible}, '{_SPACES}', ' ', 'g'))"
        changes[field.name] = cased.get(case, "{}").format(spaced)
    counts = step.counts(*(f"{changes[field.name]} <> {field.text}" for field in fields))
    changed = {field.name: n for field, n in zip(fields, counts, strict=True) if n}
    step.note(f"Values changed: {listing(f'{n:,} in {name}' for name, n in changed.items())}.")
    return step.finish(step.result({name: changes[name] for name in changed}))


def split_column(
    frame: Any, column: str, separator: str, into: Sequence[str], context: ToolContext
) -> Any:
    step = Step(context, frame)
    field = step.source.field(column)
    names = [
        name if step.source.find(name) is field else step.source.new_name(name) for name in into
    ]
    if len(names) < 2 or len({name.lower() for name in names}) < len(names) or not separator:
        raise ToolError("Give a separator, and two or more different names in `into`.")
    mark = _SPACES if separator == " " else "".join(rf"\x{{{ord(c):X}}}" for c in separator)
    pattern = "(.*)"
    for _ in names[1:]:
        pattern = f"(.*?)(?:{mark}{pattern})?"
    whole = rf"'(?s)\A{pattern}\z'"
    parts = [
        f"nullif(trim(regexp_extract(trim({field.text}), {whole}, {n})), '')"
        for n in range(1, len(names) + 1)
    ]
    short = f"{parts[-1]} IS NULL AND NOT {field.is_missing}"
    long = f"regexp_matches({parts[-1]}, '{mark}')"
    consequences = (f"fewer parts, so {names[-1]} is missing", f"more parts, kept in {names[-1]}")
    for condition, count, said in zip(
        (short, long), step.counts(short, long), consequences, strict=True
    ):
        if count:
            example = step.example(field.text, condition)
            context.warn(
                f"{plural(count, 'value')} of {field.name}, such as {example}, had {said}."
            )
    own = [field.name if step.source.find(name) is field else name for name in names]
    return step.finish(step.result(dict(zip(own, parts, strict=True))))


def recode(
    frame: Any, column: str, mapping: Mapping[str, Any], into: str | None, context: ToolContext
) -> Any:
    step = Step(context, frame)
    field = step.source.field(column)
    if not mapping:
        raise ToolError("The mapping is empty. Give each old value with its new one.")
    subject = field.value
    tests = {old: f"{subject} = {literal_for(field, old)}" for old in mapping}
    untouched = f"NOT ({' OR '.join(tests.values())}) AND NOT {field.is_missing}"
    others, *counts = step.counts(untouched, *tests.values())
    if absent := [repr(shorten(old, 40)) for old, n in zip(tests, counts, strict=True) if not n]:
        context.warn(f"{field.name} has no value {listing(absent, 5)}, so that was not recoded.")
    step.note(f"Recoded {plural(sum(counts), 'value')}, and left {others:,}.")

    families = {family_of(new) for new in mapping.values() if new is not None}
    kinds = families | ({field.family} if others or not families else set())
    if len(kinds) > 1 and others:
        context.warn(
            f"{plural(others, 'value')} of {field.name}, such as "
            f"{step.example(field.text, untouched)}, had no new value, so the result is text."
        )
    news = [_new_value(new, len(kinds) > 1) for new in mapping.values()]
    cases = " ".join(
        f"WHEN {test} THEN {new}" for test, new in zip(tests.values(), news, strict=True)
    )
    name = field.name if into in (None, column) else step.source.new_name(str(into))
    return step.finish(step.result({name: f"CASE {cases} ELSE {_rest(field, kinds)} END"}))


def _new_value(value: Any, as_text: bool) -> str:
    return literal(str(value)) if as_text and value is not None else sql_value(value)


def _rest(field: Field, kinds: set[Any]) -> str:
    if len(kinds) > 1 or kinds == {"text"}:
        return field.text
    return field.sql if kinds == {field.family} else "NULL"
