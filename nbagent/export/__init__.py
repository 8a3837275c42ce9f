"""Runs as ordinary Python."""

from nbagent.export.calls import tool_source
from nbagent.export.program import code_for, conversation_code

__all__ = ["code_for", "conversation_code", "tool_source"]
