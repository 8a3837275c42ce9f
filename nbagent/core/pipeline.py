"""The one path of every call: resolve, validate, access, policy, approval, run."""

import copy
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any

from nbagent.core.access import Access, display_path, refusal
from nbagent.core.calls import Deny, Status, ToolCall, ToolResult
from nbagent.core.context import ToolContext, ToolTimeoutError
from nbagent.core.errors import Cancelled, ToolError
from nbagent.core.events import CallFinished, CallStarted, Listener
from nbagent.core.params import Reach
from nbagent.core.policy import Policy, strictest
from nbagent.core.risk import WRITES
from nbagent.core.tool import Tool
from nbagent.core.wording import one_line, suggestion
from nbagent.core.workspace import Workspace

Approver = Callable[[ToolCall], object]


class _RefusedError(Exception):
    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class Pipeline:
    """Serves one run, and keeps its results in order."""

    tools: Mapping[str, Tool]
    policies: Sequence[Policy]
    accesses: Sequence[Access]
    approve: Approver | None
    workspace: Workspace
    emit: Listener
    cancel: threading.Event
    results: list[ToolResult] = field(default_factory=list)
    # Set when a tool says that trying again is pointless.
    given_up: bool = False

    def call(self, request: ToolCall) -> ToolResult:
        """Always records one result. Raises only a KeyboardInterrupt, after recording."""
        tool = self.tools.get(request.name)
        permission = strictest(self.policies, tool) if tool else None
        call = ToolCall(request.name, request.args, tool=tool, permission=permission)
        self.emit(CallStarted(call))
        interrupt = value = error = started = None
        with ExitStack() as until_recorded:
            context = ToolContext(self.workspace, self.cancel, until_recorded)
            try:
                context.check()
                tool, call, arguments = self._admit(call)
                started = time.monotonic()
                value, status = self._run(tool, arguments, context), Status.OK
            except (Cancelled, KeyboardInterrupt) as stop:
                status, error = Status.CANCELLED, "Stopped before it finished."
                interrupt = stop if isinstance(stop, KeyboardInterrupt) else None
            except (Exception, SystemExit) as failure:
                status, error = self._explain(failure)
            computed = value is not None and tool is not None and tool.side_effect not in WRITES
            result = ToolResult(
                name=call.name,
                args=call.args,
                status=status,
                value=value,
                error=error,
                warnings=context.warnings if status is Status.OK else [],
                notes=context.notes,
                ref=self.workspace.store(value) if computed else None,
                seconds=0 if started is None else time.monotonic() - started,
            )
            self.results.append(result)
            self.emit(CallFinished(result))
        if interrupt:
            raise interrupt
        return result

    def _admit(self, call: ToolCall) -> tuple[Tool, ToolCall, dict[str, Any]]:
        tool, permission = call.tool, call.permission
        if tool is None or permission is None:
            hint = suggestion(call.name, self.tools)
            raise _RefusedError(Status.INVALID, f"There is no tool {call.name}. {hint}")
        call, arguments = self._check(tool, call)
        if permission.verdict == "deny":
            raise _RefusedError(Status.DENIED, f"The policy forbids it ({permission.rule}).")
        if permission.verdict == "ask":
            approved = self._ask(call)
            # Checked again: the arguments may be edited, and the disk may change during the wait.
            checked, arguments = self._check(tool, approved)
            if approved == call and not set(checked.replaces) <= set(call.replaces):
                message = "The file appeared while approval was pending. Ask again to replace it."
                raise _RefusedError(Status.DENIED, message)
            call = checked
        return tool, call, arguments

    def _check(self, tool: Tool, call: ToolCall) -> tuple[ToolCall, dict[str, Any]]:
        reach = Reach(self.workspace)
        try:
            if not isinstance(call.args, Mapping):
                raise ToolError("The arguments must be an object of names and values.")
            args = {name: self._dereference(value) for name, value in call.args.items()}
            arguments = tool._signature.parse(args, reach)
            for mode, path in reach.paths:
                if reason := refusal(self.accesses, mode, path):
                    raise _RefusedError(Status.DENIED, reason)
            effect = tool._traits.effect(**arguments) if tool._traits.effect else None
        except ToolError as error:
            raise _RefusedError(Status.INVALID, str(error)) from error
        replaces = tuple(path for mode, path in reach.paths if mode == "write" and path.is_file())
        plain = f"run {tool.name}" + "".join(f", overwrite {display_path(p)}" for p in replaces)
        return replace(call, effect=effect or plain, replaces=replaces), arguments

    def _dereference(self, value: Any) -> Any:
        if isinstance(value, dict) and value.keys() == {"$ref"}:
            return self.workspace.referenced(str(value["$ref"]))
        # A copy, so that the record of what was sent survives a tool that changes its arguments.
        return copy.deepcopy(value) if isinstance(value, dict | list) else value

    def _ask(self, call: ToolCall) -> ToolCall:
        if self.approve is None:
            raise _RefusedError(Status.DENIED, "It needs approval, and there is no `approve`.")
        try:
            answer = self.approve(replace(call, args=copy.deepcopy(call.args)))
        except Exception as error:
            raise _RefusedError(Status.DENIED, f"Asking for approval failed: {error!r}") from error
        if self.cancel.is_set():
            raise Cancelled
        if answer is True:
            return call
        if isinstance(answer, ToolCall) and answer.name == call.name:
            return replace(call, args=answer.args)
        reason = answer.reason if isinstance(answer, Deny) else ""
        raise _RefusedError(Status.DENIED, reason or "The user did not approve it.")

    @staticmethod
    def _run(tool: Tool, arguments: dict[str, Any], context: ToolContext) -> Any:
        if tool.timeout is not None:
            context.deadline = time.monotonic() + tool.timeout
        if name := tool._signature.context_parameter:
            arguments[name] = context
        return tool._function(**arguments)

    def _explain(self, failure: BaseException) -> tuple[Status, str]:
        if isinstance(failure, _RefusedError):
            return failure.status, str(failure)
        if isinstance(failure, ToolError):
            self.given_up |= not failure.recoverable
            status = Status.TIMEOUT if isinstance(failure, ToolTimeoutError) else Status.ERROR
            return status, str(failure)
        return Status.ERROR, f"{type(failure).__name__}: {one_line(failure)}"
