"""From a prompt's orders to an agenda. An order that the data does not bear out is left to SQL."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from nbagent.core.agenda import Item
from nbagent.core.frames import labels_of
from nbagent.tools.finding.shapes import LONGEST_PROMPT
from nbagent.tools.orders import columnwise, cues, errands
from nbagent.tools.orders.ask import Ask, mentioned, spelling
from nbagent.tools.orders.chaining import is_only_of_values, orders_for
from nbagent.tools.orders.cues import Order
from nbagent.tools.orders.narrowing import narrowed
from nbagent.tools.orders.situation import Situation
from nbagent.tools.orders.tidying import TIDYING, as_tidying, is_beyond_its_tool, names_a_text
from nbagent.tools.orders.values import value_items

# Only their own tools can do these.
_ESSENTIAL = {"read_table", "chart", "save_chart", "write_table", "database_write"}
_ESSENTIAL |= {"classify_rows", "extract_rows", "map_column"}
# "Label orders over 500 as large" needs no reading.
_IS_A_RULE = re.compile(
    r"(?i)\d|[<>]|\b(?:above|below|over|under|median|average|\w+tiles?|depending|where|top|rows)\b"
)
_IS_A_PART = re.compile(r"(?i)\b(?:year|month|day|weekday|hour|quarter|domain)\b")
_ABOUT_TOTALS = re.compile(r"(?i)\b(?:totals?|sum|average|mean|count|number of|month|year|week)\b")
_PARTS_THE_ROWS = re.compile(
    r"(?i)\b(?:aside|reject|remove|drop|exclud|keep|rest\b|remaining|pass|good|valid (?:ones|rows))"
)
_SAVES_A_NEW_CHART = re.compile(rf"(?i)\w+ (an? (?:\w+ )?{cues.CHART} of .+) (?:as|to|in) \S+$")
_FORBIDS = re.compile(r"(?i)\b(?:do not|don['’]t|never)\b(?! overwrite| replace)")
_POINTS_BACK = re.compile(
    r"^\w+ (?:it|that|this|them|those|these|the result)\b|\bof (?:it|that|this)\W*$", re.IGNORECASE
)
_OF_SINGLE_ROWS = re.compile(
    r"histogram|distribution|scatter|\bbox|\b(?:against|vs|versus)\b", re.IGNORECASE
)
_CHART_WORDS = re.compile(
    rf"^{cues.DRAW}(?:\w+ (?={cues.CHART}))?(?:{cues.CHART}|visuali[sz]e)s?"
    r"(?: of| for| with| showing)? "
    rf"|,? (?:as|in) (?:an? )?(?:\w+ )?(?:{cues.CHART}|bars|lines?)\b",
    re.IGNORECASE,
)


def _are_versions(one: Any, other: Any) -> bool:
    own, others = ({str(label).lower() for label in labels_of(frame)} for frame in (one, other))
    return 2 * len(own & others) > min(len(own), len(others))


def _is_borne_out(order: Order, situation: Situation, is_first: bool) -> bool:
    """The columns of a later step's table are not known yet."""
    frames, clause = situation.workspace.frames, order.clause
    named = [name for name in frames if mentioned(name, clause)]
    columns = [str(label) for frame in frames.values() for label in labels_of(frame)]
    # Its verb may only be the start of a column's name, as of `split time`.
    if any(" " in found[0] for name in columns if (found := re.match(spelling(name), clause))):
        return False
    match order.tool:
        case "read_table" | "sql" | None:
            return True
        case "stack_tables":
            return len(named) >= 1 + is_first
        case "compare_tables":
            alike = len(named) == 2 and _are_versions(frames[named[0]], frames[named[1]])
            return (alike if is_first else bool(named)) and not _ABOUT_TOTALS.search(clause)
        case "join_tables":
            return len(named) >= 1 + (is_first and not _POINTS_BACK.search(clause))
        case "database_write":
            return bool(situation.databases or re.search(cues.DATABASE_FILE, clause))
        case "drop_missing" if any(re.search(rf"(?i)\bno {re.escape(n)}\b", clause) for n in named):
            return False
        case "pivot" if cues.NEEDS_A_FILTER.search(clause):
            return False
        case tool if tool in TIDYING and is_first and is_beyond_its_tool(order, situation):
            return False
        case "classify_rows" if _IS_A_RULE.search(clause):
            return False
        case "extract_rows":
            source = re.split(r"\b(?:from|out of)\b", clause)[-1]
            is_of_a_text = not is_first or names_a_text(source, situation)
            return is_of_a_text and not _IS_A_RULE.search(clause) and not _IS_A_PART.search(clause)
        case "validate":
            return situation.is_about_a_table or not is_first
        case "split_column":
            return not is_first or names_a_text(clause.partition(" into")[0], situation)
        case "map_column":
            rest = columnwise.without_its_words(clause)
            has_column = not is_first or any(mentioned(column, rest) for column in columns)
            if (name := columnwise.tool_of(clause)) and not _ABOUT_TOTALS.search(clause):
                is_measure = name == "unit_convert" and situation.speaks_of_a_table(clause)
                return name in situation.tools and (has_column or is_measure)
            return has_column and any(mentioned(tool, clause) for tool in situation.value_tools)
    return bool(frames or situation.databases) or not is_first


def _with_reading(order: Order, situation: Situation) -> Order:
    """Stacking is reading, where the clause names a folder and no frame."""
    is_frame = any(mentioned(name, order.clause) for name in situation.workspace.frames)
    reads = re.match(r"(?i)(?:read|load|open|import|stack|combine|concat)", order.clause)
    if (
        reads
        and not is_frame
        and "read_table" in situation.tools
        and situation.paths_in(order.clause)
    ):
        return Order("read_table", order.clause)
    return order


def _steps(order: Order, before: Order | None, situation: Situation) -> Iterator[Order]:
    """A chart of totals is a query and then a chart, since a small model filters only in SQL."""
    if (
        order.tool == "save_chart"
        and not before
        and (drawn := _SAVES_A_NEW_CHART.match(order.clause))
    ):
        yield from _steps(Order("chart", drawn[1]), None, situation)
    if order.tool == "chart" and "sql" in situation.tools and not _POINTS_BACK.search(order.clause):
        subject = _CHART_WORDS.sub("", order.clause)
        is_ready = subject in situation.workspace.frames or (before and before.tool == "sql")
        if not is_ready and (
            not _OF_SINGLE_ROWS.search(order.clause) or cues.NEEDS_A_FILTER.search(subject)
        ):
            yield Order(
                "sql",
                f"select the data for this: {subject}"
                if _OF_SINGLE_ROWS.search(order.clause)
                else subject,
            )
    yield order


def _settled(situation: Situation, written: list[Order]) -> list[Order]:
    orders: list[Order] = []
    for place, order in enumerate(written):
        if order.is_errand:
            orders.append(order)
            continue
        order = _with_reading(order, situation)
        if not order.tool or not _is_borne_out(order, situation, not place):
            order = Order("sql", order.clause)
        elif order.tool == "validate":
            order = Order("map_column", order.clause)
        if orders and orders[-1].tool == order.tool == "sql":
            orders[-1] = Order("sql", f"{orders[-1].clause}, and {order.clause}")
        else:
            orders += _steps(order, orders[-1] if orders else None, situation)
    return orders


def _errand(order: Order, situation: Situation) -> Item:
    first, *rest = names = str(order.tool), *order.rivals
    narrowers = {
        name: partial(errands.narrowed, situation.tools[name], order.clause, situation)
        for name in names
    }
    rivals = {name: narrowers[name] for name in rest}
    return Item(first, order.clause, narrowers[first], is_essential=True, rivals=rivals)


def _item(place: int, orders: list[Order], situation: Situation) -> Item:
    order, earlier, later = orders[place], orders[:place], orders[place + 1 :]
    if order.is_errand:
        return _errand(order, situation)
    tool = situation.tools[str(order.tool)]
    named = [*filter(None, [columnwise.tool_of(order.clause)])] or situation.value_tools
    ask = Ask(
        tool,
        order.clause,
        situation.wording,
        list(situation.paths_in(order.clause).values()),
        [situation.tools[name] for name in named if name in situation.tools],
        bool(_POINTS_BACK.search(order.clause)),
        needs_a_table=any(other.is_errand for other in earlier)
        and not situation.speaks_of_a_table(order.clause),
    )
    return Item(
        tool.name,
        order.clause,
        partial(narrowed, ask),
        is_essential=tool.name in _ESSENTIAL,
        starts_over=tool.name == "sql" and any(other.tool == "chart" for other in earlier),
        is_all=len(orders) == 1 and tool.name in TIDYING,
        only_looks=tool.name == "validate_table"
        and not _PARTS_THE_ROWS.search(situation.wording.prompt)
        and [other.tool for other in later[:1]] == ["sql"],
    )


def items_for(situation: Situation) -> list[Item]:
    prompt = situation.wording.prompt
    if len(prompt) > LONGEST_PROMPT or _FORBIDS.search(prompt):
        return value_items(situation)
    written = orders_for(situation)
    if is_only_of_values(written, situation) and (items := value_items(situation)):
        return items
    orders = as_tidying(_settled(situation, written), situation)
    built_in = {name for name, tool in situation.tools.items() if tool._traits.example is not None}
    if "sql" not in built_in and any(order.is_errand for order in orders):
        orders = [order for order in orders if order.tool != "sql"]
    needed = {str(order.tool) for order in orders}
    saves = [order.clause.lower() for order in orders if order.tool == "write_table"]
    is_everyday = needed <= {"sql", "write_table"} and len(saves) < 2 and "sheet" not in str(saves)
    if is_everyday or not needed <= built_in:
        return value_items(situation)
    return [_item(place, orders, situation) for place in range(len(orders))]
