"""ChatML with JSON in <tool_call> tags: Qwen, SmolLM and many fine-tunes."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from nbagent.core.calls import ToolCall
from nbagent.core.model import Request, Step, ToolSpec
from nbagent.models.wire.base import (
    MOST_CALLS_IN_A_TURN,
    Markup,
    Message,
    Thinking,
    UserMessage,
    Wire,
    fence_opener,
    tool_listing,
)
from nbagent.models.wire.schemas import arguments_rule, dumps, for_each, narrowed

_CLOSER = "</tool_call>"
_HEAD, _MIDDLE, _TAIL = '\n{"name": ', ', "arguments": ', "}\n"


class ChatML(Wire):
    reply_prefix = ""

    def render(self, request: Request, messages: Sequence[Message]) -> list[str]:
        segments: list[str] = []
        for role, content in self._roles(request, messages):
            segments += [self._opening(role), *content, Markup("<|im_end|>\n")]
        return [*segments, self._opening("assistant")]

    def starts_prose(self, piece: str) -> bool:
        return not piece.startswith(("<", "`", "{", "SELECT", "WITH"))

    def _opening(self, role: str) -> Markup:
        return Markup(f"<|im_start|>{role}\n{self.reply_prefix if role == 'assistant' else ''}")

    def _roles(
        self, request: Request, messages: Sequence[Message]
    ) -> Iterator[tuple[str, list[str]]]:
        yield "system", self._system(request)
        for message in messages:
            if isinstance(message, UserMessage):
                yield "user", [message.text]
                continue
            yield "assistant", self._written(message, request.tools)
            if message.outputs:
                yield "user", self._outputs(message)

    def _system(self, request: Request) -> list[str]:
        if not request.tools:
            return [request.system]
        return [
            f"{request.system}\n\n{tool_listing(request.tools)}\n\n",
            Markup(
                "To call a function, write:\n<tool_call>\n"
                '{"name": <function-name>, "arguments": <args-json-object>}\n</tool_call>'
            ),
        ]

    def _outputs(self, step: Step) -> list[str]:
        segments: list[str] = []
        for output in step.outputs:
            opening = Markup("\n<tool_response>\n" if segments else "<tool_response>\n")
            segments += [opening, output, Markup("\n</tool_response>")]
        return segments

    def _tagged(self, call: ToolCall) -> list[str]:
        body = f"{_HEAD}{dumps(call.name)}{_MIDDLE}{dumps(call.args)}{_TAIL}"
        return [Markup(self.call_opener), body, Markup(_CLOSER)]

    def _call_rules(self, request: Request) -> list[str]:
        choices, rules = [], []
        for index, tool in enumerate(request.tools):
            choices.append(f"{json.dumps(dumps(tool.name) + _MIDDLE)} arguments_{index}")
            rules.append(
                f"arguments_{index}: {arguments_rule(tool.parameters, request.references)}"
            )
        tail = f"{json.dumps(_TAIL)} {self._mark(_CLOSER)}"
        return [f"tagged: {json.dumps(_HEAD)} ({' | '.join(choices)}) {tail}", *rules]

    def _read_tagged(self, text: str, tools: Sequence[ToolSpec]) -> tuple[ToolCall, str]:
        call, end = json.JSONDecoder(strict=False).raw_decode(text, 1)
        return ToolCall(call["name"], call["arguments"]), text[end:].lstrip().removeprefix(_CLOSER)


class Qwen3(ChatML):
    reply_prefix = "<think>\n\n</think>\n\n"
    thinking = Thinking(reply_prefix, "<think>\n", "</think>", "</think>\n\n")


class SmolLM3(ChatML):
    reply_prefix = "<think>\n\n</think>\n"
    # Given its first words, it reasons under /no_think too, so the cached prefix still serves.
    thinking = Thinking(reply_prefix, "<think>\n", "</think>", "</think>\n", lead="Okay,")
    doubt_threshold = 0.015

    def grammar(self, request: Request) -> str:
        """It is held to the one call that is due, on the table that it is due for."""
        calls = list(for_each(request.owed_arguments))
        due = {str(request.owed): calls[0], **request.rivals}
        owed = [tool for tool in request.tools if tool.name in due and not tool.fence]
        if not (owed and (request.owed_arguments or request.rivals) and request.may_call):
            return super().grammar(request)
        opener = self._mark(self.call_opener)
        if len(calls) == 1:
            tools = (replace(t, parameters=narrowed(t.parameters, due[t.name])) for t in owed)
            held = replace(request, tools=tuple(tools))
            return "\n".join([f"start: {opener} tagged", *self._call_rules(held)])
        head = json.dumps(f"{_HEAD}{dumps(request.owed)}{_MIDDLE}")
        tail = f"{json.dumps(_TAIL)} {self._mark(_CLOSER)}"
        rules = {
            f"call_{n}": arguments_rule(narrowed(owed[0].parameters, arguments), ())
            for n, arguments in enumerate(calls[:MOST_CALLS_IN_A_TURN])
        }
        start = ' "\\n" '.join(f"{opener} {head} {name} {tail}" for name in rules)
        return "\n".join([f"start: {start}", *(f"{name}: {rule}" for name, rule in rules.items())])

    def foregone(self, request: Request) -> ToolCall | None:
        owed = [tool for tool in request.tools if tool.name == request.owed and not tool.fence]
        calls = list(for_each(request.owed_arguments))
        is_held = owed and request.owed_arguments and request.may_call and not request.rivals
        if not is_held or len(calls) > 1:
            return None
        schema = narrowed(owed[0].parameters, calls[0])
        parts = schema["properties"]
        if all("const" in part and name in schema["required"] for name, part in parts.items()):
            return ToolCall(owed[0].name, {name: part["const"] for name, part in parts.items()})
        return None

    def owed_opening(self, request: Request) -> list[str]:
        for tool in () if request.rivals else request.tools:
            if tool.name == (request.owed or (request.opening and "sql")):
                tagged = [Markup(self.call_opener), f"{_HEAD}{dumps(tool.name)}{_MIDDLE.rstrip()}"]
                query = f"{fence_opener(tool)}{request.opening or 'SELECT'}"
                return [query] if tool.fence == "sql" else tagged
        return []

    def _system(self, request: Request) -> list[str]:
        # The publisher's header without its date, which would spoil the cached prefix each day.
        header = "## Metadata\n\nReasoning Mode: /no_think\n\n## Custom Instructions\n\n"
        return [header, *super()._system(request)]
