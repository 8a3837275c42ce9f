import time
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import BY_SHOP, RecordingModel, calculate, play, sql, write

from nbagent import Agent, ToolCall, tool
from nbagent.core.grounding import unsupported_numbers


@pytest.fixture
def warnings_for(sales):
    def run(answer, prompt="go", calls=(), **options):
        return play([sql(BY_SHOP), *calls, answer], {"sales": sales}, prompt, **options).warnings

    return run


@pytest.mark.parametrize(
    "answer",
    [
        "Rome has $1,254.56 and Oslo 40.50.",
        "Rome has 1255, or 1.3k.",
        "Rome has about 1,300.",
        "1. Rome: 1254.6\n2. Oslo: 40.5",
        "There are 2 shops in 4 rows; see result_1 for Q3.",
        "However, Rome leads, with 1254.56.",
        "- Rome: 1254.56\n- Oslo: 40.5\nNote: both are gross.",
    ],
)
def test_a_supported_answer_has_no_warning(warnings_for, answer):
    assert warnings_for(answer) == []


@pytest.mark.parametrize(
    ("answer", "number"),
    [
        ("Together they have 1,295.06.", "1,295.06"),
        ("Rome has 1254.65.", "1254.65"),
        ("Rome has 1,300.", "1,300"),
        ("Rome has 97% of it.", "97%"),
        ("Oslo has -40.5.", "-40.5"),
        ("Rome has 1.3 million.", "1.3 million"),
        ("Rome has 1 shop.", "1"),
        ("42. That is the total.", "42"),
        ("It is USD9999.", "9999"),
    ],
)
def test_an_unsupported_number_is_named(warnings_for, answer, number):
    assert warnings_for(answer) == [
        f"The answer gives {number}, which no tool result or prompt has."
    ]


def test_the_prompt_and_the_instructions_support_numbers(warnings_for):
    answer = "None is over 5000 in 2031, at 21% tax."
    assert not warnings_for(answer, "over 5,000 in 2031?", instructions="Tax is 0.21.")


def test_the_one_row_of_a_count_does_not_support_an_answer_of_one(sales):
    assert play([sql("SELECT count(*) FROM sales"), "There is 1 sale."], {"sales": sales}).warnings


def test_a_number_with_no_call_or_from_a_failed_one_is_unsupported():
    assert "391" in play(["It is 391."], prompt="17 * 23").warnings[0]
    assert "391" in play([calculate("sqrt(-391)"), calculate("1"), "It is 391."]).warnings[0]


@pytest.mark.parametrize(("count", "flagged"), [(37, False), (10, True), (5, True)])
def test_a_long_result_is_whole_and_only_its_true_count_is_supported(count, flagged):
    invoices = pd.DataFrame({"id": range(60), "overdue": [True] * 37 + [False] * 23})
    script = [sql("FROM invoices WHERE overdue"), f"There are {count} overdue invoices."]
    result = play(script, {"invoices": invoices})
    assert (len(result.value), bool(result.warnings)) == (37, flagged)


@given(st.floats(-1e9, 1e9), st.integers(0, 4))
def test_any_rounding_of_a_result_is_supported(number, places):
    assert not unsupported_numbers(f"It is {number:,.{places}f}.", [f"x\n{number!r}"], [])


@pytest.mark.parametrize(
    "answer",
    [
        "Rome, Oslo and Paris lead.",
        "The top shops are Paris and Rome.",
        "The best shop is Paris.",
        "The top three are Rome, Oslo and Paris.",
        "1. **Rome**\n2. **Oslo**\n3. **Paris**",
        "Rome (1254.56), Oslo (40.5), and Paris.",
    ],
)
def test_an_invented_third_name_is_flagged(warnings_for, answer):
    expected = ["The answer gives Paris, which the data does not have."]
    assert warnings_for(answer, "top three shops") == expected


@pytest.mark.parametrize(
    "answer",
    [
        "Saved.",
        "I saved the table as shops.csv.",
        "The result has been written to shops.csv!",
        "No problem, it is now in shops.csv.",
        "I created a CSV file for you.",
        "Rome is not last, and the table was exported.",
        "Saved 2 rows.",
        "Results saved.",
        "Table exported successfully.",
        "I have written the results.",
        "You can find it in shops.csv.",
        "The file shops.csv now contains the table.",
        "Rows that did not ship were saved to out.csv.",
    ],
)
def test_a_false_claim_to_have_saved_is_flagged(warnings_for, answer):
    assert warnings_for(answer) == [
        "The answer says that something was saved, but nothing was written."
    ]


@pytest.mark.parametrize(
    "answer",
    [
        "The file was not saved.",
        "I couldn't write shops.csv.",
        "No file was written.",
        "It can be saved to a file if you like.",
        "Rome saved 1254.56.",
        "Wheat was exported to Rome.",
        "Rome is the most exported shop.",
    ],
)
def test_other_talk_of_saving_is_left_alone(warnings_for, answer):
    assert warnings_for(answer) == []


def test_a_claim_is_checked_against_the_file_that_was_written(warnings_for):
    options = {"calls": [write("result_1", "all_shops.csv")], "approve": lambda call: True}
    assert warnings_for("Saved 2 rows from in.csv to all_shops.csv.", **options) == []
    assert "shops.csv was saved, but" in warnings_for("Saved to shops.csv.", **options)[0]


def test_a_claim_needs_the_right_folder_and_a_tool_that_wrote(warnings_for):
    def twice(x: int):
        return 2 * x

    options = {"calls": [write("result_1", "a.csv")], "approve": lambda call: True}
    assert "out/a.csv was saved, but" in warnings_for("Saved to out/a.csv.", **options)[0]
    options = {"calls": [ToolCall("twice", {"x": 1})], "tools": ["sql", twice]}
    assert "b.csv was saved, but" in warnings_for("Saved to b.csv.", **options)[0]


def test_an_earlier_save_may_be_recalled_but_does_not_count_for_a_new_one(sales):
    script = [write("sales", "a.csv"), *["It was saved to a.csv."] * 3]
    agent = Agent(RecordingModel(script), approve=lambda call: True)
    prompts = ("save it as a.csv", "where is it?", "now only Rome, and save it again")
    assert [bool(agent.run(p, {"sales": sales}).warnings) for p in prompts] == [False, False, True]


@pytest.mark.parametrize(
    "prompt",
    [
        "total by store in a.csv",
        "how much did they save in a.csv?",
        "write a query for a.csv",
        "count the rows saved to a.csv",
        "total the sales, stored in a.csv",
        "it must not be saved as a.csv",
    ],
)
def test_a_file_that_is_only_mentioned_is_not_owed(warnings_for, prompt):
    assert warnings_for("Here it is.", prompt) == []


@pytest.mark.parametrize(
    "prompt",
    [
        "pay by shop, saved as a.csv",
        "pay by shop (exported to a.csv)",
        "I want it written to a.csv",
        "Pay by shop. The result should be saved to a.csv.",
        "pay by shop -> a.csv",
    ],
)
def test_a_file_can_be_asked_for_without_an_order(warnings_for, prompt):
    [warning] = warnings_for("Here it is.", prompt)
    assert warning == "The prompt asks for a.csv, which was not written."


@pytest.mark.parametrize("ending", ["INTO a.csv", "TO 'a.csv'"])
def test_a_query_that_tries_to_save_is_told_how(sales, ending):
    query = f"SELECT * FROM sales WHERE shop = 'Oslo' {ending}"
    assert "write_table" in Agent().call("sql", {"query": query}, {"sales": sales}).error


def test_a_wrong_statistic_gets_one_retry_and_then_a_warning(sales):
    def run(*functions):
        model = RecordingModel(
            [*(sql(f"SELECT {f}(units) FROM sales") for f in functions), "Done."]
        )
        result = Agent(model).run("average units", {"sales": sales})
        return [request.owed for request in model.requests], result.warnings

    assert run("avg") == ([None, None], [])
    assert run("max", "avg") == ([None, "sql", None], [])
    warning = "The prompt says “average”, and the query has no AVG."
    assert run("max", "min") == ([None, "sql", None], [warning])


@pytest.mark.parametrize(
    ("prompt", "lost"),
    [("Same without Oslo", True), ("now leave out Oslo", True), ("same, overall", False)],
)
def test_a_follow_up_that_loses_its_grouping_is_noticed(sales, prompt, lost):
    model = RecordingModel([sql(BY_SHOP), "A.", sql("SELECT sum(units) FROM sales"), "B."])
    agent = Agent(model)
    agent.run("pay by shop", {"sales": sales})
    assert ["lost GROUP BY shop" in w for w in agent.run(prompt).warnings] == [True] * lost
    assert (model.requests[-1].owed == "sql") == lost


def test_a_save_tried_in_sql_is_led_to_write_table(sales):
    model = RecordingModel([sql("COPY sales TO 'a.csv'"), sql("FROM sales"), "Done."])
    Agent(model).run("save all sales as a.csv", {"sales": sales})
    assert [request.owed for request in model.requests] == [None, "sql", "write_table"]


@pytest.mark.parametrize(
    ("prompt", "owed"),
    [
        ("Save sales to a.csv.", "write_table"),
        ("save it as a.csv", None),
        ("save totals as a.csv", None),
    ],
)
def test_a_plain_save_needs_no_query(sales, prompt, owed):
    model = RecordingModel(["Done."])
    Agent(model).run(prompt, {"sales": sales})
    assert model.requests[0].owed == owed


def test_a_querys_own_filter_may_be_quoted(sales):
    script = [sql('SELECT count(*) FROM sales WHERE "Gross Pay" > 15'), "3 are above 15."]
    assert play(script, {"sales": sales}).warnings == []


def test_a_claim_after_a_denial_is_flagged(warnings_for):
    found = warnings_for("Saved to a.csv.", calls=[write("result_1", "a.csv")])
    assert "nothing was written" in found[1]


def test_a_forgotten_save_is_recalled_to_the_model_and_reported(sales, warnings_for):
    model = RecordingModel([sql(BY_SHOP), "Here it is."])
    result = Agent(model).run("pay by shop, and save it as a.csv", {"sales": sales})
    assert "a.csv is not saved yet" in model.seen[1]
    assert [request.owed for request in model.requests] == [None, "write_table"]
    assert result.warnings == ["The prompt asks for a.csv, which was not written."]
    assert not warnings_for("Here it is.", "put the rows from a.csv first; don't save to b.csv")


@pytest.mark.parametrize("effect", ["network_write", "local_write", "unknown"])
@pytest.mark.parametrize("text", ["done", "I saved a.csv"])
def test_another_tool_of_the_users_is_not_the_save(warnings_for, effect, text):
    Path("a.csv").write_text("from yesterday")
    time.sleep(0.05)
    notify = tool(lambda text: f"Sent: {text}", name="notify", side_effect=effect)
    options = {"tools": ["sql", notify], "approve": lambda call: True}
    calls = [ToolCall("notify", {"text": text})]
    warnings = warnings_for("Saved to a.csv.", "save it as a.csv and tell us", calls, **options)
    assert any("a.csv" in warning and "not written" in warning for warning in warnings)


@pytest.mark.parametrize(
    ("function", "args"),
    [
        (lambda: Path("a.csv").touch(), {}),
        (lambda key: None, {"key": "a.csv"}),
        (lambda: "Uploaded to bucket/a.csv", {}),
    ],
)
def test_a_users_tool_can_be_the_save(warnings_for, function, args):
    options = {"tools": ["sql", tool(function, name="keep")]}
    calls = [ToolCall("keep", args)]
    assert warnings_for("Saved to a.csv.", "save it as a.csv", calls, **options) == []


@pytest.mark.parametrize("name", ["a.log", "a.sql", "a.docx"])
def test_other_kinds_of_file_are_owed_too(warnings_for, name):
    assert name in warnings_for("Here it is.", f"save it to {name}")[0]
