"""`%nbagent edit`: the analyst has the last word, and keeps it."""

from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import BY_SHOP, calculate, rows_of, sql, write

from nbagent import NbagentError
from nbagent.notebook.records.call_text import as_text, from_text
from nbagent.notebook.records.record import Call

ASK = "%%agent -o pay\nPay by shop"


@pytest.fixture
def nb(recording):
    return recording


def edit_cell(nb):
    nb.run("%nbagent edit")
    return nb.shell.rl_next_input


@pytest.fixture
def edited(nb):
    nb.run(ASK, sql(BY_SHOP), "Done.")
    cell = edit_cell(nb).replace("sum(", "max(")
    nb.run(cell)
    return cell


def test_the_cell_holds_the_sql_and_running_it_makes_it_the_record(nb, edited):
    assert edited.startswith("%%nbagent edit pay-by-shop")
    assert 'max("Gross Pay")' in edited
    assert "These calls are now the cell's record." in nb.said
    assert rows_of(nb.variables["pay"]) == [("Oslo", 30.0), ("Rome", 1234.56)]
    nb.restart()
    nb.run(ASK)
    assert "Replayed as you edited it" in nb.said
    assert rows_of(nb.variables["pay"]) == [("Oslo", 30.0), ("Rome", 1234.56)]
    assert len(nb.records) == 1


def test_an_edit_cell_left_in_the_notebook_does_not_write_twice_on_run_all(nb):
    cell = "%agent --approve write_table Save pay to b.csv"
    nb.run(cell, sql(BY_SHOP), write("result_1", "b.csv"), "Saved.")
    nb.run(edited := edit_cell(nb).replace("sum(", "max("))
    nb.restart()
    nb.run(cell)
    Path("b.csv").unlink()
    nb.run(edited)
    assert "the record already" in nb.said
    assert not Path("b.csv").exists()


def test_an_edit_outlives_a_changed_column_and_yields_to_fresh(nb, edited, person, sales):
    nb.variables["sales"] = sales.drop(columns="Gross Pay")
    nb.run(ASK, sql("SELECT shop FROM sales"), "Done.")
    assert "Your edit is kept" in nb.said
    nb.variables["sales"] = sales
    nb.run(ASK)
    assert "as you edited it" in nb.said
    nb.run("%%agent --fresh -o pay\nPay by shop", sql(BY_SHOP), "Done.")
    nb.run(ASK)
    assert rows_of(nb.variables["pay"])[0] == ("Oslo", 40.5)


def test_an_edit_that_fails_leaves_the_record_and_can_be_mended(nb, edited):
    before = nb.records[0].read_text()
    assert "nope" in nb.fails(edited.replace("max(", "nope("))
    assert nb.records[0].read_text() == before
    nb.run(edited.replace("max(", "min("))
    assert "min(" in nb.records[0].read_text()


def test_a_record_that_no_longer_fits_can_be_mended_with_no_model(nb, sales):
    nb.run(ASK, sql(BY_SHOP), "Done.")
    nb.restart()
    nb.settings.replay = "only"
    nb.variables["sales"] = sales.rename(columns={"Gross Pay": "wage"})
    nb.fails(ASK)
    nb.run(edit_cell(nb).replace('"Gross Pay"', "wage"))
    nb.run(ASK)
    assert rows_of(nb.variables["pay"])[0] == ("Oslo", 40.5)
    assert len(nb.records) == 1


def test_a_run_that_was_not_replayable_can_be_mended(nb):
    total = sql('SELECT sum("Gross Pay") AS total FROM sales')
    nb.run("%agent A quarter of the pay", total, calculate("1295.06 / 4"), "Done.")
    header = edit_cell(nb).splitlines()[0]
    nb.run(f'{header}\nSELECT sum("Gross Pay") / 4 FROM sales')
    nb.variables["sales"] = nb.variables["sales"].head(2)
    nb.run("%agent A quarter of the pay")
    assert rows_of(nb.result.value) == [(7.625,)]


def test_a_question_that_the_model_gave_up_on_can_be_answered(nb):
    nb.fails(ASK, "Cannot answer: I see no pay.")
    nb.run(f"{edit_cell(nb)}\n{BY_SHOP}")
    nb.run(ASK)
    assert len(nb.variables["pay"]) == 2


def test_several_calls_are_edited_as_python_and_still_need_approval(nb):
    cell = "%agent --approve write_table Save pay"
    nb.run(cell, sql(BY_SHOP), write("result_1", "a.csv"), "Saved.")
    nb.run(edit_cell(nb).replace("a.csv", "b.csv"))
    Path("b.csv").unlink()
    nb.fails("%agent Save pay")
    assert not Path("b.csv").exists()
    nb.run(cell)
    assert Path("b.csv").read_text() == Path("a.csv").read_text()


def test_a_follow_up_reads_the_edited_result(nb):
    follow_up = "%agent Now the total of those"
    nb.run(ASK, sql(BY_SHOP), "Done.")
    correction = edit_cell(nb).replace("sum(", "min(")
    nb.run(follow_up, sql("SELECT sum(pay) FROM result_1"), "Done.")
    nb.run(correction)
    nb.restart()
    nb.run(ASK)
    nb.run(follow_up)
    assert rows_of(nb.result.value) == [(30.5,)]


def test_an_edit_has_the_rights_of_a_model_s_call(nb, edited):
    header = edited.splitlines()[0]
    nb.fails(f"{header}\nCOPY sales TO 'out.csv'")
    nb.fails(f"{header}\nshell_exec(argv=['touch', 'out.csv'])")
    nb.fails(f"{header}\nsql(query=open('out.csv', 'w'))")
    assert not Path("out.csv").exists()


def test_mistakes_are_named(nb):
    assert "There is no run to edit" in nb.fails("%nbagent edit")
    assert "has run as other" in nb.fails("%%nbagent edit other\nSELECT 1")
    nb.settings.replay = "off"
    nb.run(ASK, sql(BY_SHOP), "Done.")
    assert "no record to edit" in nb.fails("%nbagent edit")


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces)).map("".join)


plain = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)
calls = st.builds(
    Call,
    tool=st.sampled_from(["calculator", "shop__find", "import", "a-b"]),
    args=st.dictionaries(
        st.sampled_from(["path", "from", "two words", "é"]), plain | st.just({"$ref": "year"})
    ),
    result=st.sampled_from([None, "result_1"]),
)


@given(st.lists(calls, min_size=1, max_size=3))
def test_calls_come_back_from_their_text_unchanged(calls):
    assert from_text(as_text(calls)) == calls


@given(
    made_of(*"'\"\\\n #%(){}=é", "SELECT", '"""', "--"),
    st.integers(1, 2),
)
def test_a_query_comes_back_from_its_text_unchanged(tail, count):
    query = f"SELECT {tail}".strip()
    calls = [Call(tool="sql", args={"query": query}, result="result_1")] * count
    assert [call.args for call in from_text(as_text(calls))] == [{"query": query}] * count


@given(made_of(*"()[]=,.*'\n 1\0", "sql", "query", "result_1", "lambda"))
def test_any_text_gives_calls_or_a_message(text):
    with suppress(NbagentError):
        assert all(isinstance(call, Call) for call in from_text(text))


def test_follow_ups_that_restate_the_query_are_not_replayed_past_an_edit(nb):
    first, second = "%agent Now only the top one", "%agent Now only its name"
    top = f"{BY_SHOP} LIMIT 1"
    nb.run(ASK, sql(BY_SHOP), "Done.")
    correction = edit_cell(nb).replace("sum(", "min(")
    nb.run(first, sql(top), "Done.")
    nb.run(second, sql(f"SELECT shop FROM ({top})"), "Done.")
    nb.run(correction)
    nb.restart()
    nb.run(ASK)
    assert "“Pay by shop”, whose calls have changed" in nb.fails(first)
    nb.run(first.replace("%agent", "%agent --fresh"), sql(top.replace("sum(", "min(")), "Done.")
    assert "whose calls have changed" in nb.fails(second)
    nb.restart()
    nb.run(ASK)
    nb.run(first)
    assert rows_of(nb.result.value) == [("Oslo", 10.5)]


def test_an_edit_cell_left_in_the_notebook_does_not_transform_twice(nb):
    cell = "%agent -o sales Double the units"
    nb.run(cell, sql("SELECT * REPLACE (units * 2 AS units) FROM sales"), "Done.")
    nb.run(edited := edit_cell(nb).replace("* 2", "* 3"))
    nb.restart()
    for source in cell, "sales = sales.dropna()", edited:
        nb.run(source)
    assert list(nb.variables["sales"]["units"]) == [3, 6, 9, 12]


def test_an_edit_outlives_a_fresh_run_that_the_model_declines(nb):
    nb.run("%agent Pay by shop", sql(BY_SHOP), "Done.")
    nb.run(edit_cell(nb).replace("sum(", "max("))
    nb.run("%agent --fresh Pay by shop", "I cannot do that.")
    assert "The old record stays." in nb.said
    assert "max(" in nb.records[0].read_text()


def test_the_approval_in_a_dry_run_does_not_cover_its_edit(nb):
    cell = "%agent --dry-run --approve write_table Save sales to a.csv"
    nb.run(cell, write("sales", "a.csv"), "Not saved.")
    nb.fails(edit_cell(nb))
    assert not Path("a.csv").exists()


@pytest.mark.parametrize("restart", [True, False])
@pytest.mark.parametrize("by_fresh", [True, False])
def test_an_edit_cell_that_was_replaced_does_nothing_on_run_all(nb, edited, by_fresh, restart):
    if by_fresh:
        nb.run("%%agent --fresh -o pay\nPay by shop", sql(BY_SHOP), "Done.")
    else:
        nb.run(edit_cell(nb).replace("max(", "sum("))
    record = nb.records[0].read_text()
    if restart:
        nb.restart()
    nb.run(ASK)
    nb.run(edited)
    assert "Not run" in nb.said
    assert rows_of(nb.variables["pay"])[0] == ("Oslo", 40.5)
    assert nb.records[0].read_text() == record

    edit_cell(nb)
    nb.run(edited)
    assert rows_of(nb.variables["pay"])[0] == ("Oslo", 30.0)
