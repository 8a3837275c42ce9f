"""On a SQLite file, a DuckDB file, a SQLite engine and a real PostgreSQL."""

import sqlite3
from pathlib import Path

import pandas as pd
import postgres
import pytest
import sqlalchemy
from hypothesis import given
from hypothesis import strategies as st
from kinds import records
from support import RecordingModel, after, interrupt, sql

from nbagent import Access, Agent, ToolCall, ToolError
from nbagent.databases import writing
from nbagent.databases.statement import prepared

ROWS = pd.DataFrame(
    {"id": [1, 2**60], "Shop Name": ["Oslo", "o'; DROP TABLE x --"], "net": [1.5, None]}
)
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i % 9 FROM n) SELECT count(*) FROM n"


@pytest.fixture(scope="module")
def server():
    with postgres.running_server() as url:
        yield url


@pytest.fixture
def pg(server):
    # One connection that commits each statement: the worst case for both promises.
    engine = sqlalchemy.create_engine(
        server, isolation_level="AUTOCOMMIT", pool_size=1, max_overflow=0
    )
    with engine.connect() as connection:
        connection.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    yield engine
    engine.dispose()


class Database:
    def __init__(self, place):
        self.engines = {} if isinstance(place, str) else {"db": place}
        self.name = "db" if self.engines else place
        self.agent = Agent(tools=["database_*"], approve=lambda call: True)

    def query(self, text, **args):
        return self.agent.call(
            "database_query", {"database": self.name, "query": text, **args}, self.engines
        )

    def write(self, frame, table="sales", **args):
        args |= {"frame": "t", "database": self.name, "table": table}
        return self.agent.call("database_write", args, {"t": frame, **self.engines})

    @property
    def count(self):
        return self.query("SELECT count(*) FROM sales").value.iloc[0, 0]


@pytest.fixture(params=["shop.db", "shop.duckdb", "memory", "pg"])
def db(request):
    engines = {
        "memory": lambda: sqlalchemy.create_engine("sqlite://"),
        "pg": lambda: request.getfixturevalue("pg"),
    }
    database = Database(engines.get(request.param, lambda: request.param)())
    assert (result := database.write(ROWS)).status == "ok", result.error
    return database


def test_what_is_written_is_read(db):
    assert records(db.query("SELECT * FROM sales ORDER BY id;").value) == records(ROWS)


def test_parameters_are_bound(db):
    query = (
        "SELECT id, '5% :x $y;' AS s FROM sales WHERE \"Shop Name\" = $shop AND id IN $ids -- $z"
    )
    result = db.query(query, params={"shop": ROWS["Shop Name"][1], "ids": [1, 2**60]})
    assert records(result.value)[1:] == [(2**60, "5% :x $y;")]


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM sales",
        "SELECT 1; COMMIT; DELETE FROM sales",
        "WITH a AS (SELECT 1) DELETE FROM sales",
        "WITH gone AS (DELETE FROM sales RETURNING *) SELECT * FROM gone",
        "SELECT * FROM read_text('shop.duckdb')",
    ],
)
def test_a_query_changes_nothing_and_reaches_no_file(db, query):
    assert db.query(query).status == "error"
    assert db.count == 2
    assert db.write(ROWS, mode="append").status == "ok"


def test_postgresql_itself_refuses_a_function_that_writes(pg):
    db = Database(pg)
    db.write(ROWS)
    with pg.connect() as connection:
        connection.exec_driver_sql(
            "CREATE FUNCTION wipe() RETURNS void AS 'DELETE FROM sales' LANGUAGE sql"
        )
    assert "read-only transaction" in db.query("SELECT wipe()").error
    assert db.count == 2


def test_a_bad_query_does_not_break_the_next(db):
    assert 'Its tables: sales(id, "Shop Name", net)' in db.query("SELECT nope FROM sales").error
    assert db.count == 2


def test_modes(db):
    assert "exists" in db.write(ROWS).error
    assert "Did you mean net" in db.write(ROWS.rename(columns={"net": "nett"}), mode="append").error
    assert (db.write(ROWS, mode="append").status, db.count) == ("ok", 4)
    assert (db.write(ROWS.head(1), mode="replace").status, db.count) == ("ok", 1)


@pytest.mark.parametrize(("table", "mode"), [("sales", "replace"), ("new", "create")])
def test_a_write_that_fails_midway_leaves_all_as_it_was(db, monkeypatch, table, mode):
    def fail_late(batch, targets, dialect):
        if batch["id"][0].as_py() > 1:
            raise ToolError("late")

    monkeypatch.setattr("nbagent.tables.streams.BATCH_ROWS", 1)
    monkeypatch.setattr(writing, "require_unchanged", fail_late)
    assert db.write(ROWS, table, mode=mode).error == "late"
    assert db.count == 2
    assert db.query("SELECT * FROM new").status == "error"


def test_no_value_is_rounded_on_its_way_in(db):
    result = db.write(pd.DataFrame({"id": [2.6]}), mode="append")
    ids = db.query("SELECT id FROM sales").value["id"].tolist()
    assert 2.6 in ids if result.status == "ok" else len(ids) == 2


def test_a_text_is_not_made_a_number_and_a_day_is_found_by_its_date(db):
    assert "is text" in db.write(pd.DataFrame({"id": ["00123"]}), mode="append").error
    db.write(pd.DataFrame({"day": pd.to_datetime(["2025-01-01", "2025-01-02"])}), "days")
    assert len(db.query("SELECT * FROM days WHERE day <= '2025-01-02'").value) == 2


def test_duckdbs_sql_over_its_tables_is_sent_to_it_in_its_dialect(db):
    db.write(
        pd.DataFrame({"day": pd.to_datetime(["2025-01-01", "2025-01-02"]), "n": [1, 2]}), "days"
    )
    query = (
        "SELECT date_trunc('month', day) AS m, sum(n) / 2 FROM days "
        "WHERE year(day) = 2025 GROUP BY m"
    )
    agent = Agent(RecordingModel([sql(query), "Done."]), tools=["sql", "database_query"])
    ((month, half),) = records(agent.run(f"ask {db.name}", db.engines).value)[1:]
    assert (pd.Timestamp(month), half) == (pd.Timestamp("2025-01-01"), 1.5)


def test_a_long_query_can_be_cancelled_or_interrupted(db):
    with after(0.3, db.agent.cancel):
        assert db.query(ENDLESS).status == "cancelled"
    with after(0.3, interrupt), pytest.raises(KeyboardInterrupt):
        db.query(ENDLESS)
    assert db.count == 2


def test_a_write_asks_and_a_file_is_bound_by_access(tmp_path):
    args = {"frame": "t", "database": "shop.db", "table": "sales"}
    assert (
        Agent(tools=["database_write"]).call("database_write", args, {"t": ROWS}).status == "denied"
    )
    assert Database("shop.db").query("SELECT 1").error == "There is no file shop.db."
    assert not Path("shop.db").exists()
    sqlite3.connect(tmp_path / "outside.db").close()
    agent = Agent(tools=["database_query"], access=Access())
    assert (
        agent.call("database_query", {"database": "../outside.db", "query": "SELECT 1"}).status
        == "denied"
    )


def test_the_model_sees_the_schema_and_nothing_keeps_the_password(pg, recording):
    Database(pg).write(ROWS, "shop_sales")
    url = pg.url.set(password=None).update_query_dict({"password": postgres.PASSWORD})
    recording.variables |= {"db": sqlalchemy.create_engine(url), "least": 1}
    recording.settings.audit = "audit.jsonl"
    cell = "%agent -i db,least -o n median net of shop sales from least up"
    recording.run(cell, sql("SELECT median(net) FROM shop_sales WHERE id >= $least"), "Done.")
    assert [call.name for call in recording.result.calls] == ["database_query"]
    assert '"Shop Name" TEXT' in recording.model.seen[0]
    kept = [path.read_text() for path in Path().rglob("*.json*")]
    assert len(kept) == 2
    assert postgres.PASSWORD not in str(
        [recording.model.seen, recording.said, kept, recording.result.to_code()]
    )

    recording.run(cell)
    assert records(recording.variables["n"])[1:] == [(1.5,)]


def test_a_server_that_refuses_gives_an_error_without_the_password(server):
    engine = sqlalchemy.create_engine(server.replace(postgres.PASSWORD, "wrong-secret"))
    model = RecordingModel(
        [ToolCall("database_query", {"database": "db", "query": "SELECT 1"}), "No."]
    )
    run = Agent(model).run("count", params={"db": engine})
    assert "authentication failed" in run.calls[0].error
    assert "wrong-secret" not in str([model.seen, run.warnings])


@given(st.text("a$:;'\"-/*\n\\ e", max_size=12))
def test_no_text_in_quotes_is_a_parameter_or_a_second_statement(text):
    query = "SELECT '{}' AS x".format(text.replace("'", "''"))
    assert prepared(query, ":") == (query, [])
