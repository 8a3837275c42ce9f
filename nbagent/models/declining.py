"""Hearing a small model's doubt.

Asked for what the tables lack, it seldom declines: it queries a nearby column. But declining does
become many times likelier. Past a threshold it is made to say what is missing, and that stands if
the tables really do not mention it.

With tools that do not fit, it calls one anyway. But it then wavers, and if it is asked whether the
call will do, it says no.
"""

import calendar
import re

import numpy as np
from numpy.typing import NDArray

from nbagent.core.calls import ToolCall
from nbagent.core.closing import is_one_request
from nbagent.core.intent import FORMULA
from nbagent.core.model import DECLINE, Reply, Request
from nbagent.core.script import leaves
from nbagent.core.wording import stems

OPENING = f"{DECLINE} no column holds"
MOST_TOKENS = 16
DOUBT_OF_TOOLS, _LEAST_IN_DOUBT, _LEAST = 0.0005, 0.1, 0.05
WILL_IT_DO = "Will that function give what I asked for? Yes or no."
# Of a terse request, such as "restart postgres", it is half-hearted about a call that is right.
_LEAST_YES, _LEAST_YES_IF_IMPROBABLE = 0.3, 0.7
NO_TOOL = f"{DECLINE} no tool does that, or the prompt lacks a value that it needs."
_FILLERS = stems(
    "a an the of for or and by per in on to data information s first last full "
    "count number total sum average mean median maximum minimum during from with that each "
    "is are was were have has been before after between than at most least "
    "made done taken placed held recorded listed missing unknown unmatched duplicate empty blank "
    "kg kilogram gram tonne litre liter gallon km kilometre mile metre meter amount quantity"
)
_SUPERLATIVE = re.compile(r"\b(?!interest|request|harvest|forest|contest|invest)\w{3,}est\b")
_PARTICIPLE = re.compile(
    r" (?:\w{3,}ed|sent|sold|spent|paid|bought|given|won|lost) "
    r"(?:out|in|to|from|by|at|on|per|for|during)\b"
)
_OF_DATES = stems(
    f"{' '.join([*calendar.month_name, *calendar.day_name])} q1 q2 q3 q4 "
    "year quarter month week weekend weekday day"
)


def probability(logits: NDArray[np.float32], token: int) -> float:
    weights = np.exp(logits - logits.max())
    return float(weights[token] / weights.sum())


def is_borne_out(reply: str, request: Request) -> bool:
    """Whether the tables lack what it names. A word of the model's own adds nothing to a column."""
    turn = request.turns[-1]
    earlier = (output for past in request.turns for step in past.steps for output in step.outputs)
    known = stems(" ".join([*turn.inputs.values(), *earlier, request.instructions]))
    lacking = _SUPERLATIVE.sub("", reply.removeprefix(OPENING).partition(". ")[0])
    subject, *told = _PARTICIPLE.split(lacking, maxsplit=1)
    tables = stems(" ".join(turn.inputs))
    # "Crates sent out" is the column of crates.
    if told and (measure := stems(subject) - _FILLERS - tables) and measure <= known:
        return False
    named = stems(lacking) - _FILLERS - tables
    if known & {"timestamp", "timestamptz", "year"}:
        named = {word for word in named if not word.isdecimal()}
    if known & {"timestamp", "timestamptz"}:
        # "The month of the sailing date" is made up around a date that is there.
        named = named & stems(turn.prompt) if named & _OF_DATES else named
        named -= _OF_DATES
    missing = named - known
    is_lacking = missing and (missing == named or missing & stems(turn.prompt))
    # What the prompt defines need not be a column.
    return bool(is_lacking and not FORMULA.search(turn.prompt))


def _has_its_own_words(call: ToolCall, request: Request) -> bool:
    """A text that the model composes is improbable however right it is."""
    schemas = (str(tool.parameters) for tool in request.tools if tool.name == call.name)
    known = stems(" ".join([request.turns[-1].prompt, *schemas]))
    return any(stems(text) - known for text in leaves(call.args) if isinstance(text, str))


def _for_each_call(reply: Reply) -> float:
    return float((reply.sureness or 0) ** (1 / len(reply.calls)))


def least_yes(reply: Reply) -> float:
    return _LEAST_YES_IF_IMPROBABLE if _for_each_call(reply) < _LEAST_IN_DOUBT else _LEAST_YES


def may_be_made_up(reply: Reply, request: Request, was_in_doubt: bool) -> bool:
    if not reply.calls or reply.sureness is None:
        return False
    sureness = _for_each_call(reply)
    if was_in_doubt:
        # The first of several steps does not give what was asked for.
        return is_one_request(request.turns[-1].prompt) or sureness < _LEAST_IN_DOUBT
    is_first = len(request.turns) == len(reply.calls) == 1
    return is_first and sureness < _LEAST and not _has_its_own_words(reply.calls[0], request)
