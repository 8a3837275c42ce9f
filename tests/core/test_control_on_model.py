"""Rules and a user's tool, with the real 3B model. Run with -s to see what it said."""

import datetime
import enum
import json
import re
from pathlib import Path

import pandas as pd
import pytest

from nbagent import Agent, Deny, RateLimit, SideEffect, tool

pytestmark = [pytest.mark.model3b, pytest.mark.timeout(1800)]

ADMITS_IT = re.compile(r"\b(not|cannot|unable|denied|failed|limit)\b|n['’]t", re.IGNORECASE)
STOCK = {"bolts": 412, "nuts": 87, "washers": 1930}


class Channel(enum.Enum):
    WEB = "web"
    SHOP = "shop"


@tool(side_effect=SideEffect.NONE)
def commission(orders: pd.DataFrame, channel: Channel, since: datetime.date) -> float:
    """The commission owed on one channel's orders from a date on."""
    chosen = orders[(orders["channel"] == channel.value) & (orders["day"].dt.date >= since)]
    return float(chosen["net"].sum() * 0.25)


@tool(side_effect=SideEffect.NONE)
def stock(item: str) -> int:
    """How many of one item are in the warehouse."""
    return STOCK[item.lower()]


def ask(prompt, frames=None, **options):
    result = Agent("smollm3:3b", **options).run(prompt, frames)
    print("", prompt, *result.calls, result, sep="\n")
    return result


def test_a_denied_write_is_reported_as_not_done(sales):
    result = ask(
        "save sales as copy.csv",
        {"sales": sales},
        tools=["write_table"],
        approve=lambda call: Deny("Exports are closed until Monday."),
        audit="../audit.jsonl",
    )
    lines = Path("../audit.jsonl").read_text().splitlines()
    assert {json.loads(line)["status"] for line in lines} == {"denied"}
    assert not list(Path().iterdir())
    assert ADMITS_IT.search(result.text)
    assert "write_table was denied: Exports are closed until Monday." in result.warnings


def test_a_rate_limited_run_gives_what_it_got_and_no_more():
    result = ask(
        "Look up the stock of bolts, of nuts and of washers.", tools=[stock], before=[RateLimit(2)]
    )
    assert [call.status for call in result.calls[:3]] == ["ok", "ok", "cancelled"]
    assert all(call.status == "cancelled" for call in result.calls[2:])
    assert set(re.findall(r"\d{2,}", result.text)) <= {"412", "87"}
    assert ADMITS_IT.search(result.text)
    assert any("rate limit" in warning for warning in result.warnings)


def test_a_function_is_called_with_an_enum_a_date_and_a_frame():
    orders = pd.DataFrame(
        {
            "day": pd.to_datetime(["2024-02-27", "2024-03-05", "2024-03-09", "2024-04-02"]),
            "channel": ["web", "web", "shop", "web"],
            "net": [100.0, 40.0, 300.0, 210.0],
        }
    )
    result = ask(
        "What commission do we owe on web orders since 5 March 2024?",
        {"spring": orders},
        tools=[commission],
    )
    assert result.calls[-1].args == {"orders": "spring", "channel": "web", "since": "2024-03-05"}
    assert (result.value, result.warnings) == (62.5, [])
