"""Lifting a tool over a column. Each call takes the whole pipeline, and all share one approval."""

import datetime
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from nbagent.core.admission import RefusedError
from nbagent.core.batch import Batch
from nbagent.core.calls import STRICT, Status, ToolResult, was_only_shown
from nbagent.core.context import ToolContext
from nbagent.core.errors import DeniedError, ToolError
from nbagent.core.frames import as_frame
from nbagent.core.policy import strictest
from nbagent.core.secret import Secret
from nbagent.core.tool import Tool
from nbagent.core.wording import listing, plural, shorten, suggestion
from nbagent.tables.steps.by_value import ByValue, Failed
from nbagent.tools.table.pacing import paced

_VALUES_SHOWN = 10


def _tool(name: str, context: ToolContext) -> Tool:
    pipeline = context._pipeline
    if name not in pipeline.tools:
        raise ToolError(
            f"There is no tool {name}. {suggestion(name, (t.name for t in pipeline.offered))}"
        )
    permission = strictest(pipeline.rules.policies, pipeline.tools[name])
    if permission.verdict == "deny":
        raise DeniedError(f"The policy forbids {name} ({permission.rule}).")
    return pipeline.tools[name]


def _open_parameter(tool: Tool, args: Mapping[str, Any]) -> str:
    names = list(tool.parameters.get("properties", ()))
    if not (left_open := [name for name in names if name not in args]):
        raise ToolError(f"args leaves no parameter of {tool.name} open for the column's values.")
    if lacking := set(tool.parameters.get("required", ())) - {*args, left_open[0]}:
        raise ToolError(f"{tool.name} also needs {listing(sorted(lacking))}, in args.")
    return str(left_open[0])


def _argument(value: Any, schema: Mapping[str, Any]) -> Any:
    """As JSON would have it, for a tool that was written for a model's calls."""
    if isinstance(value, datetime.datetime) and schema.get("format") == "date":
        value = value.date()
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if schema.get("type") == "string" and isinstance(value, int | float | Decimal):
        return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    return value


def _outcome(result: ToolResult, batch: Batch) -> list[Any] | Failed:
    if batch.denied or was_only_shown(result) or str(result.error).startswith(STRICT):
        raise RefusedError(result.status, str(result.error))
    if result.status is not Status.OK:
        return Failed(result.error or result.status)
    if as_frame(result.value) is not None or isinstance(result.value, Secret):
        raise ToolError(f"{result.name} gives a table or a secret, which no cell can hold.")
    return [result.value]


def mapped(
    frame: Any,
    column: str,
    name: str,
    args: Mapping[str, Any],
    into: str | None,
    context: ToolContext,
) -> Any:
    tool = _tool(name, context)
    parameter = _open_parameter(tool, args)
    job = ByValue(frame, column, tool.idempotent, context)
    source, values = job.step.source, job.values
    into = source.free_name(name) if into is None else into
    into = job.field.name if source.find(into) is job.field else source.new_name(into)
    context._batch = batch = Batch(
        f"run {name} {plural(len(values), 'time')}, with {parameter} from {job.field.name}",
        listing((shorten(str(value), 100) for value in values), _VALUES_SHOWN),
    )
    schema = tool.parameters["properties"][parameter]
    outcomes = [
        _outcome(context.call(name, {**args, parameter: _argument(value, schema)}), batch)
        for value in paced(values, f"{name}:", context)
    ]
    reasons = [outcome.reason for outcome in outcomes if isinstance(outcome, Failed)]
    if reasons and len(reasons) == len(values):
        raise ToolError(f"{name} failed for all {plural(len(values), 'value')}: {reasons[0]}")
    job.step.note(f"Ran {name} {plural(len(values), 'time')}.")
    return job.finish([into], outcomes)
