"""New columns from work done once for each value, such as a tool's or a model's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.frames import is_lazy, is_pandas
from nbagent.core.wording import one_line, plural, shorten
from nbagent.tables.columns import series_of
from nbagent.tables.names import quoted
from nbagent.tables.steps.deriving import derived
from nbagent.tables.steps.step import Step, rows_of, with_columns
from nbagent.tables.streams import in_memory

MOST_VALUES = 200_000
_REASON = "_nbagent_reason"


@dataclass(frozen=True)
class Failed:
    reason: str


class ByValue:
    """`values` are what there is to work on. Missing ones are not among them."""

    def __init__(self, frame: Any, column: str, distinct: bool, context: ToolContext) -> None:
        self.step = step = Step(context, frame)
        self.field = field = step.source.field(column)
        if is_lazy(frame):
            if not distinct:
                raise ToolError(
                    "The tool is not idempotent, and a lazy table has no fixed rows to run it on. "
                    "Declare it with @tool(idempotent=True), or collect the rows."
                )
            self._keys = step.engine.fetch(
                f"SELECT DISTINCT {field.sql} FROM {step.source.sql} WHERE {field.sql} IS NOT NULL"
                f" ORDER BY 1 LIMIT {MOST_VALUES + 1}"
            ).column(0)
            self.values = self._keys.to_pylist()
        else:
            self._number(_cells(frame, field.column), distinct)
        if len(self.values) > MOST_VALUES:
            raise ToolError(
                f"{field.name} has over {plural(MOST_VALUES, 'value')}. Filter it first."
            )

    def _number(self, cells: list[Any], distinct: bool) -> None:
        self.values, known, places = [], dict[Any, int](), []
        for row, cell in enumerate(cells):
            # 1 and True are equal.
            key = (type(cell), cell) if distinct and pd.api.types.is_hashable(cell) else row
            if cell is not None and known.setdefault(key, len(known)) == len(self.values):
                self.values.append(cell)
            places.append(known.get(key, -1))
        self._places = np.array(places, dtype=np.int64)

    def finish(self, names: Sequence[str], outcomes: Sequence[Sequence[Any] | Failed]) -> Any:
        """`outcomes` has each value's cells. A row that failed stays, and is among the rejects."""
        step = self.step
        columns = {
            name: [None if isinstance(outcome, Failed) else outcome[n] for outcome in outcomes]
            for n, name in enumerate(names)
        }
        reasons = [one_line(o.reason) if isinstance(o, Failed) else None for o in outcomes]
        both = Step(step.context, self._with(columns | {_REASON: reasons}))
        why = f"CAST({quoted(_REASON)} AS VARCHAR)"
        rejects = both.result(
            {step.source.free_name("reason"): why}, f"{why} IS NOT NULL", [*names, _REASON]
        )
        if count := rows_of(rejects):
            value, reason = next((v, r) for v, r in zip(self.values, reasons, strict=True) if r)
            step.context.warn(
                f"{names[0]} is missing in {plural(count, 'row')}, as for "
                f"{shorten(str(value), 40)!r}: {shorten(reason, 160)}"
            )
        return step.finish(both.result(without=[_REASON]), rejects=rejects)

    def _with(self, columns: Mapping[str, list[Any]]) -> Any:
        source = self.step.source
        if is_pandas(source.value):
            rows = self._places.tolist()
            new = {
                name: series_of([None if place < 0 else cells[place] for place in rows])
                for name, cells in columns.items()
            }
            return with_columns(source, pd.DataFrame(new))
        arrays = [_array(name, cells) for name, cells in columns.items()]
        types = {name: array.type for name, array in zip(columns, arrays, strict=True)}
        if is_lazy(source.value):
            keys = _plain(self._keys.combine_chunks())

            def looked_up(values: Any) -> list[Any]:
                places = pc.index_in(values.cast(keys.type), keys)
                return [array.take(places) for array in arrays]

            return derived(self.step, self.field, looked_up, types)
        waiting = pa.array(self._places, mask=self._places < 0)

        def in_turn(values: Any) -> list[Any]:
            nonlocal waiting
            places, waiting = waiting[: len(values)], waiting[len(values) :]
            return [array.take(places) for array in arrays]

        return derived(self.step, self.field, in_turn, types)


def _cells(frame: Any, column: Any) -> list[Any]:
    if not is_pandas(frame):
        return list(in_memory(frame).column(column.position).to_pylist())
    pairs = zip(column.values.tolist(), column.values.isna(), strict=True)
    return [
        None if gap else c.tolist() if isinstance(c, np.generic | np.ndarray) else c
        for c, gap in pairs
    ]


def _plain(array: Any) -> Any:
    return array.dictionary_decode() if pa.types.is_dictionary(array.type) else array


def _array(name: str, cells: list[Any]) -> Any:
    try:
        array = pa.array(cells)
    except (pa.ArrowException, OverflowError) as error:
        raise ToolError(f"The values for {name} are not of one type: {error}") from error
    return array.cast(pa.string()) if pa.types.is_null(array.type) else array
