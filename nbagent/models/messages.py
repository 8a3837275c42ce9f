"""What the kernel and its worker send each other, beside requests, events and replies."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Loaded:
    name: str
    context: int
    threads: int
    gpu_layers: int
    layers: int
    gpu_advice: str | None
    can_think: bool


@dataclass(frozen=True)
class Failed:
    message: str
