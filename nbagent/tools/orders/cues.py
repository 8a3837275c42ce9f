"""Reading a prompt as orders, each with the table tool that carries it out. English only."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from nbagent.core.save_wording import TABLE_FILE
from nbagent.tools.orders import columnwise
from nbagent.tools.orders.ask import LITERAL

_REMOVE = (
    r"(?:drop|remove|delete|discard|exclude|get rid of|throw (?:out|away)|take out|filter out)"
)
_EMPTY = r"(?:missing|empty|blank|null|nan)s?\b"
_SAVE = r"(?:save|export|write|store|put)"
CHART = r"(?:chart|plot|graph|histogram|heat ?map|scatter(?:plot)?|boxplot)"
PICTURE = r"\.(?:png|svg|pdf|jpe?g)\b"
DATABASE_FILE = r"\.(?:db|sqlite3?|duckdb|ddb)\b"
CHECKED_KIND = r"(?<![a-z])(iban|phone|url|card|uuid|ip)s?(?![a-z])"
_DATABASE = rf"(?:{DATABASE_FILE}|\b(?:database|db)\b)"
_FORMAT = r"\b(?:as|to|in|into) (?:\w+ ){0,2}(?:workbook|excel|(?:spread)?sheet|parquet|csv|json)\b"
DRAW = r"(?:(?:draw|make|show|create|give)(?: me)? )?(?:an? )?"
_PLACE = rf"(?:{TABLE_FILE.pattern}|\.(?:xls|ods|txt|zip)\b|\b(?:folder|directory|files?)\b|\w/|\*)"
_BAD = r"(?:bad|invalid|malformed|wrong|broken|not valid)"
CHECKS_EMAILS = (
    r"(?:check|verify) (?:the |all |their |each |every )*(?:\w+ )?e-?mail"
    rf"|(?:which|what|are|find|list|show|name|tell)\b.*"
    rf"(?:{_BAD} e-?mail|e-?mail.*\b(?:{_BAD}|valid))"
)

# Each is matched at the start of a clause, and the first that fits is taken.
_ORDERS = {
    "save_chart": rf"{_SAVE}\b.*(?:{PICTURE}|\b(?:png|svg|picture|image)\b)",
    "database_write": rf"(?:{_SAVE}|append|insert|upload)\b.*{_DATABASE}",
    "write_table": rf"{_SAVE}\b.*(?:{TABLE_FILE.pattern}|{_FORMAT})",
    "read_table": rf"(?:read|load|open|import|stack|combine|concat\w*|merge)\b.*{_PLACE}",
    "stack_tables": r"(?:stack|concat\w*|union)\b",
    "dedupe": rf"de-?dup\w*|{_REMOVE} (?:\w+ ){{0,2}}(?:duplicate[ds]?|dupes|repeated)\b",
    "validate": rf"(?:validate|check|verify)\b.*{CHECKED_KIND}",
    "validate_table": (
        r"validate\b|reject (?!rate|count)|set\b.*\baside\b|(?:check|verify) that (?!you|\S+@)"
        rf"|(?:{_REMOVE}|separate|flag) (?:\w+ ){{0,4}}{_BAD} e-?mail|{CHECKS_EMAILS}"
    ),
    "drop_missing": (
        rf"{_REMOVE} (?:\w+ ){{1,3}}(?:with|where|that have|having|without)\b"
        rf".*\b(?:{_EMPTY}|no\b)"
    ),
    "fill_missing": rf"(?:fill|impute) (?:in |the |any |all )*(?:{_EMPTY}|gaps?\b)|forward.fill",
    "convert_column": (
        r"(?:fix|parse|repair|clean(?: up)?) (?:\w+ ){0,3}"
        r"(?:dates?|amounts?|numbers|prices|types)\b"
        r"|(?:convert|cast|turn|parse)\b.* (?:to|into|as) (?:an? |real |proper )?"
        r"(?:number|numeric|integer|float|date(?:time)?|text|string|boolean)s?\b"
    ),
    "clean_text": (
        r"(?:trim|strip|(?:lower|upper|title) ?case|capitali[sz]e)\b"
        r"(?!.*(?:\d|\b(?:from|off|out|outliers?|top|bottom)\b))"
    ),
    "split_column": r"split\b.*\binto\b",
    "recode": r"recode\b",
    "join_tables": r"(?:(?:left|inner|full|outer)[ -])?(?:join|merge)\b",
    "compare_tables": r"(?:compare|reconcile|diff)\b",
    "unpivot": r"unpivot\b|melt\b|(?:reshape|turn|make)\b.*\b(?:to long|long form)",
    "pivot": r"pivot\b|cross-?tab\w*",
    "classify_rows": r"(?:classify|categori[sz]e|label|tag)\b.* (?:as|into)\b",
    "extract_rows": r"(?:extract|pull(?: out)?)\b.*\b(?:from|out of)\b",
    "chart": (
        r"(?:chart|plot|graph|visuali[sz]e)\b"
        rf"|{DRAW}(?:\w+ )?{CHART}s? (?:of|for|with|showing)\b"
    ),
    "map_column": "|".join([r"(?:apply|run|use|call|map)\b", *columnwise.CUES.values()]),
    "profile_table": (
        r"(?:summari[sz]e|profile|describe|give (?:me )?an? (?:\w+ )?(?:summary|overview) of) "
        r"(?:it|that|this|its contents?|the (?:data|table|file|contents?))\b(?! by| per)"
    ),
    "sql": (
        r"(?:keep|filter|select|add|total|sum|count|sort|order by|group|rename|compute|calculate|"
        rf"average|round|replace|{_REMOVE}|find|list|show|work out|what(?: is|['’]s) the)\b"
    ),
}
EACH = r"(?:per|(?:for|of|from|on|in|at) (?:each|every))"
NEEDS_A_FILTER = re.compile(
    r"\b(?:only|where|except|excluding|without|over|under|above|below|since|\d{4})\b"
    r"|(?<!across the )(?<!along the )(?<!\bon )\btop\b",
    re.IGNORECASE,
)
_LEAD = r"(?:(?:now|please|also|then|and|finally|first|next|just)\b[, ]*)*"
LIST_MARK = re.compile(r"^ *(?:\d+[.)]|[-*•]) +", re.MULTILINE)
_BREAK = re.compile(r"([,;.:?] +|\s*\n\s*| (?=(?:and(?! pages? \d)|then) ))")
# A second order of the same kind, with its verb left out.
_ANOTHER = {
    "chart": r", and .+ (?:by|per|over) ",
    "write_table": rf",? (?:and )?.+ (?:to|as|in|into|on) .*(?:{TABLE_FILE.pattern}|\bsheet\b)",
}
# It says which row to keep, and is no step of its own.
_WHICH_DUPLICATE = re.compile(
    r"keep\w* (?:only )?the (?:most|first|last|latest|newest|oldest|earliest|highest|lowest)"
)


@dataclass(frozen=True)
class Order:
    # None for a first clause that is no order, such as "revenue by month".
    tool: str | None
    clause: str
    # Other tools that its words may mean.
    rivals: tuple[str, ...] = ()
    # Its tool is no table tool.
    is_errand: bool = False


def _tool_for(clause: str, tools: Collection[str]) -> str | None:
    fitting = (
        name for name, cue in _ORDERS.items() if re.match(cue, clause, re.IGNORECASE | re.DOTALL)
    )
    return next((name for name in fitting if name in tools), None)


def _pieces(prompt: str) -> list[tuple[str, str]]:
    """Each with the gap before it. A text in quotes is never cut."""
    text = LIST_MARK.sub("", prompt).strip()
    gaps = list(_BREAK.finditer(LITERAL.sub(lambda quoted: "x" * len(quoted[0]), text)))
    starts, ends = [0, *(gap.end() for gap in gaps)], [*(gap.start() for gap in gaps), len(text)]
    texts = (text[start:end] for start, end in zip(starts, ends, strict=True))
    return list(zip(["", *(gap[0] for gap in gaps)], texts, strict=True))


def orders_in(
    prompt: str,
    tools: Collection[str],
    instead: Callable[[Order, list[Order]], Order] = lambda order, earlier: order,
) -> list[Order]:
    """A clause that is no order belongs to the one before it."""
    pieces = _pieces(prompt)
    orders: list[Order] = []
    for place, (gap, piece) in enumerate(pieces):
        clause = re.sub(rf"(?i)^{_LEAD}", "", piece)
        # An order may run over a comma, as in "classify as a, b or c".
        tool = _tool_for(clause, tools) or _with_the_next(clause, pieces[place + 1 :], tools)
        last = orders[-1] if orders else None
        if last and not tool and re.match(_ANOTHER.get(str(last.tool), "(?!)"), gap + piece):
            tool = last.tool
        order = instead(Order(tool, clause), orders)
        # As in "trim and lowercase the names".
        shares_its_object = last and last.tool == order.tool and " " not in last.clause
        # As in "to long format: shop, year, count".
        is_a_list = last and last.tool == "unpivot" and re.search("[:(]", last.clause)
        is_listed = is_a_list and re.fullmatch(r"\w+\W*", piece)
        if last and (
            not order.tool
            or is_listed
            or shares_its_object
            or (last.tool == "dedupe" and _WHICH_DUPLICATE.match(clause.lower()))
        ):
            orders[-1] = replace(last, clause=last.clause + gap + piece)
        elif clause:
            orders.append(order)
    return [replace(order, clause=order.clause.rstrip(" .,")) for order in orders]


def _with_the_next(clause: str, later: list[tuple[str, str]], tools: Collection[str]) -> str | None:
    for gap, piece in later[:6]:
        if not clause or _tool_for(re.sub(rf"(?i)^{_LEAD}", "", piece), tools):
            return None
        if tool := _tool_for(clause := clause + gap + piece, tools):
            return tool
    return None
