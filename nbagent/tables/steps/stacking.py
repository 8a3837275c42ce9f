"""Putting tables under one another, with columns meeting by name."""

from collections.abc import Sequence
from typing import Any

from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.wording import listing
from nbagent.core.workspace import RESULT_NAME
from nbagent.tables.columns import distinct_names
from nbagent.tables.names import literal
from nbagent.tables.query import squashed
from nbagent.tables.steps.fields import Field, Source, aliased
from nbagent.tables.steps.step import Step


def _by_key(source: Source) -> dict[str, Field]:
    keys = [squashed(field.name) for field in source.fields]
    return {
        k if keys.count(k) == 1 else f.name: f for k, f in zip(keys, source.fields, strict=True)
    }


def _values(step: Step, fields: list[Field | None], name: str) -> list[str]:
    """One column of each table, in one type."""
    if len({field.type for field in fields if field}) > 1:
        # With no values, a column's type is an accident.
        fields = [
            field
            if field and step.engine.counts(source.sql, f"NOT {field.is_missing}")[0]
            else None
            for field, source in zip(fields, step.sources, strict=True)
        ]
    families: set[str] = {field.family for field in fields if field}
    if any(field and field.is_float for field in fields) and any(
        field and step.has_long_ids(source, field)
        for field, source in zip(fields, step.sources, strict=True)
    ):
        families.add("long id")
    if len(families) > 1:
        step.context.warn(
            f"{name} is of several types ({listing(sorted(families))}), so it became text."
        )
    elif len({field.type.endswith("TIME ZONE") for field in fields if field}) > 1:
        step.context.warn(f"{name} has a time zone in only some tables. The rest were read in it.")
    as_text = len(families) > 1 or families == {"text"}
    gap = "NULL" if families else "CAST(NULL AS VARCHAR)"
    return [(field.text if as_text else field.sql) if field else gap for field in fields]


def stack_tables(frames: Sequence[Any], source_column: str | None, context: ToolContext) -> Any:
    if len(frames) < 2:
        raise ToolError("Give two or more tables. To stack a folder's files, use read_table.")
    step = Step(context, *frames)
    keyed = [*map(_by_key, step.sources)]
    names, columns = [], []
    for key in dict.fromkeys(key for own in keyed for key in own):
        fields = [own.get(key) for own in keyed]
        names.append(name := next(field.name for field in fields if field))
        if lacking := [s.name for s, field in zip(step.sources, fields, strict=True) if not field]:
            context.warn(f"{name} is not in {listing(lacking, 5)}, so it is empty for those rows.")
        columns.append(_values(step, fields, name))
    if source_column:
        names.append(source_column)
        # A result's name differs from kernel to kernel.
        origins = (RESULT_NAME.sub(f"table_{n}", s.name) for n, s in enumerate(step.sources, 1))
        columns.append([*map(literal, origins)])
    aliases = distinct_names(names)
    selects = (
        f"SELECT {aliased(values, aliases)} FROM {source.sql}"
        for source, values in zip(step.sources, zip(*columns, strict=True), strict=True)
    )
    return step.finish(step.engine.table(" UNION ALL ".join(selects)))
