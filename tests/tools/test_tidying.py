"""Clean-ups and reshapes in people's own words, and the calls that need no model."""
# ruff: noqa: E501

import pandas as pd
import pytest
from support import RecordingModel, sql

from nbagent import Agent, ToolCall
from nbagent.models.wire import Qwen3, SmolLM3

FRAMES = {
    "loans": pd.DataFrame(
        {
            "loan_no": [1, 1, 2],
            "Branch": ["Hull", "Hull", "Cork"],
            "shelfMark": [" ab", "AB", None],
            "Format": ["Paper", "Paper", "Audio"],
            "Late Fee (EUR)": [1.5, None, 2.0],
            "Page Count": [100, 100, 300],
            "deposit": ["EUR 5", "EUR 5", "EUR 20"],
            "taken": pd.to_datetime(["2024-01-01", "2024-02-01", "2024-03-01"]),
        }
    ),
    "targets": pd.DataFrame(
        {"Branch": ["Hull"], "year": [2024], "Jan": [1], "Feb": [2], "Mar": [3], "Apr": [4]}
    ),
}
FEE, MONTHS = "Late Fee (EUR)", ["Jan", "Feb", "Mar", "Apr"]
BY_FORMAT = {"rows": ["Branch"], "columns": "Format"}

SETTLED = [
    ("blank late fees should be zero", "fill_missing", {"columns": [FEE], "value": 0}),
    ("Where late fee is null, use the median.", "fill_missing", {"columns": [FEE], "method": "median"}),
    ("replace null late fee in loans with the median", "fill_missing", {"columns": [FEE], "method": "median"}),
    ("mark empty shelf marks 'none'", "fill_missing", {"columns": ["shelfMark"], "value": "none"}),
    ("shelf mark: no padding, upper case", "clean_text", {"columns": ["shelfMark"], "case": "upper"}),
    ("I need deposit as a number", "convert_column", {"column": "deposit", "to": "number"}),
    ("cast deposit to integer, keep all rows", "convert_column", {"column": "deposit", "to": "integer", "keep_rows": True}),
    ("Some loans were typed twice: remove the duplicates", "dedupe", {}),
    ("one row per loan no, the newest", "dedupe", {"columns": ["loan_no"], "order_by": "taken", "keep": "last"}),
    ("matrix of total page count, format across and branch down", "pivot", BY_FORMAT | {"values": "Page Count", "aggregate": "sum"}),
    ("number of loans with a column per format and a row per branch", "pivot", BY_FORMAT | {"aggregate": "count"}),
    ("targets with a row for each branch and month", "unpivot", {"columns": MONTHS, "name": "month"}),
    ("matrix of longest page count, format across and branch down", "pivot", BY_FORMAT | {"values": "Page Count", "aggregate": "max"}),
    ("cut loans down to the earliest taken loan at each branch", "dedupe", {"columns": ["Branch"], "order_by": "taken"}),
    ("targets wide -> long", "unpivot", {"columns": MONTHS}),
    ("grid of total page count, branch down the side and format across the top", "pivot", BY_FORMAT | {"values": "Page Count", "aggregate": "sum"}),
    ("turn targets into long format: branch, month, count", "unpivot", {"columns": MONTHS, "name": "month"}),
    ("some branches are in loans more than once, keep the earliest taken from each", "dedupe", {"columns": ["Branch"], "order_by": "taken"}),
    ("total page count so each format is a column, a row per branch", "pivot", BY_FORMAT | {"values": "Page Count", "aggregate": "sum"}),
    ("matrix of total page count, format across and branch down, biggest on top", "pivot", BY_FORMAT | {"values": "Page Count", "aggregate": "sum"}),
    ("make deposit a number", "convert_column", {"column": "deposit", "to": "number"}),
    ("melt jan to mar in targets", "unpivot", {"columns": MONTHS[:3]}),
]  # fmt: skip


def requests(prompt, *script):
    model = RecordingModel([*script, "Done."])
    return model.requests, Agent(model).run(prompt, FRAMES)


@pytest.mark.parametrize(("prompt", "tool", "arguments"), SETTLED)
def test_the_words_settle_the_call_and_its_table_is_the_answer(prompt, tool, arguments):
    call = ToolCall(tool, {"frame": "targets" if tool == "unpivot" else "loans", **arguments})
    (first, last), run = requests(prompt, call)
    assert SmolLM3({}).foregone(first) == call
    assert Qwen3({}).foregone(first) is None
    assert last.is_single
    assert last.answer.endswith(f"The result has {len(run.value)} row{'s' * (len(run.value) > 1)}.")


@pytest.mark.parametrize(
    "prompt",
    [
        "fill missing shelf marks with unknown",
        "trim branch and format in loans",
        "branch and page count pairs appear more than once in loans, keep the first of each",
    ],
)
def test_what_is_open_is_left_to_the_model(prompt):
    (request,), _ = requests(prompt)
    assert request.owed
    assert SmolLM3({}).foregone(request) is None


@pytest.mark.parametrize(
    "prompt",
    [
        "how many late fees are missing?",
        "show loans whose late fee is missing or 0",
        "total late fee, with blanks as 0",
        "fill missing late fees with 0 for audio",
        "crosstab of branch and format for Hull",
        "correlation matrix of late fee and page count",
        "list the duplicates in loans",
        "highest deposit as a number",
        "show the branches in upper case",
        "keep the latest 2 loans per branch",
        "one row per branch and month in loans",
        "first 5 rows with a missing late fee",
        "is late fee missing for loan 2?",
        "treat -1 in late fee as missing",
        "replace 0 late fee with null",
        "blank late fees should be 10% of page count",
        "keep the last two loans per branch",
        "keep the first and last loan per branch",
        "keep the last loan of each month",
        "remove duplicate loans, ignoring loan no",
        "how many formats per branch, counting each format once",
        "shelf marks that are not lowercase",
        "loans with uppercase shelf mark",
        "trim shelf mark to 1 characters",
        "loans with non-numeric deposit",
        "unique values in columns branch and format",
        "cut loans down to the first quarter for each branch",
        "reduce targets to the latest year for each branch",
        "keep the first word in each shelf mark",
        "matrix of the fattest page count by branch and format",
        "matrix of standard deviation of page count by branch and format",
    ],
)
def test_a_question_or_a_filter_is_left_to_sql(prompt):
    assert requests(prompt)[0][0].owed is None


def test_a_reshape_of_some_rows_is_a_query_and_then_the_reshape():
    melt = ToolCall("unpivot", {"frame": "result_1", "columns": MONTHS[:3]})
    prompt = "melt jan to mar in targets, only rows that have a jan"
    (first, second, _), _ = requests(prompt, sql("FROM targets WHERE Jan > 0"), melt)
    assert (first.owed, SmolLM3({}).foregone(second)) == ("sql", melt)


def test_a_pivot_keeps_its_measure_where_a_side_is_named_in_part():
    (first,), _ = requests("grid of total late fees, a row per branch and a column per mark")
    assert first.owed_arguments["values"]["enum"] == [FEE]
    (first,), _ = requests("total late fees so each format is a column, a row per mark")
    assert first.owed_arguments["columns"]["enum"] == ["Format"]


def test_a_step_of_one_word_still_follows_a_reshape():
    melt = ToolCall("unpivot", {"frame": "targets", "columns": MONTHS})
    assert requests("melt targets, then count", melt)[0][1].owed == "sql"


@pytest.mark.parametrize("prompt", ["largest melt mass by pot", "melt mass by pot"])
def test_a_verb_that_starts_a_columns_name_is_no_order(prompt):
    model = RecordingModel(["Done."])
    Agent(model).run(prompt, {"pours": pd.DataFrame({"pot": ["a"], "Melt Mass kg": [2.5]})})
    assert model.requests[0].owed is None


def test_a_total_of_each_once_is_two_steps():
    once = ToolCall("dedupe", {"frame": "loans", "columns": ["loan_no"]})
    total = sql('SELECT sum("Page Count") FROM result_1')
    sent, run = requests("total page count, counting each loan only once", once, total)
    assert (SmolLM3({}).foregone(sent[0]), sent[1].owed) == (once, "sql")
    assert run.value.iloc[0, 0] == 400


@pytest.mark.parametrize(
    ("prompt", "opening"),
    [
        ("new column on loans: late fee / page count", "SELECT *,"),
        ("total fee by branch, with an extra share column", ""),
        ("put the fee for a page on loans as page_fee", "SELECT *,"),
        ("add branch to the grouping as well", ""),
        ("add up the fee column", ""),
        ("create a table with columns branch and format", ""),
        ("give me an average of the fee column", ""),
        ("fees by branch, add a column for the share", ""),
    ],
)
def test_a_query_that_adds_a_column_starts_with_all_the_others(prompt, opening):
    (request,), _ = requests(prompt)
    assert SmolLM3({}).owed_opening(request) == [f"```sql\n{opening}"] * bool(opening)
