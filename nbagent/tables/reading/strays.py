"""Rows among the data that are none: empty ones, repeated headers, units, notes and totals."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nbagent.core.wording import one_line
from nbagent.tables.reading.body import Body
from nbagent.tables.reading.request import Reading
from nbagent.tables.values.arrays import Mask, fits, mask
from nbagent.tables.values.cells import MISSING_MARKS, Cells, Hints, is_value, quote, sample_of
from nbagent.tables.values.plain import may_start_with, plain_numbers
from nbagent.tables.values.typed import typed_columns

_TOTAL = (
    r"(?i)\s*(?:(?:grand |sub-? ?)?total(?:s|e|es)?|sum(?:me|a|ma)?|gesamt(?:summe|ergebnis)?"
    r"|insgesamt|zwischensumme|totaal|total g[eé]n[eé]ral|razem|итого|合計|合计|总计)\s*:?\s*"
)
_TOTAL_STARTS = b"gistzr"
_MOST_NOTES = 20
# Under this many rows, one that happens to equal those above it is no surprise.
_FEWEST_SUMMED = 3


def without_strays(body: Body, hints: Hints, reading: Reading) -> Body:
    body = _without_repeated_headers(body.take(body.filled() > 0), reading)
    body = _without_notes(_without_units(body, reading), reading)
    if len(body) > 1 and _ends_in_its_sums(body, hints):
        reading.doubts.append(f"Left out row {body.lines[-1]}, which is the total of the others.")
        body = body.take(np.arange(len(body)) < len(body) - 1)
    if (totals := _labelled_as_totals(body)).any() and 2 * totals.sum() <= len(body):
        reading.doubts.append(
            f"Kept {body.places(totals)}, labelled as a total but not the sum of all the rows "
            "above. A sum may count twice."
        )
    return body


def _without_repeated_headers(body: Body, reading: Reading) -> Body:
    named = [
        (label, column) for label, column in zip(body.labels, body.columns, strict=False) if label
    ]
    repeats = np.full(len(body), len(named) > 1)
    for label, column in named:
        if repeats.any():
            repeats &= mask(pc.equal(column.texts, label))
    if repeats.any():
        reading.doubts.append(f"Left out {body.places(repeats)}, where the header is repeated.")
    return body.take(~repeats)


def _without_units(body: Body, reading: Reading) -> Body:
    """A first row with no value, and a label over each column of values that it fills."""
    if len(body) < 3 or len(body.labels) < 2:
        return body
    row = pa.array(body.row(0))
    labels = ~fits(row, MISSING_MARKS)
    # A dash stands for no unit.
    labels = labels if labels.any() or not fits(row, "-*").all() else fits(row, "-+")
    below = [column.texts[1:] for column, label in zip(body.columns, labels, strict=True) if label]
    if not below or is_value(row).any() or not all(map(_holds_values, below)):
        return body
    units = quote(" ".join(filter(None, body.row(0))))
    reading.doubts.append(f"Left out row {body.lines[0]} as the columns' units: {units}.")
    return body.take(np.arange(len(body)) > 0)


def _without_notes(body: Body, reading: Reading) -> Body:
    """Lone texts at the end, which stand apart or under a total, or cannot be of their column."""
    if len(body.columns) < 2:
        return body
    filled, start = body.filled(), len(body)
    while start > max(len(body) - _MOST_NOTES, 1) and filled[start - 1] == 1:
        start -= 1
    notes = np.zeros(len(body), dtype=bool)
    for place in range(start, len(body)):
        row = body.row(place)
        column, text = next((c, text) for c, text in zip(body.columns, row, strict=True) if text)
        if is_value(pa.array([text]))[0]:
            notes[:] = False
        elif notes.any() or (
            body.lines[place] > body.lines[place - 1] + 1
            or any(re.fullmatch(_TOTAL, cell) for cell in body.row(place - 1))
            or (body.widths is not None and body.widths[place] == 1)
            or _holds_values(column.texts[:start])
        ):
            notes[place] = True
    if notes.any():
        example = quote(one_line(" ".join(body.row(int(notes.argmax())))))
        reading.doubts.append(
            f"Left out {body.places(notes)} as a note under the table: {example}."
        )
    return body.take(~notes)


def _holds_values(texts: Any) -> bool:
    sample = sample_of(texts)
    return bool(len(sample) and is_value(sample).mean() > 0.5)


def _labelled_as_totals(body: Body) -> Mask:
    """A label stands in one of the first columns."""
    found = np.zeros(len(body), dtype=bool)
    for column in body.columns[:2]:
        likely = may_start_with(column.texts, _TOTAL_STARTS)
        found[likely] |= fits(column.texts.filter(likely), _TOTAL)
    return found


def _ends_in_its_sums(body: Body, hints: Hints) -> bool:
    last = body.row(-1)
    labelled = any(re.fullmatch(_TOTAL, cell) for cell in last)
    gap = any(
        column.texts.null_count == 1 and not cell
        for column, cell in zip(body.columns, last, strict=True)
    )
    figures = [
        column
        for column, is_one in zip(body.columns, is_value(pa.array(last)), strict=True)
        if is_one
    ]
    if not labelled and (len(body) <= _FEWEST_SUMMED or not (gap or _starts_high(figures))):
        return False
    plain = (plain_numbers(column.texts) for column in figures)
    if not labelled and any(v and v.type == pa.int64() and not _is_sum(v) for v in plain):
        return False
    typed = typed_columns([""] * len(figures), figures, hints)
    sums = [_is_sum(column.values) for column in typed]
    return any(sums) if labelled else all(sums) and len(sums) >= 2 - gap


def _starts_high(figures: list[Cells]) -> bool:
    """A cheap sign of totals: no text among the first is longer than the last."""
    return len(figures) > 1 and all(
        (pc.max(pc.utf8_length(column.texts[:50])).as_py() or 0)
        <= len(column.texts[-1].as_py()) + 3
        for column in figures
    )


def _is_sum(values: Any) -> bool:
    """As far as the rounding of each row allows."""
    if not (pa.types.is_integer(values.type) or pa.types.is_floating(values.type)):
        return False
    numbers = values.cast(pa.float64(), safe=False)
    total, others = numbers[-1].as_py(), pc.sum(numbers[:-1]).as_py()
    if not total or others is None:
        return False
    if len(numbers) > 3 and numbers[-4:].to_pylist() == [0, 1, 2, 3]:
        return False  # row numbers, though 0 + 1 + 2 is 3
    rounding = 0 if pa.types.is_integer(values.type) else 0.005 * len(values) ** 0.5
    return bool(abs(total - others) <= min(rounding, abs(total) / 1000) + abs(total) * 1e-12)
