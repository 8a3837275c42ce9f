"""What a person is asked about a call, and what they can answer."""

from dataclasses import dataclass

from nbagent.core.calls import ToolCall

ALLOW_FOR_NOW = "Allow this tool until the kernel restarts"


@dataclass(frozen=True)
class Question:
    call: ToolCall
    offers_standing: bool = False
    # Why it asks, although the tool was allowed in advance.
    remark: str = ""

    @property
    def facts(self) -> str:
        tool, permission = self.call.tool, self.call.permission
        assert tool
        assert permission
        return (
            f"Risk: {tool.risk.name.lower()} · Side effect: {tool.side_effect.replace('_', ' ')}"
            f" · Rule: {permission.rule}"
        )


@dataclass(frozen=True)
class Answer:
    approved: bool
    standing: bool = False
    reason: str = ""
