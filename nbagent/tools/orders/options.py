"""The words that call for each optional argument."""

import re
from typing import Any

_DAY_ORDER = r"(?:day|month).?first|dd[/.-]mm|mm[/.-]dd|\b(?:european|british|american|uk|us)\b"
_DECIMAL_MARK = r"decimal (?:comma|point)|thousands"
_WITH_THE = r"\b(?:with|by|using|use|from|to|put) (?:[a-z]+(?:['’]s)? ){0,3}"
_TO_A = (
    r"\b(?:(?:to|into|as|be|is|it['’]s) (?:an? )?(?:real |proper |plain )?|real |proper "
    r"|make .+ an? )"
)
AGGREGATES = {
    "mean": r"\b(?:mean|average|avg)",
    "median": r"\bmedian",
    "count": r"\b(?:counts?\b|number of|how many)",
    "max": r"\b(?:max|highest|largest|biggest|greatest|longest|heaviest)",
    "min": r"\b(?:min\b|minimum|lowest|smallest|shortest|lightest)",
    "sum": r"\b(?:sum(?:s|med)?\b|total)",
}
# An option is offered if the clause has its cue. Where each value has a cue, that is its value.
OPTIONS: dict[str, dict[str, str | dict[Any, str]]] = {
    "read_table": {
        "sheet": r"\b(?:sheet|tab)\b",
        "dayfirst": _DAY_ORDER,
        "decimal": _DECIMAL_MARK,
        "header_row": "header",
        "as_text": "as text",
        "lazy": r"\blaz[yi]",
        "encoding": "encod",
    },
    "write_table": {"sheet": r"\b(?:sheet|tab)\b"},
    "convert_column": {
        "dayfirst": _DAY_ORDER,
        "decimal": _DECIMAL_MARK,
        "keep_rows": {True: r"\bkeep"},
        "to": {
            "integer": rf"{_TO_A}(?:integer|int|whole number)s?\b",
            "number": rf"{_TO_A}(?:number|float|decimal)s?\b|\bnumeric\b",
            "date": rf"{_TO_A}date(?:time)?s?\b",
            "text": rf"{_TO_A}(?:text|string)s?\b",
            "boolean": rf"{_TO_A}bool(?:ean)?s?\b",
        },
    },
    "clean_text": {
        "case": {
            "lower": "lower",
            "upper": r"upper|capitals|\bcaps\b",
            "title": "title|capitali[sz]",
        }
    },
    "fill_missing": {
        "method": {
            "mean": rf"{_WITH_THE}(?:mean|average)\b",
            "median": rf"{_WITH_THE}median\b",
            "previous": rf"{_WITH_THE}(?:previous|last|above)\b|\bforward|fill\w* down\b",
        },
        "by": r"\b(?:by|per|each|within|its|their)\b",
    },
    "dedupe": {
        "order_by": r"recent|latest|newest|oldest|earliest|highest|lowest|largest|smallest",
        "keep": {"last": r"\blast|recent|latest|newest|highest|largest"},
    },
    "validate_table": {
        "required": r"missing|required|empty|blank|null|present|filled|\bha(?:s|ve) an? ",
        "unique": r"unique|duplicat",
        "emails": r"e-?mail",
        "allowed": r"one of|allowed",
        "patterns": r"pattern|regex|match|digits",
        "conditions": (
            r"[<>=]|positive|negative|between|above|below|over|under|least|most"
            r"|before|after|future|than|zero"
        ),
    },
    "join_tables": {"how": {"inner": r"inner|only.* match", "full": r"\b(?:full|outer)\b"}},
    "compare_tables": {"tolerance": r"toleran|within|ignor|up to"},
    "chart": {
        "aggregate": AGGREGATES,
        "kind": {
            "histogram": "histogram|distribution",
            "heatmap": "heat ?map",
            "box": r"\bbox",
            "bar": r"\bbars?\b",
            "line": r"\blines?\b|trend|over time",
            "scatter": r"scatter|against|\bvs\b|versus",
        },
        "title": r"\btitle",
    },
    "database_write": {"mode": {"append": r"append|insert|\badd", "replace": r"replac|overwrit"}},
    "recode": {"into": r"new column|\bcalled|\bnamed"},
    "classify_rows": {"into": r"column|\bcalled|\bnamed"},
    "map_column": {"into": r"\b(?:as|into|column|called|named)\b", "args": r"\bwith\b|="},
    "unpivot": {"value": r"\b(?:called|named|values? (?:as|in))\b"},
}
# Left free, a small model invents these.
_ONLY_IF_SAID = {
    "holidays": r"holiday|except|exclud|\boff\b",
    "after": r"after|from",
    "verify": r"verif|unchecked",
    "times_a_year": r"month|quarter|week|daily|semi|twice|times",
    **{name: name for name in ("seed", "audience", "schema", "selector", "html")},
    "symbols": "symbol|special|alphanumeric",
    "dayfirst": _DAY_ORDER,
    "decimal": _DECIMAL_MARK,
    "header_row": "header",
    "pages": "page",
    "table": r"(?:second|third|last|\d\w*) table|table \d",
    "region": "phone",
    "algorithm": r"sha|md5|blake|crc|soundex|metaphone|nysiis|[her]s\d",
    "cc": r"\bcc\b|copy",
    "sender": r"\bfrom \S+@",
    "attachments": r"\w\.[a-z]{2,7}\b(?<!\.com)(?<!\.org)(?<!\.net)|attach",
    "frame_name": r"\bas (?:an? )?(?:\S+\.)?(?:csv|xlsx|excel|parquet|json)",
    "body": r"body|say|tell|message|text|:|[{\"“']|\bwith\b|that\b",
    "user": r"user|log ?in|\bas \w",
    **{name: name for name in ("password", "security", "provider", "token", "overwrite")},
    "headers": "header",
    "port": r"port|:\d",
    "key": r"\bkey",
    "dpi": "dpi|resolution",
    "encoding": "encod",
    "regex": "regex|pattern",
    "recursive": r"recurs|sub-?(?:folder|director)|everywhere|under",
    "timezone": r"zone|\w/\w|\butc\b|\btime\b",
    "language": r"\bin [a-z]+(?:ish|an|ch|ese)\b|language",
    "conditions": OPTIONS["validate_table"]["conditions"],
    **dict.fromkeys(("frame", "column"), "column"),
}


def unasked(option: str, text: str) -> bool:
    """For a tool that has no entry in OPTIONS."""
    return not re.search(str(_ONLY_IF_SAID.get(option, "")), text, re.IGNORECASE)
