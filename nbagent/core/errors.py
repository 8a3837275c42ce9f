"""Errors, split by who reads them."""


class NbagentError(Exception):
    """A fault that the person has to fix. The message is one line: the cause, then the fix."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback, and still fails the cell.
        return [f"NbagentError: {self}"]


class ToolError(Exception):
    """What a tool raises for the model to read. If it is not recoverable, the model must answer."""

    def __init__(self, message: str, code: str | None = None, recoverable: bool = True) -> None:
        super().__init__(message)
        self.code = code
        self.recoverable = recoverable


class DeniedError(ToolError):
    """A rule or a person forbids it."""


class TimedOut(BaseException):
    """The tool's time is up. Not an Exception, so that a tool's retry loop lets it through."""


class Cancelled(BaseException):
    """The run was cancelled. Not an Exception, so that a tool's own handlers let it through."""
