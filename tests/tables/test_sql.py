import dataclasses
import datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ENDLESS, play, query, rows, sql

from nbagent import Agent, catalog
from nbagent.tables import engine
from nbagent.tables.columns import assemble, columns_of
from nbagent.tables.names import identifier, literal


def frame(**columns):
    return pd.DataFrame(columns)


def test_labels_of_the_index_are_columns():
    t = frame(k=["a", "b"], j=[1, 2], v=[3, 4])
    assert rows("FROM t", t=t.set_index(["k", "j"])) == [("a", 1, 3), ("b", 2, 4)]
    assert rows("FROM t", t=t.set_index("k", drop=False)) == [("a", 1, 3), ("b", 2, 4)]
    assert rows("SELECT index FROM t", t=t.set_axis(["x", "y"])) == [("x",), ("y",)]
    assert rows("FROM t", t=t.iloc[[1]]) == [("b", 2, 4)]


def test_columns_that_share_a_name_are_all_reachable():
    t = pd.DataFrame([[1, 2, 3, 4]], columns=["a", "a", "A", "a_2"])
    assert rows('SELECT a, a_3, "A", a_2 FROM t', t=t) == [(1, 2, 3, 4)]
    assert rows("FROM t", t=t) == [(1, 2, 3, 4)]
    assert list(query("FROM t", t=frame(a=[1], A=[2])).value.columns) == ["a", "A"]


def test_frames_that_differ_in_case_stay_apart():
    frames = {"pay": frame(x=[1]), "Pay": frame(x=[2])}
    assert rows("SELECT a.x, b.x FROM pay a, Pay b", **frames) == [(1, 2)]
    assert rows("SELECT Pay.x FROM Pay", **frames) == [(2,)]
    assert query("FROM PAY", **frames).status == "error"
    assert rows("FROM PAY", pay=frames["pay"]) == [(1,)]


def test_labels_that_are_not_text_become_text():
    t = pd.DataFrame([[1, 2]], columns=pd.MultiIndex.from_tuples([("v", "sum"), ("k", "")]))
    assert rows("SELECT v_sum, k FROM t", t=t) == [(1, 2)]
    assert rows('SELECT "2024" FROM t', t=pd.DataFrame({2024: [7]})) == [(7,)]


@pytest.mark.parametrize("word", ["show", "order", "group"])
@pytest.mark.parametrize("quote", ["", '"', "`"])
def test_keywords_work_as_names(word, quote):
    name = f"{quote}{word}{quote}"
    text = f"SELECT {name}, count(*) FROM {name} WHERE {name} > 0 GROUP BY {name} ORDER BY {name}"
    assert rows(text, **{word: pd.DataFrame({word: [2, 1, 2]})}) == [(1, 1), (2, 2)]


def test_a_column_named_like_a_keyword_leaves_the_keyword_alone():
    t = pd.DataFrame({"end": [1], "desc": [2], "in": [3], "left": ["ab"]})
    text = "SELECT CASE WHEN 1 IN (1) THEN left('xy', 1) END FROM t ORDER BY 1 DESC"
    assert rows(text, t=t) == [("x",)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SELECT Body Mass (g) AS mass FROM t", (7,)),
        ("SELECT max(body mass (g)), min(Body Mass) FROM t", (7, 3)),
        ("""SELECT "Body Mass (g)", 'Body Mass' FROM t""", (7, "Body Mass")),
        ("SELECT net total FROM t", (1,)),
        ("SELECT net FROM t ORDER BY net", (1,)),
    ],
)
def test_a_bare_name_of_several_words_is_quoted_unless_it_reads_as_sql(text, expected):
    names = ["Body Mass (g)", "Body Mass", "net", "net total", "order by"]
    assert rows(text, t=pd.DataFrame([[7, 3, 1, 2, 9]], columns=names)) == [expected]


def test_a_misspelt_name_is_mended_in_the_open(sales):
    result = query("SELECT max(gross_pay) FROM sales WHERE shop != '`gross_pay`'", sales=sales)
    assert (result.value.iloc[0, 0], result.notes) == (1234.56, ['Read gross_pay as "Gross Pay".'])


def test_an_object_column_is_typed_from_all_of_it():
    values = pd.Series([1] * 50_001 + [2.6] + [1] * 7, dtype=object)
    assert rows("SELECT max(x) FROM t", t=frame(x=values)) == [(2.6,)]


def test_types_that_duckdb_lacks_become_text():
    t = frame(
        month=pd.period_range("2024-01", periods=2, freq="M"),
        band=pd.cut([15, 5], [0, 9, 20]),
        span=pd.interval_range(0, 2),
        z=[1 + 2j, None],
        sparse=pd.arrays.SparseArray([1, 0]),
    )
    assert rows("FROM t LIMIT 1", t=t) == [("2024-01", "(9, 20]", "(0, 1]", "(1+2j)", 1)]
    assert rows("SELECT band FROM t ORDER BY band", t=t) == [("(0, 9]",), ("(9, 20]",)]


def test_ordinary_types_come_back_as_they_were():
    t = frame(
        whole=[1, 2],
        gappy=pd.array([2**60 + 1, None], dtype="Int64"),
        real=[0.1, np.nan],
        text=["a", None],
        flag=pd.array([True, None]),
        size=pd.Categorical(["S", "L"], ["S", "M", "L"], ordered=True),
        moment=pd.to_datetime(["2024-01-01 10:00", None]).as_unit("ns"),
        wait=pd.to_timedelta(["90min", None]).as_unit("ns"),
        exact=[Decimal("0.10"), None],
        items=[[1], [2, 3]],
    )
    result = query("FROM t", t=t).value
    pd.testing.assert_frame_equal(result, t)
    result.loc[0, "whole"] = 5
    assert t.loc[0, "whole"] == 1


@pytest.mark.parametrize(
    "zone",
    ["Asia/Tokyo", "dateutil/Asia/Tokyo", datetime.timezone(datetime.timedelta(hours=5.5)), "UTC"],
)
def test_times_stay_in_their_zone(zone):
    t = frame(at=pd.to_datetime(["2024-03-01 00:10"]).tz_localize(zone))
    assert rows('SELECT day("at"), hour("at"), minute("at") FROM t', t=t) == [(1, 0, 10)]
    assert str(query("FROM t", t=t).value["at"][0]) == str(t["at"][0])


def test_several_zones_are_kept_and_mixing_their_hours_warns():
    noon = pd.to_datetime(["2024-03-01 12:00"])
    t = frame(a=noon.tz_localize("Asia/Tokyo"), b=noon.tz_localize("America/Lima"))
    assert [str(v) for v in rows("FROM t", t=t)[0]] == [str(t.a[0]), str(t.b[0])]
    assert rows("SELECT a, hour(b), a < b FROM t", t=t) == [(t.a[0], 12, True)]
    for text in ("SELECT hour(a), hour(b) FROM t", "SELECT day(z) FROM (SELECT a, b AS z FROM t)"):
        assert "different time zones" in query(text, t=t).warnings[0]


def test_sums_keep_every_digit():
    assert rows("SELECT sum(x) FROM t", t=frame(x=[2**53, 1])) == [(2**53 + 1,)]
    assert rows("SELECT sum(x) FROM t", t=frame(x=[2**62] * 4)) == [(2**64,)]
    money = frame(x=[Decimal("12345678901234567.89"), Decimal("0.01")])
    assert rows("SELECT sum(x) FROM t", t=money) == [(Decimal("12345678901234567.90"),)]
    assert query("SELECT x * 1.1 FROM t", t=frame(x=[3])).value.iloc[0, 0] == 3.3


def test_a_zero_denominator_gives_a_gap():
    assert query("SELECT 6 / x AS q FROM t", t=frame(x=[2, 0])).value.q.isna().tolist() == [0, 1]


def test_groups_come_in_one_order():
    t = frame(k=np.random.default_rng(0).integers(0, 500, 400_000))
    assert rows("SELECT k FROM t GROUP BY k -- keys", t=t) == [(k,) for k in range(500)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("WITH t AS (SELECT v + 1 AS v FROM t) SELECT max(v) FROM t;", [(4,)]),
        ("PIVOT t ON k USING sum(v)", [(4, 2)]),
        ("UNPIVOT (FROM t LIMIT 1) ON v", [("a", "v", 1)]),
        ("SELECT u FROM t, LATERAL (SELECT v * 2 AS u) WHERE k = 'b'", [(4,)]),
        ("SELECT sum(u) FROM unnest([1, 2]) x(u), generate_series(1, 2)", [(6,)]),
        ("SELECT k FROM t WHERE k = ';' UNION SELECT 'drop'", [("drop",)]),
        (
            "WITH RECURSIVE c(n) AS (SELECT 1 UNION SELECT n + 1 FROM c WHERE n < 2) FROM c",
            [(1,), (2,)],
        ),
        ("FROM t WHERE false", []),
    ],
)
def test_duckdbs_own_forms_run(text, expected):
    assert rows(text, t=frame(k=["a", "b", "a"], v=[1, 2, 3])) == expected


@pytest.mark.parametrize(
    "text",
    [
        "UPDATE sales SET units = 0",
        "DROP TABLE sales",
        "COPY sales TO 'out.csv'",
        "WITH x AS (COPY sales TO 'out.csv') SELECT 1",
        "WITH x AS (INSERT INTO sales SELECT * FROM sales RETURNING *) SELECT 1",
        "SELECT 1; SELECT 2",
        "SELECT * INTO other FROM sales",
        "FROM 'secret.csv'",
        "FROM read_csv('secret.csv')",
        "FROM sales, LATERAL read_text('secret.csv')",
        "SELECT (SELECT count(*) FROM glob('*'))",
        'WITH "secret.csv" AS (FROM \'secret.csv\') FROM "secret.csv"',
        "FROM query('FROM sales')",
        "FROM duckdb_settings()",
        "FROM information_schema.tables",
        "FROM local_frame",
        "ATTACH 'out.db'",
        "INSTALL httpfs",
        "SET enable_external_access = true",
        "PRAGMA version",
        "SELECT " + "(" * 3000 + "1" + ")" * 3000,
        "SELECT 'open",
        " ;",
    ],
    ids=lambda text: text[:50],
)
def test_only_a_select_over_the_frames_runs(sales, text):
    local_frame = sales  # noqa: F841
    Path("secret.csv").write_text("a\n1\n")
    result = query(text, sales=sales)
    assert result.status == "error"
    assert "Error:" not in result.error
    assert [path.name for path in Path().iterdir()] == ["secret.csv"]


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("SELECT places.city FROM sales", "city is in places, which shares shop"),
        ("FROM sale", "Did you mean sales?"),
        ("SELECT city FROM sales", "city is in places, which shares shop"),
        ("SELECT sum(rent) FROM places", "with regexp_replace(rent, "),
        ("ALTER TABLE sales ADD x INT", "SELECT *, expression AS name"),
        ("SELECT sum(Net Pay) FROM sales", "double quotes"),
        ("SELECT $year", "no parameter or result year"),
    ],
)
def test_an_error_says_how_to_fix_it(sales, text, hint):
    assert (
        hint
        in query(
            text, sales=sales, places=frame(shop=["Oslo"], city=["Oslo"], rent=["$1,200"])
        ).error
    )


@pytest.mark.parametrize(
    ("amount", "doubted"),
    [("$1,200.50", False), ("12,50", True), ("1.200,50 €", True), ("($40)", True), ("1.2k", True)],
)
def test_stripping_symbols_warns_where_it_changes_the_number(amount, doubted):
    text = "SELECT sum(regexp_replace(x, '[^0-9.-]', '', 'g')::DOUBLE) FROM t"
    result = query(text, t=frame(x=["3", amount]))
    assert (result.status, bool(result.warnings)) == ("ok", doubted)


def test_an_update_is_answered_with_the_select_that_does_the_same(sales):
    error = query("UPDATE sales SET units = units * 10 WHERE shop = 'Oslo'", sales=sales).error
    assert query(error.partition(": ")[2], sales=sales).value.units.tolist() == [10, 2, 30, 4]


@pytest.mark.parametrize(
    ("text", "doubted"),
    [
        ("SELECT max(x) FROM t", True),
        ("FROM t ORDER BY x", True),
        ("FROM t WHERE x > '50'", True),
        ("SELECT sum(TRY_CAST(x AS DOUBLE)) FROM t", True),
        ("SELECT replace(x, ',', '')::INT AS x FROM t ORDER BY x", False),
        ("SELECT max(year), sum(TRY_CAST(year AS INT)) FROM t", False),
    ],
)
def test_treating_numbers_in_text_as_text_warns(text, doubted):
    result = query(text, t=frame(x=["9", "1,200"], year=["2020", "2021"]))
    assert (result.status, bool(result.warnings)) == ("ok", doubted)


def test_an_ordered_category_compares_in_its_order():
    t = frame(s=pd.Categorical(["low", "mid", "high"], ["low", "mid", "high"], ordered=True))
    assert rows("FROM t WHERE s >= 'mid'", t=t) == [("mid",), ("high",)]
    assert len(rows("FROM t WHERE s BETWEEN 'low' AND 'high'", t=t)) == 3


def test_an_alias_does_not_confuse_columns_that_differ_in_case():
    t = frame(pay=[1], Pay=[10])
    assert query('SELECT sum("Pay") AS "Pay" FROM t', t=t).value.to_dict("list") == {"Pay": [10]}
    assert rows("SELECT * REPLACE (Pay * 2 AS Pay) FROM t", t=t) == [(1, 20)]


def test_a_column_restated_beside_a_star_replaces_the_old_one():
    result = query("SELECT *, coalesce(x, 0) AS x FROM t", t=frame(x=[None, 2.0], k=[1, 2]))
    assert result.value.to_dict("list") == {"k": [1, 2], "x": [0, 2]}


def test_totals_by_group_come_with_their_groups(sales):
    result = query("SELECT sum(units) AS n FROM sales s GROUP BY s.shop", sales=sales)
    assert result.value.to_dict("list") == {"shop": ["Oslo", "Rome"], "n": [4, 6]}
    assert result.notes == ["Added shop, which names the groups."]
    assert rows("SELECT sum(units) FROM sales GROUP BY shop ORDER BY 1", sales=sales) == [
        (4,),
        (6,),
    ]


def test_a_symbol_is_part_of_a_name():
    assert query('SELECT "growth $" FROM t', t=pd.DataFrame({"growth %": [1]})).status == "error"


def test_months_and_missing_decimals_lose_nothing():
    span = rows("SELECT age(TIMESTAMP '2024-01-01', TIMESTAMP '2020-01-01')")[0][0]
    assert pd.Timestamp("2020-01-01") + span == pd.Timestamp("2024-01-01")
    t = frame(x=[Decimal("1.1"), Decimal("NaN")])
    assert rows("SELECT sum(x) FROM t", t=t) == [(Decimal("1.1"),)]


def test_parameters_are_bound_and_stay_data(sales):
    params = {"shops": ["Oslo", "' OR 1=1 --"], "least": np.int64(2), "unused": 1}
    script = [sql("SELECT units FROM sales WHERE shop IN $shops AND units >= $least"), "Done."]
    assert play(script, {"sales": sales}, params=params).value.units.tolist() == [3]


text = st.text(
    st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1, max_size=8
)


@given(text, text)
def test_any_name_and_value_survive_quoting(name, value):
    t = pd.DataFrame({name: [value]})
    found = rows(
        f"SELECT {identifier(name)} FROM t WHERE {identifier(name)} = {literal(value)}", t=t
    )
    assert found == [(value,)]


def test_the_engine_gets_the_users_own_memory(sales):
    scanned = assemble(columns_of(sales.set_index("shop", drop=False)))
    assert scanned["units"].tolist() == [1, 2, 3, 4]
    assert np.shares_memory(
        assemble(columns_of(sales))["units"].to_numpy(), sales["units"].to_numpy()
    )


@pytest.mark.parametrize("ending", ["", "ORDER BY 1"])
def test_an_exploding_join_is_refused(monkeypatch, ending):
    monkeypatch.setattr(engine, "available_memory", lambda: 300_000_000)
    result = query(f"FROM t a, t b {ending}", t=frame(x=range(100_000)))
    assert "Check the join condition" in result.error
    assert not list(Path().iterdir())


def test_a_query_has_a_time_limit():
    hasty = dataclasses.replace(catalog()[0], timeout=0.2)
    assert Agent(tools=[hasty]).call("sql", {"query": ENDLESS}).status == "timeout"


@pytest.mark.parametrize(
    "query",
    [
        "PIVOT t ON kind USING count(*) GROUP BY n",
        "SELECT n FROM t UNION SELECT n FROM t",
        "SELECT n FROM t EXCEPT SELECT -1",
        "SELECT n FROM t INTERSECT SELECT n FROM t",
    ],
)
def test_rows_that_come_from_a_hash_table_are_sorted(query):
    t = pd.DataFrame({"n": range(50, 0, -1), "kind": ["a", "b"] * 25})
    value = Agent().call("sql", {"query": query}, {"t": t}).value
    assert list(value["n"]) == list(range(1, 51))


def test_a_column_that_was_added_to_a_copy_is_not_to_be_joined(sales):
    error = query("SELECT tax FROM sales", sales=sales, taxed=sales.assign(tax=1)).error
    assert error == "Only taxed has tax. Query again, FROM that table."
