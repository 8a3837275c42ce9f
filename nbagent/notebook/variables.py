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
from nbagent.core.frames import as_frame, is_frame
from nbagent.core.wording import suggestion
from nbagent.core.workspace import equal
from nbagent.notebook.flags import Flags

_PARAMETER_TYPES = (numbers.Number, str, datetime.date, datetime.time, PurePath, list, tuple)


def is_parameter(value: object) -> bool:
    return isinstance(value, _PARAMETER_TYPES)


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
    # The -o variable was put back to what this cell first read.
    restarted: bool


@dataclass(frozen=True)
class _Binding:
    name: str
    value: Any
    prompt: str
    # The input that it replaced, or None if the name was new.
    original: Any


class Variables:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._bindings: dict[Hashable, _Binding] = {}
        self._frames_bound: WeakValueDictionary[int, Any] = WeakValueDictionary()

    def made_by_hand(self, frames: Mapping[str, Any]) -> frozenset[str]:
        return frozenset(name for name in frames if id(frames[name]) not in self._frames_bound)

    def replaced_its_input(self, key: Hashable) -> bool:
        binding = self._standing().get(key)
        return binding is not None and binding.original is not None

    def inputs(
        self, key: Hashable, later: Collection[Hashable], flags: Flags, prompt: str
    ) -> Inputs:
        """A cell that runs again sees the variables as it did the first time."""
        visible, restarted = dict(self._namespace), False
        for owner, binding in self._standing().items():
            if owner == key and binding.original is not None:
                if binding.name == flags.output:
                    visible[binding.name], restarted = binding.original, True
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
                    "Give a pandas DataFrame, a number, a string, a date, a path or a list."
                )
        return Inputs(frames or public_frames(visible), params, bool(frames), restarted)

    def bind(self, key: Hashable, name: str, value: Any, prompt: str, inputs: Inputs) -> None:
        original = inputs.frames.get(name, inputs.params.get(name))
        self._bindings.pop(key, None)  # the order is that of binding
        self._bindings[key] = _Binding(name, value, prompt, original)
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

    def _standing(self) -> dict[Hashable, _Binding]:
        """Bindings whose variable holds their value, or what later cells made of it."""
        standing, held = {}, {b.name: self._namespace.get(b.name) for b in self._bindings.values()}
        for key, binding in reversed(self._bindings.items()):
            if held[binding.name] is binding.value:
                standing[key], held[binding.name] = binding, binding.original
        self._bindings = dict(reversed(standing.items()))
        return self._bindings
