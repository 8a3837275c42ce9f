"""What the formats share: a reply is prose, then calls, each tagged or in a fenced block."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from nbagent.core.calls import ToolCall
from nbagent.core.model import Request, Step, ToolSpec
from nbagent.models.wire.schemas import dumps, for_reading, json_rule

MOST_CALLS_IN_A_TURN = 12
FENCE = "```"
# A small model copies one from a worked example.
_NO_PARAMETER = r""" & ~/([^'"]|'[^']*'|"[^"]*")*[ (=]\$(?s:.*)/"""
_CURRENCIES = {"£": "gbp|pound|sterling|curren", "€": "eur|curren"}


class Markup(str):
    """Text of the format itself, in which special tokens count. A plain str is always data."""


@dataclass(frozen=True)
class UserMessage:
    text: str


Message = UserMessage | Step


@dataclass(frozen=True)
class Thinking:
    """The markup around reasoning. `opening` takes the place of the prompt's `skipping`."""

    skipping: str
    opening: str
    end: str
    closing: str
    # First words, for a model that would otherwise close its reasoning at once.
    lead: str = ""


def fence_opener(tool: ToolSpec) -> str:
    return f"{FENCE}{tool.fence}\n"


def is_one_block(calls: str) -> bool:
    return calls.startswith(FENCE) and calls.count(FENCE) == 2 and calls.rstrip().endswith(FENCE)


def only_parameter(tool: ToolSpec) -> str:
    return str(next(iter(tool.parameters["properties"])))


def _foreign_currencies(request: Request) -> list[str]:
    """A small model gives an amount whichever sign comes to mind."""
    texts = [request.instructions]
    for turn in request.turns:
        texts += [turn.prompt, *turn.inputs.values(), *(t for s in turn.steps for t in s.outputs)]
    said = " ".join(texts).lower()
    return [sign for sign, words in _CURRENCIES.items() if not re.search(f"{sign}|{words}", said)]


def tool_listing(tools: Sequence[ToolSpec]) -> str:
    fenced = [f"{t.description} Write it in a {FENCE}{t.fence} block.\n" for t in tools if t.fence]
    lines = [
        dumps(
            {"name": t.name, "description": t.description, "parameters": for_reading(t.parameters)}
        )
        for t in tools
        if t.listed and not t.fence
    ]
    return "\n".join(["# Tools\n", *fenced, "<tools>", *lines, "</tools>"])


class Wire(ABC):
    call_opener = "<tool_call>"
    # The probability of declining that counts as doubt, where it has been measured.
    doubt_threshold: float | None = None
    thinking: Thinking | None = None

    def __init__(self, specials: Mapping[str, int]) -> None:
        self._specials = specials

    @abstractmethod
    def render(self, request: Request, messages: Sequence[Message]) -> list[str]:
        """The prompt, up to where the model's reply starts."""

    @abstractmethod
    def _tagged(self, call: ToolCall) -> list[str]:
        """A call as the model writes it."""

    @abstractmethod
    def _call_rules(self, request: Request) -> list[str]:
        """Rules that define `tagged`: what follows the opener, to the end of the call."""

    @abstractmethod
    def _read_tagged(self, text: str, tools: Sequence[ToolSpec]) -> tuple[ToolCall, str]:
        """The call whose opener came just before the text, and the text after it."""

    def prompt(self, request: Request, messages: Sequence[Message]) -> list[str]:
        """What the model goes on from: the start of its reasoning if it is to think."""
        *segments, last = self.render(request, messages)
        if request.think and (thinking := self.thinking):
            last = Markup(last.removesuffix(thinking.skipping) + thinking.opening)
        return [*segments, last]

    def grammar(self, request: Request) -> str:
        """In llguidance's Lark."""
        if request.shape:
            return f"start: {json_rule(request.shape, {})}"
        openers = self._openers(request.tools)
        forbidden = "|".join(re.escape(opener).replace("\\\n", r"\n") for opener in openers)
        forbidden = "|".join([forbidden, *_foreign_currencies(request)])
        prose = f"PROSE: /(?s:.+)/ & ~/(?s:.*)({forbidden.replace('/', chr(92) + '/')})(?s:.*)/"
        if not request.tools or not request.may_call:
            return f"start: WORDS\nWORDS: PROSE & /[^`<{{](?s:.*)/\n{prose}"
        rules = self._call_rules(request)
        firsts, laters = [], []
        for index, (opener, tool) in enumerate(openers.items()):
            body = "fenced" if tool else "tagged"
            if opener in self._specials:
                firsts.append(f"PROSE? {self._mark(opener)} {body}")
                laters.append(f"GAP? {self._mark(opener)} {body}")
            else:
                rules.append(f"opener_{index}[lazy]: PROSE? {json.dumps(opener)}")
                firsts.append(f"opener_{index} {body}")
                laters.append(f"GAP? {json.dumps(opener)} {body}")
        more = f"later{{0,{MOST_CALLS_IN_A_TURN - 1}}} GAP?"
        start = "later" if request.owed else "LINE | later" if request.brief else "PROSE | first"
        return "\n".join(
            [
                f"start: {start} {more}",
                r"LINE: PROSE & /[^`<{\n][^\n]*/",
                f"first: {' | '.join(firsts)}",
                f"later: {' | '.join(laters)}",
                f'fenced[lazy]: CODE "{FENCE}"',
                # No query starts with A. A small model would spend a whole reply on ALTER TABLE.
                r"CODE: /[ \n]*[^`{\sA](?s:.*)/" + _NO_PARAMETER * (not request.references),
                r"GAP: /\n{1,2}/",
                prose,
                *rules,
            ]
        )

    def bare_starts(self, request: Request) -> dict[str, str]:
        """How a small model begins a call when it forgets the opener, and the opener to insert."""
        if not request.tools or not request.may_call:
            return {}
        starts = dict.fromkeys(('{"', "{'"), self.call_opener)
        for tool in request.tools:
            if tool.fence == "sql":
                starts |= dict.fromkeys(("SELECT", "WITH", "select"), fence_opener(tool))
        return starts

    def starts_prose(self, piece: str) -> bool:
        """Whether a reply's first token shows that it is no call."""
        return False

    def owed_opening(self, request: Request) -> list[str]:
        """The start of the call that is due, for a model that would not find it alone."""
        return []

    def foregone(self, request: Request) -> ToolCall | None:
        """The call that is due, if the grammar leaves the model no choice in it."""
        return None

    def split(self, text: str, tools: Sequence[ToolSpec], *, done: bool) -> tuple[str, str]:
        """A reply's prose and its calls. Until it is done, what may begin a call is held back."""
        openers = self._openers(tools)
        if starts := [text.index(opener) for opener in openers if opener in text]:
            return text[: min(starts)], text[min(starts) :]
        held = [n for o in openers for n in range(len(o)) if not done and text.endswith(o[:n])]
        return text[: len(text) - max(held, default=0)], ""

    def parse(self, text: str, tools: Sequence[ToolSpec]) -> tuple[ToolCall, ...]:
        """The calls of a whole reply that the grammar accepted."""
        openers, calls = self._openers(tools), []
        rest = self.split(text, tools, done=True)[1]
        while rest := rest.lstrip():
            opener = next(opener for opener in openers if rest.startswith(opener))
            rest = rest.removeprefix(opener)
            if tool := openers[opener]:
                body, _, rest = rest.partition(FENCE)
                call = ToolCall(tool.name, {only_parameter(tool): body.strip()})
            else:
                call, rest = self._read_tagged(rest, tools)
            calls.append(call)
        return tuple(calls)

    def _openers(self, tools: Sequence[ToolSpec]) -> dict[str, ToolSpec | None]:
        return {self.call_opener: None} | {fence_opener(t): t for t in tools if t.fence}

    def _mark(self, marker: str) -> str:
        """A marker in a grammar: its token where the vocabulary has one, else its letters."""
        return f"<[{self._specials[marker]}]>" if marker in self._specials else json.dumps(marker)

    def _written(self, step: Step, tools: Sequence[ToolSpec]) -> list[str]:
        """A step as the model wrote it."""
        fenced = {tool.name: tool for tool in tools if tool.fence}
        segments = [step.text] if step.text else []
        for call in step.calls:
            if segments:
                segments.append("\n")
            tool = fenced.get(call.name)
            if tool and isinstance(body := call.args.get(only_parameter(tool)), str):
                segments.append(f"{fence_opener(tool)}{body}\n{FENCE}")
            else:
                segments += self._tagged(call)
        return segments
