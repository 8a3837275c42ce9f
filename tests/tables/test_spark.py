"""Queries on real local Spark give DuckDB's results, or are refused."""

import datetime
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest
from kinds import as_kind, call, ok, records
from support import after, play, sql

from nbagent import Agent, read_table

T = pd.DataFrame(
    {
        "id": range(1, 7),
        "g": ["a", "b", "a", None, "b", "a"],
        "Net Pay": [2.5, 3.5, -1.6, 1.005, None, 100.0],
        "n": pd.array([7, -7, 0, 2, None, 3]),
        "s": ["1.6", "2.5", "-3", None, "10", "0"],
        "word": ["a-b-c", " Éa\u00a0", "back\\slash", "${x} $1", "", "ab12ab"],
        "ok": pd.array([True, False, True, None, True, False]),
        "at": pd.to_datetime(
            [
                "2024-01-31 10:30",
                "2024-02-01",
                "2024-12-31 23:59",
                None,
                "2025-01-05",
                "2025-03-09",
            ],
            format="mixed",
        ),
    }
)
U = pd.DataFrame({"g": ["a", "b", "c"], "rate": [1, 2, 3]})
NET = '"Net Pay"'

# A group a query, since each query takes Spark half a second.
VALUES = {
    "casts": f"{NET}::INT, s::INT, TRY_CAST(word AS INT), 2.5::INT, ok::INT, s::DOUBLE, n::VARCHAR",
    "logarithms": "log(id), log(2, id), ln(id), log2(id), log10(id), sqrt(id), exp(n), pow(id, 2)",
    "division": f"id / n, id // n, n // 2, id % n, n % 2, {NET} / 0, 1.0 / 3, {NET} // 2, id ^ 2",
    "rounding": f"round({NET}), round({NET}, 2), round(id / 3, 1), floor({NET}), ceil({NET}), abs(n)",
    "replacing": r"regexp_replace(word, 'ab|-', '$'), regexp_replace(word, '(a)(b)', '\2\1', 'g'), "
    r"regexp_replace(word, '(B)', '\11', 'i'), replace(word, '-', '${y}')",
    "matching": r"regexp_matches(word, '\d'), regexp_extract(word, '\d+'), word ~ 'a.*', "
    r"word LIKE '%\s%', word ILIKE 'A%', word NOT LIKE 'a%', "
    r"contains(word, 'b'), starts_with(word, 'a')",
    "texts": "trim(word), ltrim(word), upper(word), length(word), substr(word, 2, 2), left(word, 2), "
    "right(word, 1), split_part(word, '-', 2), strpos(word, 'b'), concat(g, id), g || id, "
    "concat_ws('-', g, s)",
    "gaps": "coalesce(n, 0), nullif(n, 0), greatest(n, id), least(n, id), g IS DISTINCT FROM 'a', "
    f"CASE WHEN n > 0 THEN 'up' END, n IN (7, 0), n BETWEEN 0 AND 3, isnan({NET}), if(ok, 1, 2)",
    "parts of dates": 'year("at"), quarter("at"), month("at"), day("at"), hour("at"), dayofweek("at"), '
    'isodow("at"), dayname("at"), monthname("at"), week("at"), extract(dow FROM "at"), '
    'date_part(\'doy\', "at"), epoch("at"), strftime("at", \'%d of %B %Y, %H:%M\')',
    "spans": "date_diff('month', DATE '2024-01-31', \"at\"), date_diff('year', DATE '2024-12-31', \"at\"), "
    "date_diff('day', TIMESTAMP '2024-01-31 23:00:00', \"at\"), \"at\"::DATE - DATE '2024-01-01', "
    'date_trunc(\'month\', "at"), date_trunc(\'week\', "at"), "at" + INTERVAL 1 MONTH, "at" > \'2024-06-01\'',
    "windows": "rank() OVER (ORDER BY n DESC), lag(n) OVER (ORDER BY id), sum(n) OVER (ORDER BY id), "
    "avg(n) OVER (PARTITION BY g), row_number() OVER (PARTITION BY g ORDER BY n, id)",
}
QUERIES = {
    **{name: f"SELECT id, {values} FROM t ORDER BY id" for name, values in VALUES.items()},
    "totals": f"SELECT g, sum(ok), sum(n), avg(n), count(*), count(DISTINCT s), median({NET}), "
    f"quantile_cont({NET}, 0.25), stddev(n), variance(n), count(*) "
    "FILTER (WHERE ok) FROM t GROUP BY g",
    "correlation": f'SELECT corr(id, {NET}), sum(DISTINCT n), count_if(ok), max("at") FROM t',
    "alias in where": "SELECT id, n * 2 AS twice FROM t WHERE twice > 0 ORDER BY twice DESC",
    "distinct on": "SELECT DISTINCT ON (g) g, id, n FROM t ORDER BY g DESC, n",
    "distinct on totals": "SELECT DISTINCT ON (g) g, ok, sum(id) AS total FROM t GROUP BY g, ok "
    "ORDER BY g, total DESC LIMIT 2",
    "qualify": "SELECT * FROM t QUALIFY row_number() OVER (PARTITION BY g ORDER BY id DESC) = 1 ORDER BY id",
    "missing last": "SELECT id FROM t ORDER BY n, id",
    "stars": "SELECT * EXCLUDE (word) REPLACE (n + 1 AS n) FROM t ORDER BY id",
    "joins": "WITH big AS (FROM t WHERE id > 1) SELECT id, rate FROM big LEFT JOIN u USING (g) ORDER BY 1",
    "anti join": "SELECT * FROM u ANTI JOIN t USING (g)",
    "subqueries": "SELECT g, 100 * sum(id) / (SELECT sum(id) FROM t) AS share FROM t GROUP BY ALL",
    "sets": "SELECT g FROM t UNION SELECT g FROM u",
}


def comparable(table):
    def cell(value):
        is_number = isinstance(value, float | Decimal)
        return pytest.approx(float(value), rel=1e-12) if is_number else value

    header, *rows = records(table)
    return [len(header), *([cell(value) for value in row] for row in rows)]


@pytest.fixture(scope="module")
def tables(spark):
    return {"t": as_kind(T, "spark", spark), "u": as_kind(U, "spark", spark)}


@pytest.mark.parametrize("query", QUERIES.values(), ids=QUERIES)
def test_the_result_is_duckdbs(query, tables):
    ours, theirs = ok("sql", tables, query=query), ok("sql", {"t": T, "u": U}, query=query)
    assert type(ours.value) is type(tables["t"])
    assert [len(ours.value.columns), *map(list, records(ours.value)[1:])] == comparable(
        theirs.value
    )
    assert ours.warnings == theirs.warnings


@pytest.mark.parametrize(
    "value",
    [
        "md5(word)",
        f"{NET}::VARCHAR",
        "substr(word, 0, 2)",
        'date_diff(\'hour\', "at", "at")',
        "[n][1]",
    ],
)
def test_what_would_differ_is_refused(value, tables):
    assert "Spark would not give" in call("sql", tables, query=f"SELECT {value} FROM t").error


def test_parameters_stay_values_and_a_pandas_frame_can_be_joined(tables):
    query = 'SELECT id, $text AS x, rate FROM t JOIN u USING (g) WHERE id IN $ids AND "at" < $day'
    params = {"text": "'; ${a} \\", "ids": [1, 6], "day": datetime.date(2025, 1, 1)}
    run = play([sql(query), "Done."], {"t": tables["t"], "u": U}, params=params)
    assert run.calls[0].error is None
    assert records(run.value)[1:] == [(1, params["text"], 1)]


def test_a_bad_cast_fails_even_where_spark_is_set_to_be_lenient(tables, spark):
    spark.conf.set("spark.sql.ansi.enabled", "false")
    try:
        result = call("sql", tables, query="SELECT word::DOUBLE FROM t")
        assert spark.conf.get("spark.sql.ansi.enabled") == "false"
    finally:
        spark.conf.unset("spark.sql.ansi.enabled")
    assert "cannot be cast" in result.error
    assert not spark.catalog.listTables()


def test_only_previews_are_collected(spark, monkeypatch):
    big, sizes = spark.range(200_000).selectExpr("id", "id % 7 AS k").cache(), []
    for name in ("collect", "toArrow", "toPandas"):
        real = getattr(type(big), name)
        monkeypatch.setattr(
            type(big), name, lambda self, real=real: sizes.append(len(r := real(self))) or r
        )
    run = play([sql("SELECT * FROM big WHERE k > 0"), "Done."], {"big": big})
    receipt = ok("write_table", {"t": run.value}, frame="t", path="out.parquet").value
    ok("chart", {"t": run.value}, frame="t", kind="box", x="k", y="id")
    assert 0 < max(sizes) <= 100
    assert receipt == "Wrote 171,428 rows to out.parquet."
    assert pd.read_parquet("out.parquet")["id"].tolist() == [n for n in range(200_000) if n % 7]
    assert big.storageLevel.useMemory


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_file_is_the_same_as_from_pandas(name, tables):
    ok("write_table", tables, frame="t", path=name)
    ok("write_table", {"t": T}, frame="t", path=f"pandas/{name}")
    pd.testing.assert_frame_equal(
        read_table(name, as_text="*"), read_table(f"pandas/{name}", as_text="*")
    )
    assert sorted(path.name for path in Path().iterdir()) == [name, "pandas"]


def test_a_long_job_can_be_cancelled(spark):
    agent, endless = Agent(), spark.range(10**13)
    with after(2, agent.cancel):
        result = agent.call("sql", {"query": "SELECT max(id % 7) FROM t"}, {"t": endless})
    assert result.status == "cancelled"
    assert spark.range(3).count() == 3
