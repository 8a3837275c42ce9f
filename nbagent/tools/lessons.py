"""Worked turns that a model sees before the user's. Each shows something small models get wrong."""

from collections.abc import Collection

from nbagent.core.calls import ToolCall
from nbagent.core.model import DECLINE, Step, Turn

_TABLES = {
    "drivers": """\
CREATE TABLE drivers ( -- 90 rows
  driver_id BIGINT,
  vehicle VARCHAR, -- 'car', 'van'
  bonus VARCHAR, -- numbers stored as text, like '€1,200'
);""",
    "trips": """\
CREATE TABLE trips ( -- 800 rows
  driver_id BIGINT,
  city VARCHAR,
  started TIMESTAMP,
  "Fare Paid" DOUBLE,
  tip DOUBLE,
);""",
}


def _query(text: str, *output: str) -> Step:
    return Step("", (ToolCall("sql", {"query": text}),), output)


def _sql_lesson(prompt: str, text: str) -> Turn:
    return Turn(prompt, _TABLES, [_query(text)])


_BY_CITY = 'SELECT city, sum("Fare Paid") AS fares FROM trips {}GROUP BY city'
_LESSONS = (
    _sql_lesson(
        "how many trips have no tip recorded?", "SELECT count(*) AS trips FROM trips WHERE tip IS NULL"
    ),
    _sql_lesson(
        "median and spread of Sunday fares",
        'SELECT median("Fare Paid") AS median, stddev("Fare Paid") AS spread '
        "FROM trips WHERE dayname(started) = 'Sunday'",
    ),
    Turn("average waiting time by city", _TABLES, [Step(f"{DECLINE} no column holds waiting time.")]),
    _sql_lesson(
        "monthly tips of vans",
        "SELECT date_trunc('month', started) AS month, sum(tip) AS tips FROM trips "
        "JOIN drivers USING (driver_id) WHERE vehicle = 'van' GROUP BY month ORDER BY month",
    ),
    _sql_lesson(
        "set negative tips to zero", "SELECT * REPLACE (greatest(tip, 0) AS tip) FROM trips"
    ),
    _sql_lesson(
        "the latest trip of each driver",
        "SELECT DISTINCT ON (driver_id) * FROM trips ORDER BY driver_id, started DESC",
    ),
    _sql_lesson(
        "average bonus",
        "SELECT avg(regexp_replace(bonus, '[^0-9.-]', '', 'g')::DOUBLE) AS bonus FROM drivers",
    ),
    Turn(
        "fares by city",
        _TABLES,
        [
            _query(_BY_CITY.format(""), "result_0 has 2 rows:\ncity,fares\nGent,910.5\nLyon,72.0"),
            Step("Here are the fares by city."),
        ],
    ),
    Turn(
        "same with a tip only, saved to tipped.csv",
        _TABLES,
        [
            _query(
                _BY_CITY.format("WHERE tip > 0 "),
                "result_00 has 1 row:\ncity,fares\nGent,64.0",
            ),
            Step(
                "",
                (ToolCall("write_table", {"frame": "result_00", "path": "tipped.csv"}),),
                ("Wrote 1 row to tipped.csv.",),
            ),
            Step("Saved to tipped.csv."),
        ],
    ),
)


def lessons_for(tools: Collection[str]) -> tuple[Turn, ...]:
    """The lessons that use only these tools."""
    if "sql" not in tools:
        return ()
    return tuple(
        lesson
        for lesson in _LESSONS
        if all(call.name in tools for step in lesson.steps for call in step.calls)
    )
