"""`-o good,bad`, and files read by the model, through reruns, replay and export."""

from pathlib import Path

import pandas as pd
from support import BY_SHOP, sql, write

from nbagent import Access, Agent, ToolCall

CHECK = ToolCall("validate_table", {"frame": "sales", "conditions": ["units < 4"]})
CELL = "%agent -o good,bad check that units are under 4"


def sizes(variables, *names):
    return [len(variables[name]) for name in names]


def test_both_are_bound_replayed_and_exported(recording, sales):
    recording.run(CELL, CHECK, "Done.")
    assert sizes(recording.variables, "good", "bad") == [3, 1]
    assert list(recording.result.frames) == ["result_1", "result_1_rejects"]
    assert "result_1_rejects, 1 row" in recording.said
    recording.restart()
    recording.variables["sales"] = changed = sales.assign(units=[9, 9, 9, 1])
    recording.run(CELL)
    exec(recording.result.to_code(), scope := {"sales": changed})
    assert sizes(recording.variables, "good", "bad") == sizes(scope, "good", "bad") == [1, 3]


def test_a_rerun_starts_from_the_input_that_it_replaced(nb):
    for _ in range(2):
        nb.run("%agent -o sales,bad check", CHECK, "Done.")
        assert sizes(nb.variables, "sales", "bad") == [3, 1]


def test_with_no_further_table_nothing_is_bound(nb):
    assert "further table for bad" in nb.fails(CELL, sql(BY_SHOP), "Done.")
    assert not {"good", "bad"} & nb.variables.keys()


def test_a_later_cell_finds_the_rejects_under_todays_name(recording, sales):
    count = "%agent -o n count the rejected rows of result"
    recording.run("%agent pay by shop", sql(BY_SHOP), "Done.")
    recording.run(CELL, CHECK, "Done.")
    recording.run(count, sql("SELECT count(*) FROM result_2_rejects"), "Done.")
    recording.restart()
    recording.run(CELL)
    recording.run(count)
    exec(recording.result.to_code(), scope := {"sales": sales})
    assert recording.variables["n"].iloc[0, 0] == scope["n"].iloc[0, 0] == 1


def test_a_chain_over_a_folder_is_recorded_and_reads_todays_files(recording):
    Path("in").mkdir()
    Path("in/a.csv").write_text("order_id;left\n1;first\n1;first\n")
    script = [
        ToolCall("read_table", {"path": "in"}),
        ToolCall("dedupe", {"frame": "result_1", "columns": ["left", "order_id"], "keep": "first"}),
        ToolCall(
            "add_column",
            {"frame": "result_2", "name": "twice", "expression": "order_id + order_id"},
        ),
    ]
    recording.run("%agent -o out tidy in", *script, "Done.")
    Path("in/b.csv").write_text("Order ID,left\n2,x\n")
    recording.run("%agent -o out tidy in")
    assert recording.variables["out"]["twice"].tolist() == [2, 4]


def test_a_value_copied_from_the_data_into_a_step_is_not_recorded(recording):
    step = ToolCall(
        "add_column", {"frame": "sales", "name": "share", "expression": '"Gross Pay" / 1295.06'}
    )
    recording.run("%agent add shares", sql('SELECT sum("Gross Pay") FROM sales'), step, "Done.")
    assert "spells out 1295.06" in recording.said


def test_each_file_of_a_folder_is_bound_by_access(tmp_path):
    Path("in").mkdir()
    for path in ("in/a.csv", "in/pay.csv", tmp_path / "outside.csv"):
        pd.DataFrame({"a": [str(path)]}).to_csv(path, index=False)
    Path("in/link.csv").symlink_to(tmp_path / "outside.csv")
    Path("in/up").symlink_to(tmp_path)
    agent = Agent(access=Access(blocked=["pay.csv"]))
    for path in ("in", "in/*.csv"):
        result = agent.call("read_table", {"path": path})
        assert result.value["a"].tolist() == ["in/a.csv"]
        assert "out of reach" in result.warnings[0]
    assert "outside" not in agent.call("read_table", {"path": "in/*/*.csv"}).error
    assert "pay" not in agent.call("read_table", {"path": "in/pai.csv"}).error


def test_a_result_saved_among_its_own_inputs_warns(recording):
    Path("a.csv").write_text("a\n1\n")
    Path("b.xlsx").write_text("b\n1\n")
    script = [ToolCall("read_table", {"path": "."}), write("result_1", "stack.xlsx"), "Done."]
    recording.run("%agent --approve write_table stack these as a workbook", *script)
    assert "a rerun would read it too" in recording.result.warnings[-1]
    assert recording.records
