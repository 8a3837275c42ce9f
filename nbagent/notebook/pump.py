"""Letting widget messages through while a cell runs. All of ipykernel's private parts are here.

A kernel reads no message during a cell. Handling only those of widgets lets a button answer,
while later cells stay in the queue, in order.
"""

import contextlib
import inspect
import threading
from collections.abc import Callable, Iterator
from typing import Any

from nbagent.core.interrupts import deferred_interrupt

_WIDGET_MESSAGES = {
    "comm_open",
    "comm_msg",
    "comm_close",
    "comm_info_request",
    "kernel_info_request",
}
_POLL_MILLISECONDS = 20


def someone_is_there(kernel: Any) -> bool:
    """False under nbval, nbclient and papermill."""
    return bool(getattr(kernel, "_allow_stdin", False))


class Pump:
    def __init__(self, kernel: Any) -> None:
        """Raises AttributeError on a kernel that is built in another way."""
        self._kernel = kernel
        if thread := getattr(kernel, "shell_channel_thread", None):  # ipykernel 7
            self._stream = thread.manager._shell_channel_to_main.to_stream
            self._replies = thread.manager.get_subshell_to_shell_channel_socket(None)
        else:
            self._stream = self._replies = kernel.shell_stream
        self._queue_for_later = self._stream._recv_callback
        self._publish_status = kernel._publish_status

    @staticmethod
    def of(kernel: Any) -> "Pump | None":
        # The stream belongs to the main thread.
        if threading.current_thread() is threading.main_thread():
            with contextlib.suppress(AttributeError):
                return Pump(kernel)
        return None

    def run_until(self, finished: Callable[[], bool]) -> None:
        with self._intercepting():
            while not finished():
                # pyzmq would swallow an interrupt that landed inside its callback.
                with deferred_interrupt():
                    self._stream.socket.poll(_POLL_MILLISECONDS)
                    self._stream.flush()

    @contextlib.contextmanager
    def _intercepting(self) -> Iterator[None]:
        try:
            self._stream.on_recv(self._receive, copy=False)
            yield
        finally:
            self._stream.on_recv(self._queue_for_later, copy=False)

    def _receive(self, frames: list[Any]) -> Any:
        session = self._kernel.session
        try:
            identities, parts = session.feed_identities(frames, copy=False)
            # Only the header: a second full read would fail as a duplicate signature.
            kind = session.deserialize(parts, content=False, copy=False)["header"]["msg_type"]
        except ValueError:
            kind = None
        if kind not in _WIDGET_MESSAGES:
            # On ipykernel 7 this is a coroutine, which the stream schedules.
            return self._queue_for_later(frames)
        message = session.deserialize(parts, content=True, copy=False)
        self._publish_status("busy", "shell", message)
        try:
            handling = self._kernel.shell_handlers[kind](self._replies, identities, message)
            if inspect.iscoroutine(handling):
                with contextlib.suppress(StopIteration):
                    handling.send(None)
        finally:
            self._publish_status("idle", "shell", message)
            self._publish_status("busy", "shell")
        return None
