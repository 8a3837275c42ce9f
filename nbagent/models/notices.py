"""What is worth saying once in a process."""

from nbagent.core.events import Listener, Notice

_already_said: set[str] = set()


def say_once(text: str, emit: Listener) -> None:
    if text not in _already_said:
        _already_said.add(text)
        emit(Notice(text))
