"""A server's result as a plain Python value."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mcp import types

from nbagent.core.errors import ToolError
from nbagent.core.wording import byte_size, shorten

_LONGEST_ERROR = 2000


@dataclass(frozen=True, repr=False)
class Attachment:
    """An image, a sound or a file. The model is told only its type and size."""

    data: bytes
    mime_type: str

    def __repr__(self) -> str:
        return f"<{self.mime_type}, {byte_size(len(self.data))}>"

    def _repr_png_(self) -> bytes | None:
        return self.data if self.mime_type == "image/png" else None

    def _repr_jpeg_(self) -> bytes | None:
        return self.data if self.mime_type == "image/jpeg" else None


def _attachment(encoded: str, mime_type: str | None) -> Attachment:
    return Attachment(base64.b64decode(encoded), mime_type or "application/octet-stream")


def _part(block: types.ContentBlock) -> str | Attachment:
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.ResourceLink):
        return block.uri
    if not isinstance(block, types.EmbeddedResource):
        return _attachment(block.data, block.mime_type)
    if isinstance(block.resource, types.TextResourceContents):
        return block.resource.text
    return _attachment(block.resource.blob, block.resource.mime_type)


def _unwrapped(structured: Any, schema: Mapping[str, Any] | None) -> Any:
    """Servers put a number, a text or a list in {"result": …}, since MCP asked for an object."""
    fields = (schema or {}).get("properties", ())
    wrapped = isinstance(structured, dict) and [*structured] == [*fields] == ["result"]
    return structured["result"] if wrapped else structured


def value_of(result: types.CallToolResult, output_schema: Mapping[str, Any] | None) -> Any:
    parts: list[Any] = [_part(block) for block in result.content]
    if result.is_error:
        reason = " ".join(map(str, parts)) or str(result.structured_content or "")
        raise ToolError(shorten(reason, _LONGEST_ERROR) or "It failed, and gave no reason.")
    if result.structured_content is not None:
        # The text only repeats it.
        attachments = [part for part in parts if isinstance(part, Attachment)]
        parts = [_unwrapped(result.structured_content, output_schema), *attachments]
    return parts[0] if len(parts) == 1 else parts or None
