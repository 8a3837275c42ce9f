"""A cell is answered by the model once, and by its record from then on."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import BY_SHOP, calculate, rows_of, sql, write

from nbagent import Agent, Policy, ToolCall
from nbagent.testing import ScriptedModel

ASK = "%%agent -o pay\nPay by shop"
TOTAL = 'SELECT sum("Gross Pay") AS total FROM sales'


@pytest.fixture
def nb(recording):
    return recording


def test_a_second_run_asks_no_model_and_uses_the_data_of_today(nb):
    nb.run(ASK, sql(BY_SHOP), "Rome has the most, 1254.56.")
    assert len(nb.records) == 1
    nb.restart()
    nb.variables["sales"] = pd.DataFrame({"shop": ["Bern"], "Gross Pay": [7.0]})
    nb.run(ASK)
    assert not nb.model.requests
    assert rows_of(nb.variables["pay"]) == [("Bern", 7.0)]
    assert "Replayed, with no model, from .nbagent/pay-by-shop-" in nb.said
    assert not {"Rome", "1254.56"} & set(nb.result.text.replace(",", " ").rstrip(".").split())


def test_a_replayed_number_is_worded_from_the_new_result(nb):
    nb.run("%agent Total pay", sql(TOTAL), "It is 1295.06.")
    nb.variables["sales"] = nb.variables["sales"].head(2)
    nb.run("%agent Total pay")
    assert nb.result.text == "The result is 30.5."


def test_a_record_is_small_text_without_rows_answers_or_the_machine(nb):
    nb.run(ASK, sql("SELECT nope FROM sales"), sql(BY_SHOP), "Rome has the most.")
    text = nb.records[0].read_text()
    assert [call["tool"] for call in json.loads(text)["calls"]] == ["sql"]
    assert not [word for word in ("Rome", "Oslo", "1254", "nope", str(Path.cwd())) if word in text]
    assert 5 < text.count("\n") < 60


def test_the_same_request_on_other_values_writes_the_same_file(nb):
    nb.run(ASK, sql(BY_SHOP), "Done.")
    first = {path.name: path.read_text() for path in nb.records}
    shutil.rmtree(".nbagent")
    nb.restart()
    nb.variables["sales"] = nb.variables["sales"].tail(1)
    nb.run(ASK, sql(BY_SHOP), "Other words.")
    assert {path.name: path.read_text() for path in nb.records} == first


@pytest.mark.parametrize(
    "cell",
    [
        "%%agent -o pay\nPay by town",
        "%%agent -o other\nPay by shop",
        "%%agent -o pay --tools sql\nPay by shop",
        "%%agent -o pay -i year\nPay by shop",
    ],
)
def test_another_prompt_or_flag_is_another_request(nb, cell):
    nb.run(ASK, sql(BY_SHOP), "Done.")
    nb.restart()
    nb.variables["year"] = 2020
    nb.run(cell, sql(BY_SHOP), "Done.")
    assert nb.model.requests


def test_other_instructions_are_another_request(nb):
    nb.run(ASK, sql(BY_SHOP), "Done.")
    nb.restart()
    nb.settings.instructions = "Pay is net of tax."
    nb.run(ASK, sql(BY_SHOP), "Done.")
    assert nb.model.requests


@pytest.mark.parametrize(
    "cell", ["%%agent --strict -o pay\nPay by shop", "%%agent -o pay\n\nPay by shop  \n"]
)
def test_what_cannot_change_the_calls_finds_the_same_record(nb, cell):
    nb.run(ASK, sql(BY_SHOP), "Done.")
    nb.run(cell)
    assert not nb.model.requests


def test_cells_run_twice_or_out_of_order_keep_their_records(nb):
    cells = {
        "%agent Total pay": TOTAL,
        ASK: BY_SHOP,
        "%agent Count rows": "SELECT count(*) FROM sales",
    }
    for cell, query in cells.items():
        nb.run(cell, sql(query), "Done.")
    nb.restart()
    nb.settings.replay = "only"
    for cell in [*reversed(cells), *cells, ASK, ASK]:
        nb.run(cell)
        assert nb.result.calls[0].args == {"query": cells[cell]}


DRIFTS = [
    (lambda f: f.drop(columns="Gross Pay"), "the column Gross Pay is gone from sales"),
    (
        lambda f: f.astype({"Gross Pay": str}),
        "the column Gross Pay of sales has changed its type from number to text",
    ),
]


@pytest.mark.parametrize("mode", ["auto", "only"])
@pytest.mark.parametrize(("change", "cause"), DRIFTS)
def test_with_nobody_there_a_changed_column_fails_by_name(nb, mode, change, cause):
    nb.run(ASK, sql(BY_SHOP), "Done.")
    nb.settings.replay = mode
    nb.variables["sales"] = change(nb.variables["sales"])
    assert cause in nb.fails(ASK, sql("SELECT 1"), "Done.").replace('"', "")
    assert not nb.model.requests


@pytest.mark.parametrize(("change", "cause"), DRIFTS)
def test_with_somebody_there_a_changed_column_asks_the_model_again(nb, person, change, cause):
    nb.run(ASK, sql(BY_SHOP), "Done.")
    nb.variables["sales"] = change(nb.variables["sales"])
    nb.run(ASK, sql("SELECT shop, sum(units) AS n FROM sales GROUP BY 1"), "Done.")
    assert f"{cause}. Asking the model again." in nb.said.replace('"', "")
    nb.run(ASK)
    assert list(nb.variables["pay"]) == ["shop", "n"]


@pytest.mark.parametrize(
    "change",
    [
        lambda f: f.drop(columns="units"),
        lambda f: f.assign(extra=1),
        lambda f: f.astype({"Gross Pay": "int64", "shop": "category"}),
        lambda f: f.iloc[:0],
        lambda f: f[f.columns[::-1]],
    ],
)
def test_a_change_that_the_calls_do_not_mind_is_no_obstacle(nb, change):
    nb.run(ASK, sql(BY_SHOP), "Done.")
    nb.variables["sales"] = change(nb.variables["sales"])
    nb.run(ASK)
    assert "Replayed" in nb.said


def test_only_fails_without_a_record_and_says_what_it_lacks(nb):
    nb.run(ASK, sql(BY_SHOP), "Done.")
    nb.settings.replay = "only"
    assert "has no record" in nb.fails("%agent Something new")
    assert "--fresh asks the model" in nb.fails("%agent --fresh Total")
    del nb.variables["sales"]
    assert "the frame sales, which is not here" in nb.fails(ASK)


def test_off_neither_reads_nor_writes(nb):
    nb.run(ASK, sql(BY_SHOP), "Done.")
    nb.settings.replay = "off"
    nb.run(ASK, sql(TOTAL), "Done.")
    nb.run("%agent Total", sql(TOTAL), "Done.")
    assert list(nb.variables["pay"]) == ["total"]
    assert len(nb.records) == 1


def test_fresh_replaces_the_record(nb):
    nb.run(ASK, sql(BY_SHOP), "Done.")
    nb.run("%%agent --fresh -o pay\nPay by shop", sql(TOTAL), "Done.")
    nb.run(ASK)
    assert list(nb.variables["pay"]) == ["total"]
    assert len(nb.records) == 1


def test_a_fresh_run_that_fails_leaves_the_record(nb):
    nb.run(ASK, sql(BY_SHOP), "Done.")
    nb.fails("%%agent --fresh -o pay\nPay by shop", "Cannot answer: no.")
    nb.run(ASK)
    assert list(nb.variables["pay"]) == ["shop", "pay"]


def test_failed_denied_and_dry_runs_are_not_recorded(nb):
    nb.fails(ASK, "Cannot answer: there is no such column.")
    nb.fails("%agent Save it", sql(BY_SHOP), write("result_1", "a.csv"), "Done.")
    nb.run("%agent --dry-run Save it", sql(BY_SHOP), write("result_1", "a.csv"), "Done.")
    assert not nb.records


def test_an_answer_in_words_alone_is_not_recorded(nb):
    nb.run("%agent Hello", "Hello.")
    assert not nb.records
    assert "no tool gave the answer" in nb.said


def test_an_approval_is_not_recorded(nb):
    nb.run(
        "%agent --approve write_table Save pay", sql(BY_SHOP), write("result_1", "a.csv"), "Saved."
    )
    Path("a.csv").unlink()
    assert "write_table" in nb.fails("%agent Save pay")
    assert not nb.model.requests
    assert not Path("a.csv").exists()
    nb.run("%agent --approve write_table Save pay")
    assert rows_of(pd.read_csv("a.csv")) == [("Oslo", 40.5), ("Rome", 1254.56)]


@pytest.mark.parametrize(
    "call",
    [
        {"tool": "file_delete", "args": {"path": "kept.txt"}},
        {"tool": "shell_exec", "args": {"argv": ["rm", "kept.txt"]}},
        {"tool": "file_read", "args": {"path": "../outside.txt"}},
        {"tool": "sql", "args": {"query": "COPY sales TO 'kept.txt'"}},
        {"tool": "sql", "args": {"query": "SELECT * FROM read_text('kept.txt')"}},
        {"tool": "sql", "args": {"query": 3}},
        {"tool": "no_such_tool", "args": {}},
    ],
)
def test_a_record_from_elsewhere_has_the_rights_of_a_model_s_call(nb, call):
    cell = "%%agent -o pay --tools sql,file_read,file_delete,shell_exec\nPay by shop"
    nb.run(cell, sql(BY_SHOP), "Done.")
    Path("kept.txt").write_text("kept")
    Path("../outside.txt").write_text("outside")
    nb.rewrite(calls=[call | {"result": None}])
    del nb.variables["pay"]
    assert call["tool"] in nb.fails(cell)
    assert Path("kept.txt").read_text() == "kept"
    assert "pay" not in nb.variables


def test_a_replay_is_audited(nb):
    nb.run(ASK, sql(BY_SHOP), "Done.")
    nb.settings.audit = "audit.jsonl"
    nb.run(ASK)
    (line,) = map(json.loads, Path("audit.jsonl").read_text().splitlines())
    assert (line["tool"], line["status"]) == ("sql", "ok")


def test_a_replay_passes_the_policy_and_the_hooks_of_today(nb):
    nb.variables["mine"] = Agent(ScriptedModel([sql(BY_SHOP), "Done."]))
    nb.run("%agent --agent mine Pay by shop")
    seen = []
    nb.variables["mine"] = Agent(ScriptedModel([]), before=[seen.append])
    nb.run("%agent --agent mine Pay by shop")
    assert [call.name for call in seen] == ["sql"]
    nb.variables["mine"] = Agent(ScriptedModel([]), policy=Policy(deny=["sql"]))
    assert "sql" in nb.fails("%agent --agent mine Pay by shop")


def test_parameters_go_by_reference(nb):
    cell = "%%agent -i town\nUnits in that town"
    nb.variables["town"] = "Oslo"
    nb.run(cell, sql("SELECT sum(units) FROM sales WHERE shop = $town"), "Done.")
    assert "Oslo" not in nb.records[0].read_text()
    nb.variables["town"] = "Rome"
    nb.run(cell)
    assert rows_of(nb.result.value) == [(6,)]


def test_results_go_by_reference_whatever_they_are_called_today(nb):
    share = sql("SELECT shop, pay / (SELECT sum(pay) FROM result_1) AS share FROM result_1")
    nb.run("%agent Share of pay", sql(BY_SHOP), share, "Done.")
    nb.restart()
    nb.run("%agent Total pay", sql(TOTAL), "Done.")
    nb.variables["sales"] = pd.DataFrame({"shop": ["A", "B"], "Gross Pay": [1.0, 3.0]})
    nb.run("%agent Share of pay")
    assert rows_of(nb.result.value) == [("A", 0.25), ("B", 0.75)]


def test_a_follow_up_to_a_replayed_cell_sees_it_and_is_replayed_in_turn(nb):
    nb.run(ASK, sql(BY_SHOP), "Done.")
    nb.restart()
    nb.run(ASK)
    nb.run(
        "%agent Now only the top one",
        sql("SELECT shop FROM result_1 ORDER BY pay DESC LIMIT 1"),
        "Done.",
    )
    assert nb.prompts == ["Pay by shop", "Now only the top one"]
    assert BY_SHOP.split(",")[0] in nb.model.seen[0]

    nb.restart()
    assert "“Pay by shop”, which has not run" in nb.fails("%agent Now only the top one")
    nb.variables["sales"] = pd.DataFrame({"shop": ["A", "B"], "Gross Pay": [5.0, 3.0]})
    nb.run("%agent Total pay", sql(TOTAL), "Done.")
    nb.run(ASK)
    nb.run("%agent Now only the top one")
    assert rows_of(nb.result.value) == [("A",)]


def test_one_follow_up_after_two_questions_has_two_records(nb):
    cells = [
        ("%agent Pay by shop", BY_SHOP),
        ("%agent Now only for Oslo", """SELECT sum("Gross Pay") FROM sales WHERE shop = 'Oslo'"""),
        ("%agent Units by shop", "SELECT shop, sum(units) FROM sales GROUP BY 1"),
        ("%agent Now only for Oslo", "SELECT sum(units) FROM sales WHERE shop = 'Oslo'"),
    ]
    for number, (cell, query) in enumerate(cells):
        nb.run(cell, sql(query), "Done.", cell_id=f"cell{number}")
        assert nb.model.requests
    nb.restart()
    nb.settings.replay = "only"
    for number in [0, 1, 2, 3, 1, 3, 0, 1]:
        nb.run(cells[number][0], cell_id=f"cell{number}")
        assert nb.result.calls[0].args == {"query": cells[number][1]}


def test_a_follow_up_is_asked_again_when_the_question_before_it_is_reworded(nb):
    nb.run("%agent Pay by shop", sql(BY_SHOP), "Done.")
    nb.run("%agent And for Oslo only?", sql(f"{TOTAL} WHERE shop = 'Oslo'"), "Done.")
    nb.restart()
    nb.run("%agent Units by shop", sql("SELECT shop, sum(units) FROM sales GROUP BY 1"), "Done.")
    nb.run(
        "%agent And for Oslo only?",
        sql("SELECT sum(units) FROM sales WHERE shop = 'Oslo'"),
        "Done.",
    )
    assert rows_of(nb.result.value) == [(4,)]


def test_calls_of_other_tools_are_replayed_in_order(nb):
    calls = [ToolCall("profile_table", {"frame": "sales"}), calculate("6 * 7")]
    nb.run("%agent Profile sales, and work out 6 times 7", *calls, "Done.")
    nb.run("%agent Profile sales, and work out 6 times 7")
    assert [call.name for call in nb.result.calls] == ["profile_table", "calculator"]


def test_a_replayed_call_that_fails_stops_the_cell(nb):
    nb.variables["sales"] = pd.DataFrame({"units": ["1"]})
    cell = "%agent --approve write_table Save units as numbers"
    nb.run(cell, sql("SELECT units::INT AS n FROM sales"), write("result_1", "a.csv"), "Saved.")
    Path("a.csv").unlink()
    nb.variables["sales"] = pd.DataFrame({"units": ["many"]})
    assert "The call to sql ended as error" in nb.fails(cell)
    assert not Path("a.csv").exists()


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("replay", "always", 'must be "auto", "only" or "off"'),
        ("records", ".", "a folder of its own"),
        ("records", 3, "the path of a folder"),
    ],
)
def test_a_bad_setting_is_named(nb, setting, value, cause):
    setattr(nb.settings, setting, value)
    assert cause in nb.fails(ASK)


@pytest.mark.parametrize("step", ["pay = pay.head(1)", "pass"])
def test_the_export_marks_where_the_notebook_changed_a_result(nb, step):
    nb.run(ASK, sql(BY_SHOP), "Done.")
    nb.run(step)
    nb.run("%agent Total of pay", sql("SELECT sum(pay) FROM pay"), "Done.")
    nb.run("%nbagent code")
    assert ("# The notebook's own code changed pay here" in nb.said) == (step != "pass")
