"""Any other model: its own chat template, around the ChatML way of calling tools."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from nbagent.core.errors import NbagentError
from nbagent.core.model import Request
from nbagent.models.wire.base import Markup, Message
from nbagent.models.wire.chatml import ChatML

_SLOT = re.compile("\ue000(\\d+)\ue001")


class OwnTemplate(ChatML):
    def __init__(self, specials: Mapping[str, int], template: str, bos: str, eos: str) -> None:
        super().__init__(specials)
        self._template, self._bos, self._eos = template, bos, eos

    def render(self, request: Request, messages: Sequence[Message]) -> list[str]:
        from jinja2 import TemplateError
        from llama_cpp.llama_chat_format import Jinja2ChatFormatter

        # Some templates have no system role, and insist that the other two alternate.
        roles: list[str] = []
        contents: list[list[str]] = []
        for role, content in self._roles(request, messages):
            side = "assistant" if role == "assistant" else "user"
            if roles[-1:] == [side]:
                contents[-1] += ["\n\n", *content]
            else:
                roles.append(side)
                contents.append(content)
        # The template sees numbered slots, so that all of its output is markup and no data is.
        slots: Any = [{"role": r, "content": f"\ue000{i}\ue001"} for i, r in enumerate(roles)]
        try:
            formatter = Jinja2ChatFormatter(self._template, self._eos, self._bos)
            parts = _SLOT.split(formatter(messages=slots).prompt)
        except (TemplateError, ValueError) as error:
            raise NbagentError(
                f"The model's chat template failed ({error}). Use another."
            ) from error
        segments: list[str] = []
        for index, part in enumerate(parts):
            segments += contents[int(part)] if index % 2 else [Markup(part)]
        return segments
