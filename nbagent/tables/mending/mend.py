"""Running the repairs in order."""

from collections.abc import Mapping
from typing import Any

from sqlglot.errors import ParseError

from nbagent.core.intent import Slip
from nbagent.tables.mending.bounds import mend_bounds
from nbagent.tables.mending.draft import Draft
from nbagent.tables.mending.findings import findings
from nbagent.tables.mending.fit import IF_IT_FAILS, fit
from nbagent.tables.mending.formulas import (
    mend_counted_tests,
    mend_operators,
    mend_ranked_totals,
    mend_spreads,
)
from nbagent.tables.mending.grouping import mend_groups, mend_hidden_keys
from nbagent.tables.mending.homing import mend_listed_keys, swap_tables
from nbagent.tables.mending.joining import mend_joins
from nbagent.tables.mending.naming import (
    mend_columns,
    mend_counted,
    mend_references,
    mend_tables,
    mend_years,
)
from nbagent.tables.mending.periods import mend_dates, mend_periods, mend_truncated_tests
from nbagent.tables.mending.pruning import drop_keyless_joins, drop_needless_joins
from nbagent.tables.mending.quantifiers import mend_contradictions, mend_quantifiers
from nbagent.tables.mending.ranking import drop_unasked_limit, pick_the_best, sort_periods_by_time
from nbagent.tables.mending.shares import mend_shares
from nbagent.tables.mending.spellings import (
    count_spellings_once,
    match_every_spelling,
    mend_exclusions,
    mend_spellings,
)
from nbagent.tables.mending.subqueries import (
    mend_aggregate_filters,
    mend_group_filters,
    mend_memberships,
)
from nbagent.tables.mending.values import mend_numbers, mend_places
from nbagent.tables.mending.wishes import (
    add_the_ids,
    mend_details,
    mend_percentiles,
    name_the_extremes,
    show_the_tested,
)
from nbagent.tables.query import names_in, read_query

_REPAIRS = (
    mend_tables,
    mend_references,
    mend_columns,
    mend_counted,
    swap_tables,
    mend_joins,
    mend_dates,
    mend_truncated_tests,
    mend_years,
    mend_places,
    mend_joins,
    drop_keyless_joins,
    drop_needless_joins,
    mend_spellings,
    mend_quantifiers,
    mend_groups,
    mend_hidden_keys,
    mend_periods,
    mend_shares,
    mend_aggregate_filters,
    mend_group_filters,
    mend_listed_keys,
    mend_memberships,
    mend_numbers,
    mend_bounds,
    match_every_spelling,
    count_spellings_once,
    mend_exclusions,
    mend_operators,
    mend_counted_tests,
    mend_spreads,
    mend_details,
    mend_percentiles,
    add_the_ids,
    name_the_extremes,
    pick_the_best,
    mend_ranked_totals,
    show_the_tested,
    drop_unasked_limit,
    sort_periods_by_time,
    mend_contradictions,
)


def _draft(query: str, frames: Mapping[str, Any], prompt: str, earlier: str) -> Draft:
    return Draft(read_query(query, names_in(frames))[1], frames, prompt, earlier)


def mended(
    query: str, frames: Mapping[str, Any], prompt: str, earlier: str = ""
) -> tuple[str, list[str]]:
    """The query that was meant, and what was changed. One that cannot be read stays as it is."""
    try:
        draft = _draft(query, frames, prompt, earlier)
        for repair in _REPAIRS:
            repair(draft)
        return draft.tree.sql("duckdb") if draft.notes else query, draft.notes
    except Exception:  # a query that is odd in any way must still get to run
        return query, []


def first_finding(
    query: str, frames: Mapping[str, Any], prompt: str, earlier: str = ""
) -> Slip | None:
    try:
        return next(findings(_draft(query, frames, prompt, earlier)), None)
    except Exception as error:
        if not isinstance(error.__cause__, ParseError) or "Syntax" not in str(error):
            return None
        return Slip("The query has a syntax error.", "Keep it simple: use no FILTER and no OVER.")


def fit_of(
    query: str, frames: Mapping[str, Any], prompt: str, earlier: str = "", can_run: bool = True
) -> float:
    try:
        return fit(_draft(query, frames, prompt, earlier), can_run)
    except Exception:  # as in `mended`
        return 1.0 if can_run else IF_IT_FAILS
