"""Polars, Arrow and lazy tables, wherever a frame can go."""

import datetime
import gc
import tempfile
from pathlib import Path

import duckdb
import pandas as pd
import polars
import pyarrow as pa
import pytest
from kinds import as_kind, call, ok, records
from support import BY_SHOP, RecordingModel, after, play, sql, write

from nbagent import Agent, NbagentError, ToolCall, read_table
from nbagent.core import glimpse
from nbagent.tables import streams

RESULTS = {
    "polars": polars.DataFrame,
    "arrow": pa.Table,
    **dict.fromkeys(("polars lazy", "dataset", "relation"), duckdb.DuckDBPyRelation),
}
PAY = [("shop", "pay"), ("Oslo", 40.5), ("Rome", 1254.56)]


@pytest.mark.parametrize("kind", RESULTS)
def test_a_run_its_file_and_its_export(kind, sales):
    table = as_kind(sales.astype({"shop": "category"}), kind)
    model = RecordingModel([sql(BY_SHOP), write("result_1", "pay.csv"), "Rome has 1,254.56."])
    run = Agent(model, approve=lambda call: True).run("pay by shop", {"sales": table})
    assert (type(run.value), records(run.value), run.warnings) == (RESULTS[kind], PAY, [])
    assert "'Oslo', 'Rome'" in model.requests[0].turns[0].inputs["sales"]
    assert "Rome,1254.56" in model.seen[1]
    assert Path("pay.csv").read_text() == "shop,pay\nOslo,40.5\nRome,1254.56\n"
    exec(run.to_code(), scope := {"sales": table})
    assert records(scope["result"]) == PAY


@pytest.mark.parametrize("kind", RESULTS)
def test_a_notebook_replays_it(kind, recording, sales):
    recording.variables["sales"] = as_kind(sales, kind)
    recording.run("%agent -o pay pay by shop", sql(BY_SHOP), "Here.")
    recording.variables["sales"] = as_kind(sales.head(1), kind)
    recording.run("%agent -o pay pay by shop")
    assert records(recording.variables["pay"])[1:] == [("Oslo", 10.5)]


@pytest.mark.parametrize("kind", RESULTS)
def test_a_users_tool_gets_pandas(kind, sales):
    def total(frame: pd.DataFrame) -> int:
        return int(frame["units"].sum())

    assert (
        Agent(tools=[total]).call("total", {"frame": "t"}, {"t": as_kind(sales, kind)}).value == 10
    )


def test_polars_keeps_its_durations_and_its_nan_passes_no_rule():
    frame = polars.DataFrame({"d": [datetime.timedelta(2, 3), None], "x": [1.0, float("nan")]})
    result = ok("validate_table", {"t": frame}, frame="t", conditions=["x >= 0"])
    assert result.value.equals(frame.head(1))
    ok("write_table", {"t": duckdb.from_arrow(frame.to_arrow())}, frame="t", path="a.parquet")
    assert polars.read_parquet("a.parquet").equals(frame)


def test_a_lazy_table_is_not_collected_past_a_limit(monkeypatch):
    monkeypatch.setattr(glimpse, "MOST_COLLECTED", 10)
    result = call("statistics", {"t": duckdb.sql("FROM range(11)")}, frame="t", column="range")
    assert "over 10 rows" in result.error


def test_relations_of_one_connection_can_be_joined_and_leave_it_free():
    own = duckdb.connect()
    a, b = (own.sql(f"SELECT range AS k, {n} AS v{n} FROM range(300000)") for n in (1, 2))
    query = "SELECT sum(v1 + v2) AS total FROM a JOIN b USING (k)"
    assert ok("sql", {"a": a, "b": b}, query=query).value.fetchall() == [(900_000,)]
    assert len(ok("sql", {"a": a}, query="SELECT k FROM a LIMIT 3").value) == 3
    assert own.sql("SELECT 1").fetchall() == [(1,)]


def test_a_large_result_is_on_disk_for_as_long_as_it_is_used(monkeypatch, tmp_path):
    monkeypatch.setattr(streams, "MOST_BYTES_HELD", 1000)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    result = ok("sql", {"t": duckdb.sql("FROM range(300000)")}, query="FROM t WHERE range % 3 = 0")
    derived = result.value.filter("range < 6")
    del result
    gc.collect()
    assert len(list(tmp_path.glob("nbagent-*"))) == 1
    assert derived.fetchall() == [(0,), (3,)]
    del derived
    gc.collect()
    assert not list(tmp_path.glob("nbagent-*"))


def test_one_batch_settles_the_dates_of_another(monkeypatch):
    monkeypatch.setattr(streams, "BATCH_ROWS", 1)
    table = as_kind(pd.DataFrame({"day": ["03/04/2025", "01/31/2025"]}), "dataset")
    result = ok("convert_column", {"t": table}, frame="t", column="day", to="date")
    assert [day.month for (day,) in records(result.value)[1:]] == [3, 1]


def test_a_fault_deep_in_a_lazy_table_fails_the_call_and_not_a_later_cell():
    table = duckdb.sql("SELECT if(range < 250000, '1', 'x')::INT AS n FROM range(300000)")
    assert "'x'" in call("sql", {"t": table}, query="FROM t").error
    assert "'x'" in call("write_table", {"t": table}, frame="t", path="out.csv").error
    assert not list(Path().iterdir())


def test_a_lazy_table_that_the_prompt_is_not_about_is_not_run(sales):
    endless = duckdb.sql("SELECT max(range % 7) AS peak FROM range(10000000000000)")
    own = duckdb.connect()
    closed = own.sql("SELECT 1 AS shop")
    own.close()
    frames = {"sales": sales, "endless": endless, "closed": closed}
    assert records(play([sql(BY_SHOP), "Done."], frames, "pay by shop").value) == PAY


def test_a_lazy_scan_can_be_cancelled():
    table = duckdb.sql("FROM range(10000000000000) WHERE range + range % 2 < 300000")
    agent = Agent()
    with after(1, agent.cancel):
        assert (
            agent.call("sql", {"query": "SELECT count(*) FROM t"}, {"t": table}).status
            == "cancelled"
        )
    assert duckdb.sql("SELECT 1").fetchall() == [(1,)]


def test_lazy_files_are_typed_from_every_row_and_dates_are_not_guessed():
    Path("in").mkdir()
    rows = "1,1,2025-01-02,03/04/2025,NA\n" * 30_000
    Path("in/a[1].csv").write_text(
        f"zip,n,day,other,land\n{rows}007,2.6,2025-01-02,03/04/2025,NA\n"
    )
    last = read_table("in", lazy=True).filter("n > 2").df().iloc[0].tolist()
    assert last == ["007", 2.6, pd.Timestamp("2025-01-02"), "03/04/2025", "NA", "a[1].csv"]
    with pytest.raises(NbagentError, match="only separator and as_text"):
        read_table("in", lazy=True, dayfirst=True)


def test_a_path_among_the_frames_is_a_lazy_table(sales):
    sales.to_csv("sales.csv", index=False)
    assert ok("sql", {"sales": Path("sales.csv")}, query=BY_SHOP).value.fetchall() == PAY[1:]
    assert "no file absent.csv" in call("sql", {"sales": "absent.csv"}, query=BY_SHOP).error


def test_the_model_can_read_a_file_lazily(sales):
    sales.to_parquet("sales.parquet")
    script = [
        ToolCall("read_table", {"path": "sales.parquet", "lazy": True}),
        sql(BY_SHOP.replace("sales", "result_1")),
    ]
    assert play([*script, "Done."]).value.fetchall() == PAY[1:]
