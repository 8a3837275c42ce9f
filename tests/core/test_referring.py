from pathlib import Path

import pandas as pd
import pytest
from support import RecordingModel, play, rows_of, sql, write

from nbagent import Agent, Policy, ToolCall

FRAMES = {"t": pd.DataFrame({"n": [5, 20, 40], "year": 2024})}
ABOVE = "SELECT count(*) FROM t WHERE n > {}"
ALL = sql("SELECT count(*) FROM t")
WRITING = {"policy": Policy(allow=["write_table"])}


@pytest.mark.parametrize("value", [10, 10.0])
@pytest.mark.parametrize("first", [sql(ABOVE.format(10)), ALL])
def test_a_query_that_does_not_refer_to_a_named_parameter_is_asked_for_again(first, value):
    model = RecordingModel([first, sql(ABOVE.format("$cut_off")), "Done."])
    result = Agent(model).run("how many are above the cut off?", FRAMES, {"cut_off": value})
    assert model.requests[1].owed == "sql"
    assert "must have $cut_off" in model.seen[1]
    assert (rows_of(result.value), result.warnings) == ([(2,)], [])


def test_a_parameter_that_is_still_left_out_is_a_warning():
    result = play([ALL, sql("FROM t"), "Done."], FRAMES, "count those above least", {"least": 10})
    assert result.warnings == ["The parameter least was not used."]


def test_a_parameter_that_the_prompt_does_not_name_is_never_forced_into_the_query():
    model = RecordingModel([ALL, "Done."])
    result = Agent(model).run("count the large ones", FRAMES, {"least": 10})
    assert model.requests[1].owed is None
    assert result.warnings == ["The parameter least was not used."]


def test_parameters_that_are_there_for_other_prompts_are_left_alone():
    model = RecordingModel([sql(ABOVE.format("$least")), "Done.", ALL, "Done."])
    agent = Agent(model)
    first = agent.run("count those above least", FRAMES, {"least": 10, "most": 1})
    second = agent.run("how many are there, at most?")
    assert [request.owed for request in model.requests] == [None] * 4
    assert first.warnings == second.warnings == []


@pytest.mark.parametrize("target", ["out/a.csv", Path("out/a.csv")])
@pytest.mark.parametrize("written", ["out/a.csv", "a.csv", "$target", "target", "target.csv"])
def test_a_file_in_a_parameter_is_written_however_the_model_spells_it(target, written):
    script = [write("t", written), "Saved."]
    result = play(script, FRAMES, "save t to target", {"target": target}, **WRITING)
    assert result.calls[0].args["path"] == {"$ref": "target"}
    assert (len(pd.read_csv("out/a.csv")), result.warnings) == (3, [])


def test_a_file_in_a_parameter_that_is_not_written_is_a_warning():
    result = play(["Done."], FRAMES, "save t to target", {"target": "out/a.csv"})
    assert result.warnings == ["The prompt asks for out/a.csv, which was not written."]


def test_a_folder_that_the_model_drops_is_put_back():
    result = play([write("t", "a.csv"), "Saved."], FRAMES, "save t to out/a.csv", **WRITING)
    assert list(Path().rglob("a.csv")) == [Path("out/a.csv")]
    assert result.warnings == []


@pytest.mark.parametrize(("prompt", "sent"), [("double it", {"$ref": "k"}), ("double 21", 21)])
def test_a_retyped_argument_becomes_a_reference_unless_the_prompt_has_it(prompt, sent):
    def double(x: int) -> int:
        """Twice x."""
        return 2 * x

    script = [ToolCall("double", {"x": 21}), "42"]
    result = play(script, prompt=prompt, params={"k": 21}, tools=[double])
    assert (result.calls[0].args, result.value) == ({"x": sent}, 42)


@pytest.mark.parametrize(
    ("test", "value", "expected"),
    [
        ("n=$wanted", [5, 40], [5, 40]),
        ("n <> $wanted", (5, 40), [20]),
        ("n not in ( $wanted )", [5], [20, 40]),
        ("n >= $wanted[1] AND '= $wanted' = '= $' || 'wanted'", [20], [20, 40]),
        ("n = $wanted", 5, [5]),
        ("n::VARCHAR IN $wanted", "205", []),
    ],
)
def test_a_parameter_is_compared_as_the_list_or_the_value_that_it_is(test, value, expected):
    script = [sql(f"SELECT n FROM t WHERE {test}"), "Done."]
    assert list(play(script, FRAMES, params={"wanted": value}).value["n"]) == expected


def test_a_file_is_not_offered_for_sql_and_cannot_stand_for_the_groups():
    model = RecordingModel([sql("SELECT $dest, sum(n) FROM t GROUP BY year"), "Done."])
    result = Agent(model).run("n by year", FRAMES, {"dest": "out/a.csv"})
    assert "in SQL" not in model.requests[0].turns[-1].inputs["$dest"]
    assert list(result.value["year"]) == [2024]
