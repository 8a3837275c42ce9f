"""Every kind of parameter: its hint, JSON that fits, what the tool gets, and JSON that does not."""

import dataclasses
import datetime as dt
import enum
from collections.abc import Iterable
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple

import pandas as pd
import pydantic

from nbagent import Secret, tool


class Size(enum.Enum):
    SMALL = "small"
    LARGE = "large"


class Tier(enum.Enum):
    GOLD = enum.auto()
    SILVER = enum.auto()


@dataclasses.dataclass
class Span:
    start: dt.date
    size: Size = Size.SMALL


class Guest(pydantic.BaseModel):
    name: str
    stay: Span | None = None


class Node(pydantic.BaseModel):
    children: list["Node"] = []


class Cat(pydantic.BaseModel):
    kind: Literal["cat"]


class Dog(pydantic.BaseModel):
    kind: Literal["dog"]


class Kind(NamedTuple):
    hint: Any
    sent: Any
    received: Any
    wrong: Any


DAY = dt.date(2024, 2, 29)
TABLE = pd.DataFrame({"a": [1, 2], "b": [3, 4]})
KINDS = {
    "bounded": Kind(Annotated[int, pydantic.Field(ge=1, le=9)], 9, 9, 10),
    "bool": Kind(bool, True, True, [True]),
    "decimal": Kind(Decimal, "0.10", Decimal("0.10"), "ten"),
    "enum": Kind(Size, "large", Size.LARGE, "huge"),
    "numbered enum": Kind(Tier, 2, Tier.SILVER, 3),
    "literal": Kind(Literal["up", "down"], "up", "up", "left"),
    "one literal": Kind(Literal["up"], "up", "up", "down"),
    "date": Kind(dt.date, "2024-02-29", DAY, "2024-13-01"),
    "datetime": Kind(dt.datetime, "2024-02-29T08:30:00", dt.datetime(2024, 2, 29, 8, 30), "soon"),
    "time": Kind(dt.time, "08:30:00Z", dt.time(8, 30, tzinfo=dt.UTC), "25:00:00"),
    "optional": Kind(dt.date | None, None, None, []),
    "union": Kind(int | list[Size], ["small"], [Size.SMALL], 1.5),
    "tagged union": Kind(
        Annotated[Cat | Dog, pydantic.Field(discriminator="kind")],
        {"kind": "dog"},
        Dog(kind="dog"),
        {"kind": "cow"},
    ),
    "list": Kind(list[dt.date], ["2024-02-29"], [DAY], ["soon"]),
    "iterable": Kind(Iterable[int], [1], [1], ["one"]),
    "set": Kind(set[int], [1, 2], {1, 2}, ["one"]),
    "tuple": Kind(tuple[int, Size], [1, "small"], (1, Size.SMALL), [1]),
    "dict": Kind(dict[str, Size], {"a": "small"}, {"a": Size.SMALL}, {"a": 1}),
    "dict by enum": Kind(dict[Size, int], {"large": 1}, {Size.LARGE: 1}, {"huge": 1}),
    "dataclass": Kind(Span, {"start": "2024-02-29"}, Span(DAY), {"size": "small"}),
    "model": Kind(
        Guest,
        {"name": "A", "stay": {"start": "2024-02-29"}},
        Guest(name="A", stay=Span(DAY)),
        {"name": "A", "stay": {}},
    ),
    "tree": Kind(Node, {"children": [{}]}, Node(children=[Node()]), {"children": [1]}),
    "secret": Kind(Secret, "an-open-sesame", "an-open-sesame", ["shut-sesame"]),
    "frame": Kind(pd.DataFrame, "t", TABLE, {"a": [1]}),
    "frames": Kind(dict[str, pd.DataFrame | None], {"x": "t"}, {"x": TABLE}, {"x": 1}),
    "series": Kind(pd.Series, "t.b", TABLE["b"], [3, 4]),
    "frame or series": Kind(pd.DataFrame | pd.Series, "t.b", TABLE["b"], 1),
}


def taking(hint):
    def take(x: hint):
        return [x]

    return tool(take)
