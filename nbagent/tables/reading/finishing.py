"""From a file's rows of text to named, typed columns."""

import numpy as np
import pyarrow.compute as pc

from nbagent.core.errors import ToolError
from nbagent.core.wording import listing, suggestion
from nbagent.tables.columns import distinct_names
from nbagent.tables.query import squashed
from nbagent.tables.reading.body import Body
from nbagent.tables.reading.request import Reading
from nbagent.tables.reading.strays import without_strays
from nbagent.tables.values.arrays import fits, mask
from nbagent.tables.values.cells import Cells, Hints, Typed, sample_of
from nbagent.tables.values.typed import typed_columns

# How an export keeps a spreadsheet from dropping leading zeros.
_TEXT_FORMULA = r'="([^"]*)"'


def hints_for(reading: Reading, decimal_comma_likely: bool = False) -> Hints:
    return Hints(reading.options.dayfirst, reading.options.decimal, decimal_comma_likely)


def finish(body: Body, reading: Reading) -> list[Typed]:
    hints = hints_for(reading, body.decimal_comma_likely)
    body = without_strays(body, hints, reading)
    _doubt_uneven_rows(body, reading)
    labels = [*body.labels, *[""] * (len(body.columns) - len(body.labels))]
    kept = [
        (label or f"column_{place}", column)
        for place, (label, column) in enumerate(zip(labels, body.columns, strict=True), 1)
        if label or column.texts.null_count < len(body)
    ]
    if not kept:
        raise ToolError("It is empty.")
    labels = [label for label, _ in kept]
    names = distinct_names(labels)
    if twins := [f"{a} as {b}" for a, b in zip(labels, names, strict=True) if a != b]:
        reading.doubts.append(f"The header repeats names, so it reads a later {listing(twins, 5)}.")
    return with_types(names, [column for _, column in kept], hints, reading)


def _doubt_uneven_rows(body: Body, reading: Reading) -> None:
    if body.widths is None or not body.labels:
        return
    named = max((place for place, label in enumerate(body.labels, 1) if label), default=0)
    if (short := body.widths < named).any():
        reading.doubts.append(
            f"There are fewer fields than names in {body.places(short)}. The last columns are "
            "empty there, and values may have shifted."
        )
    beyond = [mask(column.texts.is_valid()) for column in body.columns[len(body.labels) :]]
    if beyond and (long := np.asarray(np.any(beyond, axis=0))).any():
        reading.doubts.append(
            f"There are more fields than names in {body.places(long)}, so values may have shifted. "
            f"The rest are kept from column_{len(body.labels) + 1} on."
        )


def with_types(
    names: list[str], columns: list[Cells], hints: Hints, reading: Reading
) -> list[Typed]:
    spellings = {squashed(name): name for name in names}
    as_text = {squashed(name) for name in reading.options.as_text}
    for name in reading.options.as_text:
        if name != "*" and squashed(name) not in spellings:
            reading.doubts.append(f"as_text names no column: {name}. {suggestion(name, names)}")
    done, open_ = {}, {}
    for name, cells in zip(names, columns, strict=True):
        sample = sample_of(cells.texts)
        if len(sample) and fits(sample, _TEXT_FORMULA).all():
            texts = pc.replace_substring_regex(cells.texts, f"^{_TEXT_FORMULA}$", r"\1")
            done[name] = Typed(name, Cells(texts), texts)
        elif {"*", squashed(name)} & as_text:
            done[name] = Typed(name, cells, cells.texts)
        else:
            open_[name] = cells
    for column in typed_columns(list(open_), list(open_.values()), hints):
        done[column.name] = column
    return [done[name] for name in names]
