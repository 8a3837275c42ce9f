"""Going on from the tokens that a model passed over, and choosing among its queries."""

import numpy as np
import pandas as pd
import pytest
from support import sql

from nbagent import Agent, events
from nbagent.core.model import Fork, Reply
from nbagent.core.results import Usage
from nbagent.models.forking import OPENER, Odds

FRAMES = {
    "boats": pd.DataFrame({"boat_id": [1, 2], "metres": [9, 12], "built": [1990, 2001]}),
    "hauls": pd.DataFrame({"haul_id": [7, 8, 9], "boat_id": [1, 1, 2], "kg": [1, 2, 4]}),
}
RIGHT = "SELECT sum(metres) FROM boats WHERE built > 2000"
PROMPT = "metres of boats that were built later than 2000"


class Wavering:
    """It writes the first query, and could have written the others."""

    def __init__(self, *queries):
        self.queries, self.forks = dict(queries), []

    def _reply(self, request, emit, cancel):
        if request.turns[-1].steps:
            return Reply("Done.")
        first, *others = self.queries
        self.forks += filter(None, [request.fork])
        query = request.fork.opening if request.fork else first
        forks = () if request.fork else tuple(Fork(q, 3 * self.queries[q]) for q in others)
        usage = Usage(generated_tokens=30)
        return Reply("", (sql(query),), usage, sureness=self.queries[query], forks=forks)


def ran(model):
    seen = []
    run = Agent(model, on_event=seen.append).run(PROMPT, FRAMES)
    notices = [event.text for event in seen if isinstance(event, events.Notice)]
    return [call.args["query"] for call in run.calls], notices, run.warnings


@pytest.mark.parametrize(
    ("first", "sureness"),
    [
        ("SELECT max(metres) FROM boats WHERE built > 2000", 0.001),
        ("SELECT sum(metres) FROM boats", 0.1),
        ("SELECT year(metres) FROM boats WHERE built > 2000", 0.5),
        ("SELECT sum(metres) FROM boats JOIN hauls USING (boat_id) WHERE built > 2000", 0.1),
    ],
)
def test_only_the_likeliest_query_that_fits_is_run(first, sureness):
    queries, notices, warnings = ran(Wavering((first, sureness), (RIGHT, 0.06)))
    assert (queries, warnings) == ([RIGHT], [])
    assert notices == ["The model wavered, so 2 queries were compared."]


def test_an_unlikely_stand_in_does_not_replace_a_query_for_what_the_tables_lack():
    model = Wavering(("SELECT avg(crew) FROM boats", 0.02), ("SELECT avg(built) FROM boats", 0.002))
    run = Agent(model).run("average crew of boats", FRAMES)
    assert run.value is None
    assert "no column" in run.calls[0].error


def test_a_likely_query_that_fits_costs_nothing_more():
    model = Wavering((RIGHT, 0.2), ("SELECT 1", 0.3))
    assert (ran(model), model.forks) == (([RIGHT], [], []), [])


def test_the_search_ends_with_its_tokens_and_what_is_still_unlikely_is_a_warning():
    model = Wavering((RIGHT, 0.001), *((f"SELECT {n}", 0.002) for n in range(20)))
    queries, _, warnings = ran(model)
    assert (queries, len(model.forks)) == ([RIGHT], 4)
    assert warnings == ["The model was unsure of its query. Check that it asks what you meant."]


def test_a_fork_is_a_likely_token_with_another_sense():
    pieces = [b" kg", b" KG", b" metres", b" rare"]
    odds = Odds(pieces.__getitem__, 0.5)
    logits = np.log(np.array([0.5, 0.2, 0.29, 0.01], np.float32))
    odds.note(f"{OPENER}SELECT", logits, 0)
    odds.note(f"{OPENER}SELECT kg AS", logits, 0)
    assert odds.sureness == pytest.approx(0.35)
    assert odds.forks == [Fork("SELECT metres", pytest.approx(0.145))]
