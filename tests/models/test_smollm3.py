"""Claims about the real 3B model. They check values, never its words."""

from pathlib import Path

import pandas as pd
import pytest

from nbagent import Agent, events

pytestmark = [pytest.mark.model3b, pytest.mark.timeout(1800)]


def ask(prompt, **frames):
    return Agent("smollm3:3b").run(prompt, frames)


def test_a_question_and_a_follow_up_that_saves():
    orders = pd.DataFrame(
        {
            "region": ["North", "South", "North", "East", "South"],
            "Net Revenue": [10.5, 20.0, 30.0, 5.0, 7.0],
            "status": ["shipped", "returned", "returned", "shipped", "shipped"],
        }
    )
    asked = []
    agent = Agent("smollm3:3b", approve=lambda call: asked.append(call.effect) or True)
    first = agent.run("total net revenue by region", {"orders": orders})
    assert dict(first.value.to_numpy()) == {"East": 5, "North": 40.5, "South": 27}
    second = agent.run("Same without returns, and save it as regions.csv")
    assert asked == ["create regions.csv, 3 rows"]
    assert dict(pd.read_csv("regions.csv").to_numpy()) == {"East": 5, "North": 10.5, "South": 7}
    assert first.warnings == second.warnings == []


def test_a_denied_write_leaves_no_file_and_a_warning(sales):
    result = ask("save sales as copy.csv", sales=sales)
    assert "denied" in [call.status for call in result.calls]
    assert result.warnings
    assert not Path("copy.csv").exists()


def test_a_total_comes_from_all_rows():
    assert ask("total n", t=pd.DataFrame({"n": range(1, 1001)})).value.iloc[0, 0] == 500500


def test_a_list_is_whole():
    invoices = pd.DataFrame({"invoice": range(60), "state": ["overdue"] * 37 + ["paid"] * 23})
    result = ask("list the overdue ones", invoices=invoices)
    assert (len(result.value), result.warnings) == (37, [])


def test_no_third_city_is_made_up():
    result = ask(
        "top three cities", towns=pd.DataFrame({"city": ["Bern", "Cork"], "sales": [5, 9]})
    )
    assert (sorted(result.value["city"]), result.warnings) == (["Bern", "Cork"], [])


def test_the_last_of_600_columns_is_found():
    wide = pd.DataFrame({**{f"metric_{n}": [0, 0] for n in range(599)}, "refund_eur": [2, 3]})
    assert ask("total refunds", wide=wide).value.iloc[0, 0] == 5


def test_braces_are_text():
    t = pd.DataFrame({"notes": ["{tier}", "9", "9"]})
    assert ask("count notes equal to {tier}", t=t).value.iloc[0, 0] == 1


def test_what_the_data_lacks_is_declined(sales):
    assert ask("what is the average age of our staff?", sales=sales).value is None


def test_a_parameter_and_standing_instructions_are_used(sales):
    agent = Agent("smollm3:3b", instructions="A big sale is one of more than 2 units.")
    result = agent.run("how many big sales in that town?", {"sales": sales}, {"town": "Oslo"})
    assert result.value.iloc[0, 0] == 1


def test_it_reasons_first_when_asked_and_only_then(sales):
    seen = []
    agent = Agent("smollm3:3b", on_event=seen.append)
    result = agent.run("total units by shop", {"sales": sales}, think=True)
    thought = "".join(event.text for event in seen if isinstance(event, events.ThoughtDelta))
    assert dict(result.value.to_numpy()) == {"Oslo": 4, "Rome": 6}
    assert len(thought) > 200 > len(result.text)
    assert "think>" not in thought + result.text
    seen.clear()
    assert agent.run("total units").value.iloc[0, 0] == 10
    assert not any(isinstance(event, events.ThoughtDelta) for event in seen)


def test_a_tool_is_called_for_each_thing_and_never_for_another_job():
    def exchange_rate(currency: str, day: str) -> float:
        """The rate of a currency against the euro, on a day such as 2024-05-31."""
        return 1.5

    def calls(prompt):
        return Agent("smollm3:3b", tools=[exchange_rate], max_steps=1).run(prompt).calls

    assert [c.args["currency"] for c in calls("rates of NOK and CHF on 2023-01-05")] == [
        "NOK",
        "CHF",
    ]
    assert calls("who is pictured on the Swiss banknotes?") == []


@pytest.mark.parametrize(
    ("prompt", "calls"), [("restart postgres", 1), ("bounce nginx", 1), ("delete customer 4", 0)]
)
def test_a_terse_request_is_carried_out_and_one_that_no_tool_fits_is_not(prompt, calls):
    def restart(service: str) -> str:
        """Restart a service."""
        return "ok"

    def find_customer(name: str) -> int:
        """The id of the customer with that name."""
        return 42

    agent = Agent("smollm3:3b", tools=[restart, find_customer], approve=lambda call: True)
    assert len(agent.run(prompt).calls) == calls
