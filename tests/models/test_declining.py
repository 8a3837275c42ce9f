import pytest

from nbagent import ToolCall
from nbagent.core.model import Reply, Request, ToolSpec, Turn
from nbagent.models.declining import OPENING, is_borne_out, may_be_made_up


@pytest.mark.parametrize(
    ("missing", "borne_out"),
    [
        ("floor area.", True),
        ("the rent of a flat.", False),
        ("yields.", False),
        ("the number of rents.", False),
        ("rent tax.", True),
        ("rents paid out.", False),
        ("tax paid out.", True),
        ("rent related tax.", True),
        ("the count of missing rents.", False),
        ("rent amounts.", False),
        ("the flat's age.", True),
    ],
)
def test_a_refusal_stands_only_if_the_tables_lack_what_it_names(missing, borne_out):
    turn = Turn("tax on rents", {"flats": "CREATE TABLE flats (monthlyRent DOUBLE);"})
    request = Request("", (), (turn,), 9, instructions="Yield is rent times 12.")
    assert is_borne_out(f"{OPENING} {missing}", request) == borne_out


@pytest.mark.parametrize(
    ("calls", "sureness", "was_in_doubt", "expected"),
    [
        ([{"port": "Hull", "days": 3}], 0.01, False, True),
        ([{"port": "Hull", "kind": "neap"}], 0.01, False, True),
        ([{"port": "Hull", "days": 3}], 0.07, False, False),
        ([{"port": "Hull", "days": 3}], 0.07, True, True),
        ([{"port": "Hull", "note": "Fair winds to all"}], 0.01, False, False),
        ([{"port": "Hull"}] * 3, 0.07, False, False),
        ([{"port": "Hull"}], 0.9, True, True),
    ],
)
def test_an_improbable_call_is_made_up_unless_its_wording_or_number_explains_that(
    calls, sureness, was_in_doubt, expected
):
    tool = ToolSpec("tides", "", {"properties": {"kind": {"enum": ["neap"]}}})
    reply = Reply("", tuple(ToolCall("tides", args) for args in calls), sureness=sureness)
    request = Request("", (tool,), (Turn("How deep is Hull?"),), 9)
    assert may_be_made_up(reply, request, was_in_doubt) == expected


@pytest.mark.parametrize(
    ("prompt", "missing", "borne_out"),
    [
        ("rent during October 2024", "rent during October 2024.", False),
        ("gap from the dearest rent to the cheapest", "the dearest or cheapest rent.", False),
        ("rent in August", "the month of the letting date.", False),
        ("litres of water", "litres of water.", False),
        ("takings = rent * 12", "takings.", False),
        ("median rent", "rent. Use the overall median instead.", False),
        ("interest in October", "interest in October.", True),
    ],
)
def test_dates_units_superlatives_and_formulas_need_no_column(prompt, missing, borne_out):
    table = "CREATE TABLE flats (rent DOUBLE, water DOUBLE, let TIMESTAMP);"
    request = Request("", (), (Turn(prompt, {"flats": table}),), 9)
    assert is_borne_out(f"{OPENING} {missing}", request) == borne_out


@pytest.mark.parametrize("missing", ["the year 1999.", "the count of lettings made."])
def test_a_column_of_years_holds_any_year_and_a_light_verb_needs_none(missing):
    inputs = {"lettings": "CREATE TABLE lettings (year BIGINT);"}
    request = Request("", (), (Turn("lettings made in 1999", inputs),), 9)
    assert not is_borne_out(f"{OPENING} {missing}", request)
