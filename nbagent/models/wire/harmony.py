"""gpt-oss's Harmony format: reasoning, then either one call or the final answer."""

import json
from collections.abc import Mapping, Sequence
from itertools import chain, repeat
from typing import Any

from nbagent.core.calls import ToolCall
from nbagent.core.model import Request, Step, ToolSpec
from nbagent.core.wording import one_line
from nbagent.models.wire.base import Markup, Message, Thinking, UserMessage, Wire
from nbagent.models.wire.schemas import arguments_rule, dumps, json_rule

_FINAL = "<|channel|>final<|message|>"
_ARGUMENTS = " <|constrain|>json<|message|>"
_ASSISTANT = Markup("<|start|>assistant")
_END = Markup("<|end|>")
_SYSTEM = (
    "<|start|>system<|message|>You are ChatGPT, a large language model trained by OpenAI.\n"
    "Knowledge cutoff: 2024-06\n\nReasoning: {effort}\n\n"
    "# Valid channels: analysis, commentary, final. Channel must be included for every message.\n"
    "Calls to these tools must go to the commentary channel: 'functions'.<|end|>"
)
_DEEPEST_TYPE = 4


def _typescript(schema: Any, definitions: Mapping[str, Any], depth: int = 0) -> str:
    if not isinstance(schema, Mapping) or depth > _DEEPEST_TYPE:
        return "any"

    def inner(part: Any) -> str:
        return _typescript(part, definitions, depth + 1)

    if "$ref" in schema:
        return inner(definitions.get(schema["$ref"].rpartition("/")[2]))
    if "enum" in schema:
        return " | ".join(map(dumps, schema["enum"]))
    if "anyOf" in schema:
        return " | ".join(map(inner, schema["anyOf"]))
    if "properties" in schema:
        lines = []
        for name, part in schema["properties"].items():
            if isinstance(part, Mapping) and "description" in part:
                lines.append(f"// {one_line(part['description'])}")
            lines.append(
                f"{name}{'' if name in schema.get('required', ()) else '?'}: {inner(part)},"
            )
        return "\n".join(["{", *lines, "}"])
    kind = schema.get("type", "any")
    if kind == "array":
        return f"{inner(schema.get('items'))}[]"
    return (" | ".join(kind) if isinstance(kind, list) else str(kind)).replace("integer", "number")


def _declaration(tool: ToolSpec) -> str:
    shape = _typescript(tool.parameters, tool.parameters.get("$defs", {}))
    parameters = f"_: {shape}" if tool.parameters.get("properties") else ""
    return f"// {tool.description}\ntype {tool.name} = ({parameters}) => any;\n\n"


class Harmony(Wire):
    call_opener = "<|channel|>commentary to=functions."
    thinking = Thinking("", "<|channel|>analysis<|message|>", "<|end|>", f"{_END}{_ASSISTANT}")

    def render(self, request: Request, messages: Sequence[Message]) -> list[str]:
        developer = f"# Instructions\n\n{request.system}"
        if listed := [tool for tool in request.tools if tool.listed]:
            developer += (
                "\n\n# Tools\n\n## functions\n\nnamespace functions {\n\n"
                f"{''.join(map(_declaration, listed))}}} // namespace functions"
            )
        system = Markup(_SYSTEM.format(effort="medium" if request.think else "low"))
        segments: list[str] = [system, Markup("<|start|>developer<|message|>"), developer, _END]
        for message in messages:
            if isinstance(message, UserMessage):
                segments += [Markup("<|start|>user<|message|>"), message.text, _END]
            else:
                segments += self._step(message)
        return [*segments, _ASSISTANT]

    def _step(self, step: Step) -> list[str]:
        if not step.calls:
            return [_ASSISTANT, Markup(_FINAL), step.text, _END]
        segments: list[str] = []
        # A lesson may leave a result out, and Harmony has no call without one.
        for call, output in zip(step.calls, chain(step.outputs, repeat("Done.")), strict=False):
            segments += [_ASSISTANT, *self._tagged(call), Markup("<|call|><|start|>functions.")]
            segments += [call.name, Markup(" to=assistant<|channel|>commentary<|message|>")]
            segments += [output, _END]
        return segments

    def _tagged(self, call: ToolCall) -> list[str]:
        return [Markup(self.call_opener), call.name, Markup(_ARGUMENTS), dumps(call.args)]

    def grammar(self, request: Request) -> str:
        channel, message, end, start = map(
            self._mark, ("<|channel|>", "<|message|>", "<|end|>", "<|start|>")
        )
        if request.shape:
            return f'start: {channel} "final" {message} {json_rule(request.shape, {})}'
        calls = bool(request.tools) and request.may_call
        endings = [f'{channel} "commentary to=functions." tagged'] if calls else []
        if not request.owed:
            endings.append(f'{channel} "final" {message} PROSE')
        return "\n".join(
            [
                f"start: {'' if request.think else 'reasoning?'} ({' | '.join(endings)})",
                f'reasoning: {channel} "analysis" {message} PROSE {end} {start} "assistant"',
                r"PROSE: /(?s:.+)/ & ~/(?s:.*)<\|channel\|>(?s:.*)/",
                *(self._call_rules(request) if calls else ()),
            ]
        )

    def _call_rules(self, request: Request) -> list[str]:
        middle = f'{self._mark("<|constrain|>")} "json" {self._mark("<|message|>")}'
        choices = [
            f"{json.dumps(tool.name + ' ')} {middle} "
            + arguments_rule(tool.parameters, request.references)
            for tool in request.tools
        ]
        return [f"tagged: {' | '.join(choices)}"]

    def bare_starts(self, request: Request) -> dict[str, str]:
        return {}

    def split(self, text: str, tools: Sequence[ToolSpec], *, done: bool) -> tuple[str, str]:
        _, opener, call = text.partition(self.call_opener)
        return ("", opener + call) if opener else (text.partition(_FINAL)[2], "")

    def _read_tagged(self, text: str, tools: Sequence[ToolSpec]) -> tuple[ToolCall, str]:
        name, _, arguments = text.partition(_ARGUMENTS)
        return ToolCall(name, json.loads(arguments, strict=False)), ""
