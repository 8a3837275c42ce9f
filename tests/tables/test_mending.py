"""A model's faulty queries: those that are mended, those sent back, and those left alone."""
# ruff: noqa: E501

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import LocalLike, RecordingModel, play, query, rows_of, sql

from nbagent import Agent, events
from nbagent.tables.mending.draft import Draft
from nbagent.tables.mending.findings import findings
from nbagent.tables.mending.fit import fit
from nbagent.tables.mending.mend import _REPAIRS, first_finding, fit_of, mended
from nbagent.tables.query import names_in, read_query

FRAMES = {
    "ports": pd.DataFrame({"id": [1, 2, 3], "town": ["Hull", "Cork", "Leith"]}),
    "boats": pd.DataFrame(
        {
            "boat_id": [10, 11, 12, 13],
            "port": [1, 1, 2, 2],
            "name": ["Ada", "Bee", "Cod", "Dab"],
            "rig": ["Sloop", "Ketch", "Sloop", "Yawl"],
            "metres": [9, 12, 7, 8],
            "built": [1990, 2001, 2001, 2010],
            "price": ["$900", "$12,000", "n/a", "$80"],
        }
    ),
    "hauls": pd.DataFrame(
        {
            "haul_id": [100, 101, 102, 103, 104],
            "boat_id": [10, 10, 11, 12, None],
            "fish": ["Ling", "Hake", "Ling", "Hake", "Ling"],
            "kg": [1, 2, 4, 8, 16],
            "landed": pd.to_datetime(["2024-01-01", "2024-03-01", *["2024-08-01"] * 3]),
        }
    ),
    "nets": pd.DataFrame(
        {"state": ["Torn", " torn", "Whole"], "cost": ["EUR 1,200.50", "EUR 10", "EUR 20"]}
    ),
}
HAULED = "FROM boats JOIN hauls USING (boat_id)"
ALL = f"{HAULED} JOIN ports ON port = ports.id"

MENDED = [
    ("kg by town", "SELECT town, sum(kg) FROM hauls GROUP BY town", [("Cork", 8), ("Hull", 7)]),
    ("kg of sloops", "SELECT sum(hauls.kg) FROM hauls WHERE hauls.rig = 'sloop'", [(11,)]),
    ("in Cork", "SELECT name FROM boats JOIN ports ON boat_id = id WHERE town = 'Cork'", [("Cod",), ("Dab",)]),
    ("in Cork", "SELECT count(*) FROM boats JOIN ports USING (port) WHERE town = 'Cork'", [(2,)]),
    ("in Hull", "SELECT count(*) FROM boat WHERE name = 'Hull'", [(2,)]),
    ("boats by town", f"SELECT town, count(*) {ALL} GROUP BY town", [("Cork", 2), ("Hull", 2)]),
    ("big hauls", "SELECT boat_id FROM boats b JOIN hauls h ON b.boat_id = h.boat_id WHERE kg = 8", [(12,)]),
    ("hauls", f"SELECT name, count(*) {HAULED} GROUP BY boats.boat_id HAVING count(*) > 1", [("Ada", 2)]),
    ("commonest rig", "SELECT rig FROM boats ORDER BY count(*) DESC LIMIT 1", [("Sloop",)]),
    ("built in 2001", "SELECT count(*) FROM boats WHERE YEAR(built) = 2001", [(2,)]),
    ("dearest", "SELECT name FROM boats ORDER BY price DESC LIMIT 1", [("Bee",)]),
    ("all prices", "SELECT sum(coalesce(price, 0)) FROM boats", [(12980,)]),
    ("all prices", "SELECT sum(price) FROM boats", [(12980,)]),
    ("longest", "SELECT name FROM boats WHERE metres = max(metres)", [("Bee",)]),
    ("idle", "SELECT name FROM boats WHERE boat_id NOT IN (SELECT boat_id FROM hauls)", [("Dab",)]),
    ("caught both ling and hake", f"SELECT name {HAULED} WHERE fish IN ('Ling', 'Hake')", [("Ada",)]),
    ("never caught ling", f"SELECT name {HAULED} WHERE fish != 'Ling'", [("Cod",), ("Dab",)]),
    ("variance of kg", "SELECT stddev(kg) FROM hauls WHERE kg < 3", [(0.5,)]),
    ("second longest", "SELECT name FROM boats ORDER BY metres DESC LIMIT 2", [("Ada",)]),
    ("days between", "SELECT max(landed) - min(landed) FROM hauls", [(213,)]),
    ("population variance of prices", "SELECT round(var_pop(price)) FROM boats WHERE port = 1", [(30802500,)]),
    ("longest", "SELECT boat_name FROM boats WHERE boat_metres > 9", [("Bee",)]),
    ("empty ports", "SELECT town FROM ports WHERE NOT EXISTS (FROM boats WHERE boats.id = ports.id)", [("Leith",)]),
    ("boats by port and town", "SELECT town, count(*) FROM boats JOIN ports ON port = town GROUP BY town", [("Cork", 2), ("Hull", 2)]),
    ("in Cork", "SELECT name FROM ports JOIN boats ON town = 'Cork'", [("Cod",), ("Dab",)]),
    ("never caught ling", "SELECT name FROM boats WHERE fish != 'Ling'", [("Cod",), ("Dab",)]),
    ("hauls of the longest", f"SELECT kg {HAULED} WHERE metres = (SELECT max(metres) FROM hauls)", [(4,)]),
    ("id and name of the busiest", f"SELECT name {HAULED} GROUP BY name ORDER BY count(*) DESC LIMIT 1", [("Ada", 10)]),
    ("longest boat at each port", "SELECT port, max(metres) FROM boats GROUP BY port", [(1, 12, 11), (2, 8, 13)]),
    ("name the boat that is longest at each port", "SELECT port, max(metres) FROM boats GROUP BY port", [(1, 12, "Bee"), (2, 8, "Dab")]),
    ("metres of sloops", "SELECT sum(metres) FROM hauls WHERE rig = 'Sloop'", [(16,)]),
    ("all metres", f"SELECT sum(metres) {HAULED}", [(36,)]),
    ("in Cork", "SELECT name FROM boats WHERE port IN (SELECT town FROM ports WHERE town = 'Cork')", [("Cod",), ("Dab",)]),
    ("boats by town", "SELECT town, count(boats.fish) FROM ports JOIN boats ON id = port GROUP BY town", [("Cork", 2), ("Hull", 2)]),
    ("boats with no hauls", f"SELECT name {HAULED} WHERE count(haul_id) = 0 GROUP BY name", [("Dab",)]),
    ("per fish, which day has the most kg", "SELECT fish, day(landed) + 0 AS d, sum(kg) AS kg FROM hauls GROUP BY fish, landed ORDER BY 3 DESC LIMIT 1", [("Hake", 1, 8), ("Ling", 1, 20)]),
    ("the towns", "SELECT town FROM ports LIMIT 2", [("Cork",), ("Hull",), ("Leith",)]),
    ("kg of the first month", "SELECT monthname(landed) AS m, sum(kg) FROM hauls GROUP BY m ORDER BY m LIMIT 1", [("January", 1)]),
    ("rigs shared by boats before 1995 and after 2000", "SELECT rig FROM boats WHERE built < 1995 AND built > 2000", [("Sloop",)]),
    ("75th percentile of kg", "SELECT median(kg) FROM hauls", [(8,)]),
    ("boats, leaving out sloops", "SELECT name FROM boats WHERE rig = 'Sloop'", [("Bee",), ("Dab",)]),
    ("torn nets", "SELECT count(*) FROM nets WHERE state = 'Torn'", [(2,)]),
    ("states, whatever their case or spaces", "SELECT count(DISTINCT lower(state)) FROM nets", [(2,)]),
    ("which boat is the longest", "SELECT name, max(metres) FROM boats", [("Bee", 12)]),
    ("town of Bee", "SELECT town FROM hauls WHERE name = 'Bee'", [("Hull",)]),
    ("how many boats made hauls", "SELECT count(DISTINCT h.rig) FROM hauls h", [(2,)]),
    ("hauls of 8 kg or more", "SELECT count(*) FROM hauls WHERE kg > 8", [(2,)]),
    ("hauls of no more than 2 kg", "SELECT count(*) FROM hauls WHERE kg < 2", [(2,)]),
    ("hauls over 8 kg", "SELECT count(*) FROM hauls WHERE kg >= 8", [(1,)]),
    ("in Cork", "SELECT count(*) FROM boats JOIN ports p ON port = ports(id) WHERE town = 'Cork'", [(2,)]),
    ("lower quartile of kg", "SELECT median(kg) FROM hauls", [(2,)]),
    ("nets over 15 euros", "SELECT count(*) FROM nets WHERE cost > 'EUR 15.00'", [(2,)]),
    ("tidy states", "SELECT lower(trim(state)) AS state, count(*) FROM nets GROUP BY state", [("torn", 2), ("whole", 1)]),
    ("kg by landing year", "SELECT landed, sum(kg) FROM hauls GROUP BY landed ORDER BY landed", [(pd.Timestamp(2024, 1, 1), 31)]),
    ("yearly kg", "SELECT landed AS y, sum(kg) FROM hauls GROUP BY 1", [(pd.Timestamp(2024, 1, 1), 31)]),
    ("share of sloops", "SELECT 100 * count(*) / count(*) FROM boats WHERE rig = 'Sloop'", [(50,)]),
    ("share in ketches", "SELECT round(sum(metres) / sum(sum(metres)) OVER () * 36) FROM boats WHERE rig = 'Ketch'", [(12,)]),
    ("variance of kg", "SELECT var_pop(kg) FROM hauls WHERE kg < 3", [(0.5,)]),
    ("Ada's built times metres", "SELECT built / metres FROM boats WHERE name = 'Ada'", [(17910,)]),
    ("length of the fleet", "SELECT sum(metres) FROM boats JOIN nets ON boats.port = boats.port", [(36,)]),
    ("the fish with the highest summed kg", "SELECT fish, max(kg) FROM hauls GROUP BY 1 ORDER BY max(kg) DESC LIMIT 1", [("Ling", 21)]),
    ("keep the ones with over 2", "SELECT fish FROM hauls GROUP BY fish HAVING count(*) > 2", [("Ling", 3)]),
    ("big hauls", "SELECT count(kg > 4) FROM hauls", [(2,)]),
    ("kg of the third quarter", "SELECT sum(kg) FROM hauls WHERE quarter(caught_on) = 3", [(28,)]),
    ("kg from 15 February", "SELECT sum(kg) FROM hauls WHERE date_trunc('year', landed) >= '2024-02-15'", [(30,)]),
    ("cost of nets", "SELECT sum(cost) FROM nets", [(1230.5,)]),
]  # fmt: skip

SOUND = [
    ("towns with a landing", "SELECT DISTINCT town " + ALL),
    ("landings by town", f"SELECT town, count(*) {ALL} GROUP BY town"),
    ("hauls that are not ling", f"SELECT name {HAULED} WHERE fish != 'Ling'"),
    ("hauls of both ling and hake", "SELECT kg FROM hauls WHERE fish IN ('Ling', 'Hake')"),
    ("longest at each port", "SELECT port, max(metres) FROM boats GROUP BY port"),
    ("longest and second longest", "SELECT name FROM boats ORDER BY metres DESC LIMIT 2"),
    ("kg in 2024", "SELECT sum(kg) AS total FROM hauls WHERE year(landed) = 2024 ORDER BY total"),
    ("kg in March", "SELECT sum(kg) FROM hauls WHERE landed >= '2024-03-01' AND landed < '2024-04-01'"),
    ("10% of the kg", "SELECT sum(kg) * 0.1 FROM hauls"),
    ("names of the boats", "SELECT upper(name) AS boat FROM boats"),
    ("pairs", "SELECT a.name FROM boats a JOIN boats b ON a.built = b.built AND a.name < b.name"),
    ("drop hauls of 8 kg or more", "SELECT * FROM hauls WHERE kg < 8"),
    ("hauls of more than or equal to 8 kg", "SELECT * FROM hauls WHERE kg >= 8"),
    ("hauls under 2 or over 8 kg", "SELECT * FROM hauls WHERE kg < 2 OR kg > 8"),
    ("over 8 kg, by boats of 8 metres or more", f"SELECT kg {HAULED} WHERE kg > 8 AND metres >= 8"),
    ("kg by rig, skipping hauls with no boat", f"SELECT rig, sum(kg) {HAULED} GROUP BY rig"),
    ("kg for each day, sorted by month", "SELECT landed, sum(kg) FROM hauls GROUP BY landed"),
    ("mean kg of ling", "SELECT sum(kg) / count(*) FROM hauls WHERE fish = 'Ling'"),
    ("share of big ling", "SELECT count(*) FILTER (kg > 3) / count(*) FROM hauls WHERE fish = 'Ling'"),
    ("repeated boats", "SELECT boat_id, count(*) FROM boats GROUP BY boat_id HAVING count(*) > 1"),
    ("how many times built goes into metres", "SELECT metres / built FROM boats"),
    ("built minus metres, and built plus metres", "SELECT built + metres FROM boats"),
    ("the fish with the highest haul total", "SELECT fish, max(kg) FROM hauls GROUP BY 1 ORDER BY 2 DESC LIMIT 1"),
    ("kg: swap the mean for the median", "SELECT median(kg) FROM hauls"),
    ("mean length of boats built after 2000", "SELECT avg(metres) FROM boats WHERE built > 2000"),
    ("a few towns", "SELECT town FROM ports LIMIT 2"),
    ("months from a to z", "SELECT monthname(landed) AS m FROM hauls ORDER BY m"),
    ("nets that are exactly Torn", "SELECT count(*) FROM nets WHERE state = 'Torn'"),
    ("kg per fish and boat, largest first", "SELECT fish, boat_id, sum(kg) FROM hauls GROUP BY fish, boat_id ORDER BY 3 DESC"),
    ("how many orders per town", "SELECT town, count(*) FROM ports JOIN boats ON id = port GROUP BY town"),
    ("drop all boats except sloops", "SELECT name FROM boats WHERE rig = 'Sloop'"),
    ("kg lost by excluding hake", "SELECT sum(kg) FROM hauls WHERE fish = 'Hake'"),
    ("boats that caught any fish except ling", f"SELECT name {HAULED} WHERE fish != 'Ling'"),
    *(
        (prompt, "SELECT fish, boat_id, sum(kg) FROM hauls GROUP BY fish, boat_id ORDER BY 3 DESC")
        for prompt in (
            "kg for each fish and boat, with the highest kg on top of the list",
            "rank the boats for each fish, best boat to worst",
            "the 2 best boats for each fish",
            "for each fish, the boats with the highest and lowest kg",
            "top boats per fish",
        )
    ),
    ("50th and 90th percentile of kg", "SELECT median(kg), quantile_cont(kg, 0.9) FROM hauls"),
    ("hauls without the boat column", "SELECT haul_id, fish, kg, landed FROM hauls"),
    ("states as stored, and ignoring case and spaces", "SELECT count(DISTINCT state), count(DISTINCT lower(trim(state))) FROM nets"),
    ("top", "WITH boats AS (SELECT 1 AS n) SELECT n FROM boats"),
    ("above its rig's", "SELECT name FROM boats b WHERE metres >= (SELECT max(metres) FROM boats WHERE rig = b.rig)"),
]  # fmt: skip

SENT_BACK = [
    ("count the slops", "SELECT count(*) FROM boats WHERE rig = 'Slop'", "'Sloop'"),
    ("sloops over 8 metres", "SELECT * FROM boats WHERE metres > 8", "rig ('Sloop')"),
    ("kg in March 2024", "SELECT sum(kg) FROM hauls WHERE landed >= '2024-03-01'", "MONTH(landed) = 3"),
    ("kg in q3", "SELECT sum(kg) FROM hauls WHERE month(landed) >= 9", "QUARTER(landed) = 3"),
    ("total kg for each fish", "SELECT sum(kg) FROM hauls", "Group by fish"),
    ("per fish, the boat with the most kg", "SELECT fish, boat_id, sum(kg) FROM hauls GROUP BY 1, 2", "DISTINCT ON (fish)"),
    ("keep the last of each boat since 2023", "SELECT boat_id, max(landed) FROM hauls GROUP BY boat_id", "DISTINCT ON"),
    ("kg by quarter", "SELECT fish, sum(kg) FROM hauls GROUP BY fish", "DATE_TRUNC('quarter', landed)"),
    ("of big hauls, the share of ling", "SELECT sum(kg) / sum(kg) FROM hauls WHERE kg > 1 AND fish = 'Ling'", "100 *"),
    ("the 90th percentile of kg", "SELECT kg FROM hauls ORDER BY kg LIMIT 1 OFFSET 4", "QUANTILE_CONT"),
    ("mean metres of a boat", "SELECT avg(built) FROM boats", "Use metres"),
    ("mean kg per fish", "SELECT avg(kg) FROM hauls WHERE fish IN (SELECT fish FROM hauls)", "Group by fish"),
    ("how many hauls?", "SELECT * FROM hauls", "COUNT"),
    ("what % of kg is each fish", "SELECT fish, sum(kg) FROM hauls GROUP BY fish", "100 *"),
    ("rigs, ignoring case", "SELECT count(DISTINCT rig) FROM boats", "LOWER"),
    ("names of the boats over 8 metres", "SELECT boat_id FROM boats WHERE metres > 8", "boats.name"),
    ("commonest rig", "SELECT max(count(*)) FROM boats GROUP BY rig", "LIMIT 1"),
    ("boats without any hauls", "SELECT name FROM boats", "NOT IN"),
    ("kg, excluding hake", "SELECT sum(kg) FROM hauls", "fish NOT IN ('Hake')"),
    ("idle boats", "SELECT name FROM boats WHERE boat_id NOT IN (SELECT id FROM ports)", "hauls.boat_id"),
    ("90th percentile of kg", "SELECT max(kg) FROM hauls", "QUANTILE_CONT"),
    ("go", "SELECT count(*) FILTER WHERE kg > 1 FROM hauls", "no FILTER"),
]  # fmt: skip


class Unsure(LocalLike):
    sureness = 0.001


@pytest.mark.parametrize(("prompt", "written", "rows"), MENDED)
def test_a_query_is_mended_in_the_open_and_the_call_has_what_ran(prompt, written, rows):
    seen = []
    run = play([sql(written), "Done."], FRAMES, prompt, on_event=seen.append)
    assert sorted(rows_of(run.value)) == rows
    assert sum("Mended" in e.text for e in seen if isinstance(e, events.Notice)) == 1
    assert sorted(rows_of(query(run.calls[0].args["query"], **FRAMES).value)) == rows


@pytest.mark.parametrize(("prompt", "written"), SOUND)
def test_a_sound_query_is_left_alone(prompt, written):
    assert query(written, **FRAMES).status == "ok"
    assert mended(written, FRAMES, prompt) == (written, [])
    assert first_finding(written, FRAMES, prompt) is None


@pytest.mark.parametrize(
    "written",
    [
        "SELECT town FROM ports WHERE id IN (SELECT boat_id FROM boats WHERE name = 'Cod')",
        "SELECT town FROM ports JOIN boats ON id = port WHERE port IN (SELECT boat_id FROM boats WHERE name = 'Cod') LIMIT 1",
    ],
)
def test_a_subquery_of_the_wrong_key_is_mended_though_both_count_from_one(written):
    frames = {"ports": FRAMES["ports"], "boats": FRAMES["boats"].assign(boat_id=[1, 2, 3, 4])}
    assert rows_of(play([sql(written), "Done."], frames, "home of Cod").value) == [("Cork",)]


@pytest.mark.parametrize(
    ("prompt", "lacking"),
    [
        ("which skipper owns the most?", "skipper"),
        ("most common sloop speed", "speed"),
        ("which rig is commonest?", None),
        ("which sloops are commonest?", None),
        ("which one is commonest?", None),
    ],
)
def test_a_subject_that_no_table_has_is_a_warning(prompt, lacking):
    written = "SELECT rig FROM boats WHERE rig = 'Sloop' GROUP BY 1 ORDER BY count(*) DESC LIMIT 1"
    found = first_finding(written, FRAMES, prompt)
    said = lacking and f"No column is called {lacking}, so rig was taken for it."
    assert (found and found.text) == said


def test_a_column_may_be_named_by_a_part_of_its_name():
    frames = {"hauls": FRAMES["hauls"].rename(columns={"fish": "MainFish", "kg": "crate_count"})}
    counted = first_finding("SELECT count(*) FROM hauls", frames, "total crates")
    assert counted.advice == "Use SUM(crate_count)."
    every = "SELECT MainFish, boat_id, sum(crate_count) FROM hauls GROUP BY MainFish, boat_id ORDER BY 3 DESC"
    assert "DISTINCT ON (MainFish)" in mended(every, frames, "each fish's top boat")[0]


def test_counting_each_row_once_is_a_warning():
    written = "SELECT boat_id, count(*) FROM boats GROUP BY boat_id"
    run = play([sql(written), "Done."], FRAMES, "number of refits per boat")
    assert run.warnings == ["Each boat_id is in one row of boats, so no count is over 1."]


def test_a_count_fits_only_a_prompt_that_may_ask_for_one():
    written = "SELECT count(*) FROM hauls WHERE kg > 3"
    assert fit_of(written, FRAMES, "hauls over 3 kg") < 1
    assert fit_of(written, FRAMES, "how many hauls over 3 kg") == 1


def test_a_stand_in_or_a_factor_that_nobody_named_fits_badly():
    assert fit_of("SELECT avg(metres) AS crew_size FROM boats", FRAMES, "crew size of boats") < 0.1
    assert fit_of("SELECT avg(metres * built) FROM boats", FRAMES, "mean metres of boats") < 0.2


def test_an_idle_join_fits_badly_wherever_it_stands():
    def fit_with(tables):
        return fit_of(f"SELECT town, metres FROM {tables}", FRAMES, "town and metres of each")

    ports, hauls = "JOIN ports ON port = id", "JOIN hauls ON hauls.boat_id = boats.boat_id"
    assert fit_with(f"boats {hauls} {ports}") == fit_with(f"boats {ports} {hauls}") < 1
    assert fit_with(f"boats {ports}") == 1


def test_no_join_is_added_where_two_would_do():
    frames = FRAMES | {"boats": FRAMES["boats"].assign(home_port=[2, 2, 1, 3])}
    written = "SELECT town, sum(metres) FROM boats GROUP BY town"
    assert mended(written, frames, "metres by town") == (written, [])


def test_a_subquery_gets_no_join_that_would_hide_the_outer_table():
    written = "SELECT town FROM ports WHERE EXISTS (FROM boats WHERE boats.town > ports.town)"
    assert mended(written, FRAMES, "go") == (written, [])


def test_a_limit_may_come_from_an_earlier_prompt():
    written = "SELECT town FROM ports LIMIT 2"
    assert mended(written, FRAMES, "in capitals", earlier="two towns") == (written, [])


def test_a_follow_up_keeps_its_join():
    written = f"SELECT rig, count(*) {HAULED} GROUP BY rig"
    assert mended(written, FRAMES, "and by rig?", earlier="hauls by port") == (written, [])
    written = "SELECT name FROM boats JOIN result_1 USING (boat_id)"
    frames = FRAMES | {"result_1": FRAMES["hauls"][["boat_id"]]}
    assert mended(written, frames, "what are their names?") == (written, [])


def test_months_by_name_leave_the_next_key_its_say():
    hauls = pd.DataFrame({"kg": [1, 2], "landed": pd.to_datetime(["2024-01-01", "2024-01-09"])})
    written = "SELECT kg FROM hauls ORDER BY strftime(landed, '%b %Y'), kg DESC"
    meant, _ = mended(written, {"hauls": hauls}, "hauls by month")
    assert rows_of(query(meant, hauls=hauls).value) == [(2,), (1,)]


def test_a_persons_own_query_is_never_mended():
    assert rows_of(query("SELECT count(*) FROM boats WHERE rig = 'sloop'", **FRAMES).value) == [
        (0,)
    ]


@pytest.mark.parametrize(("prompt", "written", "advice"), SENT_BACK)
def test_a_doubtful_query_does_not_run_and_is_asked_for_again_with_advice(prompt, written, advice):
    model = LocalLike([sql(written), sql("SELECT 1"), "Done."])
    run = Agent(model).run(prompt, FRAMES)
    assert [call.args["query"] for call in run.calls] == ["SELECT 1"]
    assert advice in model.requests[1].turns[-1].guide
    assert written not in model.seen[1]


def test_it_is_sent_back_once_and_then_it_is_a_warning():
    written = sql("SELECT * FROM boats WHERE metres > 8")
    run = Agent(LocalLike([written, written, "Done."])).run("sloops over 8 metres", FRAMES)
    assert run.warnings == ["The prompt says “Sloop”, and the query does not look at rig."]


@pytest.mark.parametrize(
    ("prompt", "written", "warning"),
    [
        ("junks", "FROM boats WHERE rig = 'Junk'", "No row of boats has 'Junk' in rig."),
        ("mean hull speed", "SELECT avg(metres) AS hull_speed FROM boats", "metres was taken"),
    ],
)
def test_what_the_data_lacks_is_a_warning_with_no_second_try(prompt, written, warning):
    frames = {"boats": FRAMES["boats"]}
    run = Agent(LocalLike([sql(written), "Done."])).run(prompt, frames)
    assert len(run.warnings) == 1
    assert warning in run.warnings[0]


def test_a_query_that_the_model_was_unsure_of_is_a_warning():
    run = Agent(Unsure([sql("SELECT sum(kg) FROM hauls"), "Done."])).run("total kg", FRAMES)
    assert run.warnings == ["The model was unsure of its query. Check that it asks what you meant."]


@pytest.mark.parametrize(
    ("prompt", "said", "is_computed"),
    [
        ("how many boats are there?", "There are 4 boats.", True),
        ("how many columns has ports?", "It has 2.", False),
        ("how many crew in 2024?", "Cannot answer: no column holds the crew in 2024.", False),
    ],
)
def test_a_count_that_is_read_off_the_description_is_computed(prompt, said, is_computed):
    run = Agent(LocalLike([said, sql("SELECT count(*) FROM boats"), "Done."])).run(prompt, FRAMES)
    assert (run.value is not None) == is_computed


def test_a_run_in_doubt_is_not_recorded(recording):
    recording.variables.update(FRAMES)
    written = sql("SELECT * FROM boats WHERE metres > 8")
    recording.run("%agent sloops over 8 metres", written, written, "Done.")
    assert "not recorded: its query is in doubt" in recording.said


@pytest.mark.parametrize(
    ("prompt", "is_single", "answer"),
    [
        ("total kg", True, "The result is 31."),
        ("total kg, and how many boats are there?", False, "The result is 31."),
        ("explain the total kg", True, ""),
    ],
)
def test_the_table_is_the_answer_unless_more_is_asked(prompt, is_single, answer):
    model = RecordingModel([sql("SELECT sum(kg) FROM hauls"), "Done."])
    Agent(model).run(prompt, FRAMES)
    assert (model.requests[1].is_single, model.requests[1].answer) == (is_single, answer)


@given(
    st.lists(st.sampled_from(["name", "kg", "town", "boat_id", "count(*)", "max(price)", "*", "x.y"]), min_size=1, max_size=3),
    st.sampled_from([HAULED, ALL, "FROM boats", "FROM hauls h", "FROM ports, boats", "FROM (FROM boats)", "FROM boats LEFT JOIN ports ON name = town"]),
    st.sampled_from(["", "WHERE fish != 'ling'", "WHERE town IN ('Hull', 'x')", "WHERE year(kg) = 1", "WHERE port NOT IN (SELECT id FROM hauls)"]),
    st.sampled_from(["", "GROUP BY 1", "GROUP BY ALL", "GROUP BY boat_id", "ORDER BY price LIMIT 2"]),
    st.sampled_from(["go", "both, never", "second longest boat in each town", "how many in March"]),
)  # fmt: skip
def test_no_query_that_runs_is_broken_by_mending(parts, source, test, ending, prompt):
    written = f"SELECT {', '.join(parts)} {source} {test} {ending}"
    # Directly, since `mended` would hide a repair that crashes.
    draft = Draft(read_query(written, names_in(FRAMES))[1], FRAMES, prompt)
    for repair in _REPAIRS:
        repair(draft)
    list(findings(draft))
    assert 0 < fit(draft, can_run=False) < 1
    assert 0 < fit(draft, can_run=True) <= 1
    meant = draft.tree.sql("duckdb")
    assert query(meant, **FRAMES).status == "ok" or query(written, **FRAMES).status != "ok"
