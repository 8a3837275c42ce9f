"""What a server accepts: first what it says of itself, then what its refusals show."""

import contextlib
import json
import re
import threading
from dataclasses import dataclass, replace
from typing import Any, Self

from nbagent.core.errors import NbagentError
from nbagent.core.wording import listing, one_line
from nbagent.models.server.address import Server
from nbagent.models.server.forms import Json, size
from nbagent.models.server.transport import ServerRefusedError, Transport

_KEPT_WHEN_TOO_LONG = 0.75
# Fields that a request can do without, and how a refusal names each.
_OPTIONAL_FIELDS = {
    "chat_template_kwargs": "chat_template_kwargs",
    "reasoning_effort": "reasoning.effort|support thinking",
    "response_format": "response.format|json.schema",
    "stream_options": "stream_options",
    "temperature": "temperature",
    "tool_choice": "tool_choice",
}
# Statuses at which the request itself may be at fault.
_ABOUT_THE_REQUEST = (200, 400, 404, 413, 422, 500, 501)
_TOO_LONG = re.compile(
    r"context[ _](?:size|length|window)|maximum (?:context|model length)|too many tokens"
    r"|(?:prompt|input) is too (?:long|large)|reduce the length",
    re.IGNORECASE,
)
_NO_TOOLS = re.compile(r"\btool|function.?call", re.IGNORECASE)


@dataclass(frozen=True)
class Habits:
    model: str | None
    native: bool | None
    context: int | None = None
    refused_fields: frozenset[str] = frozenset()
    limit_field: str = "max_tokens"
    most_characters: int | None = None
    reasons: bool = False

    def shorter_than(self, body: Json) -> Self:
        return replace(self, most_characters=int(size(body) * _KEPT_WHEN_TOO_LONG))

    def avoiding(self, refusal: ServerRefusedError, body: Json) -> Self | None:
        """Habits that might not be refused. Each asks for less, so trying again comes to an end."""
        complaint = refusal.complaint
        if refusal.status not in _ABOUT_THE_REQUEST:
            return None
        if refusal.status == 413 or _TOO_LONG.search(complaint):
            return self.shorter_than(body)
        if "max_tokens" in body and "max_completion_tokens" in complaint:
            return replace(self, limit_field="max_completion_tokens")
        sent = body.keys() & _OPTIONAL_FIELDS
        if named := {field for field in sent if re.search(_OPTIONAL_FIELDS[field], complaint)}:
            return replace(self, refused_fields=self.refused_fields | named)
        if "tools" in body and self.native is None and _NO_TOOLS.search(complaint):
            return replace(self, native=False)
        return None


def discover(server: Server, transport: Transport, cancel: threading.Event) -> Habits:
    def page(path: str) -> Any:
        with (
            contextlib.suppress(ServerRefusedError, ValueError, RecursionError),
            contextlib.closing(transport.payloads(path, None, cancel)) as payloads,
        ):
            return json.loads(next(payloads, ""))

    entries = _part(page(f"{server.path}/models"), "data", list) or []
    names = [name for entry in entries if (name := _part(entry, "id", str))]
    if not server.model and len(names) > 1:
        raise NbagentError(
            f"{server.origin} has several models: {one_line(listing(names))}. "
            "End the URL with #model=NAME."
        )
    native, context = {"native": True, "prompt": False}.get(server.calls or ""), None
    # llama.cpp accepts tools even where the model's template drops them, but it will say so.
    if any(_part(entry, "owned_by", str) == "llamacpp" for entry in entries):
        properties = page(f"{server.path.removesuffix('/v1')}/props")
        context = _part(_part(properties, "default_generation_settings", dict), "n_ctx", int)
        if native is None and (able := _part(properties, "chat_template_caps", dict)):
            native = bool(able.get("supports_tools") and able.get("supports_tool_calls"))
    return Habits(server.model or next(iter(names), None), native, context)


def _part(data: object, key: str, kind: type) -> Any:
    return data[key] if isinstance(data, dict) and isinstance(data.get(key), kind) else None
