"""Calls to one tool for many values, under one approval."""

from dataclasses import dataclass


@dataclass
class Batch:
    # What the person is told in place of the first call's own effect.
    effect: str
    detail: str
    approved: bool = False
    # Nobody may be asked again.
    denied: bool = False
