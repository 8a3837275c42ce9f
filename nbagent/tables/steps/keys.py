"""The columns by which two tables' rows meet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from nbagent.core.errors import ToolError
from nbagent.core.wording import listing
from nbagent.tables.steps.fields import Field
from nbagent.tables.steps.step import Step

_LIKE_A_KEY = re.compile(r"(?i:(?:^|[ _])(?:id|key|code|no))$|[a-z]I[dD]$")


@dataclass(frozen=True)
class Keys:
    left: list[Field]
    right: list[Field]

    @property
    def pairs(self) -> list[tuple[Field, Field]]:
        return list(zip(self.left, self.right, strict=True))

    @property
    def names(self) -> str:
        return listing(field.name for field in self.left)


def keys_of(step: Step, on: Sequence[str] | None, right_on: Sequence[str] | None) -> Keys:
    left, right = step.sources
    if not on:
        shared = [field.name for field in left.fields if right.find(field.name)]
        on = shared if len(shared) == 1 else list(filter(_LIKE_A_KEY.search, shared))
        if len(on) != 1:
            raise ToolError(f"Name the key in `on`. The columns in both tables: {listing(shared)}.")
    keys = Keys(left.chosen(on), right.chosen(right_on or on))
    if len(keys.left) != len(keys.right):
        raise ToolError("`on` and `right_on` must name as many columns as each other.")
    for own, other in keys.pairs:
        if own.family != other.family:
            raise ToolError(
                f"{own.name} of {left.name} is of {own.family}, and "
                f"{other.name} of {right.name} is "
                f"of {other.family}. Use convert_column on one of them first."
            )
        for source, whole, rough in (left, own, other), (right, other, own):
            if rough.is_float and step.has_long_ids(source, whole):
                raise ToolError(
                    f"{whole.name} of {source.name} has long ids, and the other table has them as "
                    "floats, which have lost their last digits. Read that table's ids as text."
                )
    return keys
