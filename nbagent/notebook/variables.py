"""Which of the notebook's variables a cell reads, and what its `-o` has bound."""

import datetime
import numbers
import re
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any
from weakref import WeakValueDictionary

from nbagent.core.errors import NbagentError
from nbagent.core.frames import as_frame, is_database, is_frame
from nbagent.core.wording import suggestion
from nbagent.core.workspace import equal
from nbagent.notebook.flags import Flags

_PARAMETER_TYPES = (numbers.Number, str, datetime.date, datetime.time, PurePath, list, tuple)


def is_parameter(value: object) -> bool:
    return isinstance(value, _PARAMETER_TYPES) or is_database(value)


def public_frames(namespace: dict[str, Any]) -> dict[str, Any]:
    return {n: v for n, v in namespace.items() if is_frame(v) and not n.startswith("_")}


def mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![\w./\\-]){re.escape(name)}(?![\w-]|\.\w)", text))


@dataclass(frozen=True)
class Inputs:
    frames: dict[str, Any]
    params: dict[str, Any]
    # -i named frames, so the model may hear of no others.
    restricted: bool
    # The -o variables that were put back to what this cell first read.
    restarted: list[str]


@dataclass(frozen=True)
class _Binding:
    cell: Hashable
    name: str
    value: Any
    prompt: str
    # The input that it replaced, or None if the name was new.
    original: Any


class Variables:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._bindings: list[_Binding] = []
        self._frames_bound: WeakValueDictionary[int, Any] = WeakValueDictionary()

    def made_by_hand(self, frames: Mapping[str, Any]) -> frozenset[str]:
        return frozenset(name for name in frames if id(frames[name]) not in self._frames_bound)

    def replaced_its_input(self, key: Hashable) -> bool:
        return any(b.cell == key and b.original is not None for b in self._standing())

    def inputs(
        self, key: Hashable, later: Collection[Hashable], flags: Flags, prompt: str
    ) -> Inputs:
        """A cell that runs again sees the variables as it did the first time."""
        visible, restarted = dict(self._namespace), []
        for binding in self._standing():
            if (owner := binding.cell) == key and binding.original is not None:
                if binding.name in flags.outputs:
                    visible[binding.name] = binding.original
                    restarted.append(binding.name)
            elif (owner == key or owner in later) and binding.original is None:
                unchanged = owner == key and binding.prompt == prompt
                asked_for = mentions(prompt, binding.name) and not unchanged
                if not asked_for and binding.name not in flags.inputs:
                    visible.pop(binding.name, None)

        frames, params = {}, {}
        for name in flags.inputs:
            if name not in visible:
                usable = [*public_frames(visible), *self.parameter_names()]
                raise NbagentError(f"-i: there is no variable {name}. {suggestion(name, usable)}")
            if (frame := as_frame(visible[name])) is not None:
                frames[name] = frame
            elif is_parameter(visible[name]):
                params[name] = visible[name]
            else:
                raise NbagentError(
                    f"-i: {name} is a {type(visible[name]).__name__}. "
                    "Give a DataFrame, a number, a string, a date, a path, a list or an engine."
                )
        return Inputs(frames or public_frames(visible), params, bool(frames), restarted)

    def bind(self, key: Hashable, values: Mapping[str, Any], prompt: str, inputs: Inputs) -> None:
        self._bindings = [binding for binding in self._bindings if binding.cell != key]
        for name, value in values.items():
            original = inputs.frames.get(name, inputs.params.get(name))
            self._bindings.append(_Binding(key, name, value, prompt, original))
            self._namespace[name] = value
            if is_frame(value):
                self._frames_bound[id(value)] = value

    def unchanged(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """Of one that has changed, it is unclear which value a follow-up means."""
        now = self._namespace
        return {n: now[n] for n, value in params.items() if n in now and equal(value, now[n])}

    def parameter_names(self) -> list[str]:
        usable = (name for name, value in self._namespace.items() if is_parameter(value))
        return [name for name in usable if not name.startswith("_") and name != "In"]

    def _standing(self) -> list[_Binding]:
        """Bindings whose variable holds their value, or what later cells made of it."""
        standing, held = [], {b.name: self._namespace.get(b.name) for b in self._bindings}
        for binding in reversed(self._bindings):
            if held[binding.name] is binding.value:
                standing.append(binding)
                held[binding.name] = binding.original
        self._bindings = standing[::-1]
        return self._bindings
