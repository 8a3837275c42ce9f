"""Turning a finished loop into a result: its value, and every reason to doubt it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from nbagent.core import grounding, saving
from nbagent.core.calls import Status, ToolResult
from nbagent.core.frames import is_frame
from nbagent.core.loop import Loop
from nbagent.core.model import DECLINE
from nbagent.core.results import RunResult, StopReason
from nbagent.core.tool import Tool
from nbagent.core.wording import listing, one_line, plural, shorten

_DECLINES = re.compile(rf"\W*(?:{DECLINE}|I (?:cannot|can['’]t) answer)", re.IGNORECASE)


def conclude(loop: Loop, stop_reason: StopReason, facts: Sequence[str]) -> RunResult:
    """`facts` are true statements beyond the conversation, such as the sizes of the frames."""
    calls, tools = loop.pipeline.results, loop.pipeline.tools
    # After a refusal, "cannot answer" is about the refused call and not about the data.
    declined = _DECLINES.match(loop.text) and not (calls and calls[-1].status is Status.DENIED)
    unwritten = saving.files_left_unwritten(loop.request.turns[-1].prompt, calls, tools)
    warnings = [
        *(warning for call in calls for warning in call.warnings),
        *_unfinished_calls(loop, bool(declined)),
        *_early_stop(loop, stop_reason),
        *saving.false_claims(loop.text, calls, tools),
        *(f"The prompt asks for {name}, which was not written." for name in unwritten),
        *_ungrounded(loop, facts),
    ]
    return RunResult(
        text=loop.text,
        value=None if declined else _value(calls, tools),
        stop_reason=stop_reason,
        warnings=list(dict.fromkeys(warnings)),
        calls=calls,
        frames={call.ref: call.value for call in calls if call.ref and is_frame(call.value)},
        usage=loop.usage,
    )


def _value(calls: Sequence[ToolResult], tools: Mapping[str, Tool]) -> Any:
    computed = [call for call in calls if call.ref]
    # A look is the value only when it is all that was asked for.
    answers = [call for call in computed if not tools[call.name]._traits.look]
    if not answers and all(call.status is Status.OK for call in calls):
        answers = computed
    return answers[-1].value if answers else None


def _unfinished_calls(loop: Loop, declined: bool) -> list[str]:
    """Every refusal, and the failures that the model had no later step to mend."""
    calls = loop.pipeline.results
    last_batch = next((s.calls for s in reversed(loop.request.turns[-1].steps) if s.calls), ())
    unmended = () if declined else calls[len(calls) - len(last_batch) :]
    return [
        f"{call.name} {'was denied' if call.status is Status.DENIED else 'failed'}: "
        + shorten(one_line(call.error), 200)
        for call in calls
        if call.status is Status.DENIED
        or (call in unmended and call.status not in (Status.OK, Status.CANCELLED))
    ]


def _early_stop(loop: Loop, stop_reason: StopReason) -> list[str]:
    causes = {
        "max_steps": f"The model used its {plural(loop.max_steps, 'step')} (max_steps)",
        "max_tokens": "The model's reply was cut off (max_tokens)",
        "repeating": "The model kept repeating itself",
        "cancelled": "The run was stopped",
    }
    cause = causes.get(stop_reason)
    return [f"{cause}, so the work may be unfinished."] if cause else []


def _ungrounded(loop: Loop, facts: Sequence[str]) -> list[str]:
    turns = loop.request.turns
    texts = [*facts, *(turn.prompt for turn in turns)]
    texts += [
        # Neither a result's name nor a query quoted in an error is evidence of a number.
        re.sub(r"result_\d+", "", output)
        for turn in turns
        for step in turn.steps
        for output in step.outputs
        if not output.startswith("Error:")
    ]
    values = [call.value for call in loop.pipeline.results]
    texts += [str(len(value)) for value in values if is_frame(value) and value.size != 1]
    described = [*texts, *turns[-1].inputs.values()]
    findings = (
        (grounding.unsupported_numbers(loop.text, texts, values), "no tool result or prompt has"),
        (grounding.unsupported_names(loop.text, described, values), "the data does not have"),
    )
    return [
        f"The answer gives {listing(found)}, which {lack}." for found, lack in findings if found
    ]
