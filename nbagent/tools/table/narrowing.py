"""The arguments that make sense for an order: real tables and columns, and no option unasked.

Left free, a small model fills in every option. A guessed `dayfirst` would hide a doubt.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from nbagent.core.agenda import Narrowing, Position
from nbagent.core.frames import is_pandas, labels_of
from nbagent.core.glimpse import glimpse
from nbagent.core.params import COLUMN_NAME, TABLE_NAME
from nbagent.core.referring import Wording
from nbagent.core.save_wording import FILE
from nbagent.core.tool import Tool
from nbagent.core.wording import stems
from nbagent.core.workspace import RESULT_NAME

Arguments = dict[str, dict[str, Any]]

_DAY_ORDER = r"(?:day|month).?first|dd[/.-]mm|mm[/.-]dd|\b(?:european|british|american|uk|us)\b"
_DECIMAL_MARK = r"decimal (?:comma|point)|thousands"
_AGGREGATES = {
    "mean": r"\b(?:mean|average|avg)",
    "median": r"\bmedian",
    "count": r"\b(?:counts?\b|number of|how many)",
    "max": r"\b(?:max|highest|largest)",
    "min": r"\b(?:min\b|minimum|lowest|smallest)",
    "sum": r"\b(?:sum\b|total)",
}
# An option is offered if the clause has its cue. Where each value has a cue, that is its value.
_OPTIONS: dict[str, dict[str, str | dict[str, str]]] = {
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
    "convert_column": {"dayfirst": _DAY_ORDER, "decimal": _DECIMAL_MARK, "keep_rows": r"\bkeep"},
    "clean_text": {
        "case": {"lower": "lower", "upper": "upper|capitals", "title": "title|capitali[sz]"}
    },
    "fill_missing": {
        "method": {
            "mean": "mean|average",
            "median": "median",
            "previous": "previous|forward|above|down|last",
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
    "pivot": {"aggregate": _AGGREGATES},
    "chart": {
        "aggregate": _AGGREGATES,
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
_SUFFIXES = {
    "xlsx": r"workbook|excel|spreadsheet|sheet",
    "parquet": "parquet",
    "json": "json",
    "csv": "",
}


@dataclass(frozen=True)
class Ask:
    tool: Tool
    clause: str
    wording: Wording
    paths: list[Any]
    value_tools: list[str]
    # It is about the last result, as in "chart it".
    points_back: bool

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.clause, re.IGNORECASE))


def mentioned(name: str, text: str) -> bool:
    spelled = "[ _]".join(map(re.escape, re.split("[ _]", name.removesuffix("s"))))
    return bool(
        name and re.search(rf"(?<![\w/.]){spelled}(?:e?s)?(?![\w/]|\.\w)", text, re.IGNORECASE)
    )


def _one_of(values: Iterable[Any]) -> dict[str, Any]:
    return {"enum": list(values), "required": True}


def _some_of(values: Iterable[Any]) -> dict[str, Any]:
    choices = list(values)
    return {
        "type": "array",
        "items": {"enum": choices},
        "minItems": 1,
        "maxItems": len(choices),
        "required": True,
    }


def _labels(frame: Any) -> list[str]:
    levels = frame.index.names if is_pandas(frame) else []
    return [str(label) for label in (*labels_of(frame), *levels) if label is not None]


def _subjects(ask: Ask, position: Position) -> list[str]:
    """The tables that the order may be about."""
    frames = position.workspace.frames
    results = sorted(
        (int(found[1]), name) for name in frames if (found := RESULT_NAME.fullmatch(name))
    )
    named = [name for name in frames if mentioned(name, ask.clause)]
    if position.table:
        parted = [name for name in frames if RESULT_NAME.match(name) and name.endswith("_rejects")]
        is_about_rejects = ask.tool.name == "write_table" and ask.says(
            r"\b(?:rejects|rejected|bad|invalid)\b"
        )
        if parted and is_about_rejects:
            return [max(parted, key=lambda name: (len(name), name))]
        # After "drop duplicate orders", "save the orders" means those that are left.
        others = [name for name in named if name not in position.worked_on]
        return others[:1] if others and ask.tool.name == "write_table" else [position.table]
    if results and ask.points_back:
        return [results[-1][1]]
    exact = [name for name in named if ask.says(rf"\b{re.escape(name)}\b")]
    in_prompt = [name for name in frames if mentioned(name, ask.wording.prompt)]
    fitting = [
        n for n, f in frames.items() if any(mentioned(label, ask.clause) for label in _labels(f))
    ]
    return (
        [n for n in exact if n in fitting] or exact or named or in_prompt or fitting or list(frames)
    )


def narrowed(ask: Ask, position: Position) -> Narrowing:
    name = ask.tool.name
    if position.done and name != "convert_column":
        return None
    subjects, frames = _subjects(ask, position), position.workspace.frames
    labels = list(
        dict.fromkeys(label for subject in subjects for label in _labels(frames[subject]))
    )
    arguments: Arguments = {}
    for option, cue in _OPTIONS.get(name, {}).items():
        if isinstance(cue, dict):
            values = [value for value, pattern in cue.items() if ask.says(pattern)]
            arguments |= {option: _one_of(values[:1])} if values else {}
        elif ask.says(cue):
            arguments[option] = {"required": True}
    for key, schema in ask.tool.parameters["properties"].items():
        is_due = key in ask.tool.parameters.get("required", ())
        plain = next(iter(schema.get("anyOf", ())), schema)
        if plain.get("description") == TABLE_NAME and subjects:
            arguments[key] = _one_of(subjects)
        elif COLUMN_NAME in str(plain) and labels and (is_due or key in arguments):
            arguments[key] = _some_of(labels) if "items" in plain else _one_of(labels)
    special = _SPECIAL.get(name)
    return special(_Order(ask, position, subjects, labels), arguments) if special else arguments


@dataclass(frozen=True)
class _Order:
    ask: Ask
    position: Position
    subjects: list[str]
    labels: list[str]

    @property
    def named(self) -> list[str]:
        """The columns that the clause names, or else that share a word with it."""
        exact = [label for label in self.labels if mentioned(label, self.ask.clause)]
        return exact or [label for label in self.labels if stems(label) & stems(self.ask.clause)]

    @property
    def frames(self) -> Mapping[str, Any]:
        return self.position.workspace.frames


def _named_columns(order: _Order, arguments: Arguments) -> Arguments:
    return arguments | ({"columns": _some_of(order.named)} if order.named else {})


def _read(order: _Order, arguments: Arguments) -> Arguments:
    paths = order.ask.paths or ["."] * order.ask.says(r"\b(?:this|current) (?:folder|directory)")
    return arguments | {"path": _one_of(paths) if paths else {"type": "string"}}


def _write(order: _Order, arguments: Arguments) -> Arguments:
    ask = order.ask
    files = FILE.findall(ask.clause) or [{"$ref": name} for name in ask.wording.files]
    if files or ("sheet" in arguments and (files := re.findall(r"\S+\.xlsx", ask.wording.prompt))):
        # A name with spaces is more than its last word.
        return arguments | ({} if ask.says("[\"'`]") else {"path": _one_of(files)})
    suffix = next(suffix for suffix, cue in _SUFFIXES.items() if ask.says(cue))
    suffix = "png" if ask.tool.name == "save_chart" else suffix
    return arguments | {"path": {"type": "string", "pattern": rf"^[a-z_]{{1,30}}\.{suffix}$"}}


def _save_chart(order: _Order, arguments: Arguments) -> Arguments:
    charts = sorted(order.position.workspace.charts, key=lambda name: (len(name), name))
    return _write(order, arguments) | ({"chart": _one_of(charts[-1:])} if charts else {})


def _convert(order: _Order, arguments: Arguments) -> Narrowing:
    """Due again for each column that the clause is about, and never for one that is right."""
    from nbagent.tables.values.cells import likely_type

    ask, done = order.ask, {call.args.get("column") for call in order.position.done}
    if ask.says(r" (?:to|into|as) "):
        exact = [
            label
            for label in order.labels
            if mentioned(label, re.split(" (?:to|into|as) ", ask.clause)[0])
        ]
        left = [label for label in exact or order.labels if label not in done]
        return arguments | {"column": _one_of(left)} if left and (exact or not done) else None
    wanted = {"date": ask.says("date|types"), "number": ask.says("amount|number|price|types")}
    for label, values in (
        glimpse(order.frames[order.subjects[0]]).head.items() if order.subjects else ()
    ):
        if str(label) not in done and wanted.get(kind := likely_type(values)):
            return arguments | {
                "frame": _one_of(order.subjects[:1]),
                "column": _one_of([str(label)]),
                "to": _one_of([kind]),
            }
    return None


def _dedupe(order: _Order, arguments: Arguments) -> Arguments:
    said = re.split(r"(?i),? keep\w* the (?:most )?\w+", order.ask.clause)
    keyed = re.findall(r"(?i)\b(?:per|by|on|each|same|duplicated?|repeated) (.+)", " ".join(said))
    keys = [label for label in order.labels if any(mentioned(label, text) for text in keyed)]
    # "Duplicate orders" are those with one order_id.
    ids = [
        label
        for label in order.labels
        if any(
            stems(label) - stems(t) in ({"id"}, {"no"}, {"number"}) and len(stems(label)) > 1
            for t in keyed
        )
    ]
    return arguments | ({"columns": _some_of(keys or ids)} if keys or ids else {})


def _fill(order: _Order, arguments: Arguments) -> Arguments:
    value = (
        {}
        if "method" in arguments
        else {"value": {"type": ["number", "string", "boolean"], "required": True}}
    )
    return _named_columns(order, arguments) | value


def _validate(order: _Order, arguments: Arguments) -> Arguments:
    if "emails" in arguments and (
        fitting := [name for name in order.labels if "mail" in name.lower()]
    ):
        arguments["emails"] = _some_of(fitting)
    rules = [name for name in _OPTIONS["validate_table"] if name in arguments]
    if len(rules) > 1:  # a cue such as "has a" may belong to another rule
        arguments |= {name: arguments[name] | {"required": False} for name in rules}
    return arguments if rules else arguments | {"conditions": {"required": True}}


def _two_tables(order: _Order, arguments: Arguments) -> Arguments:
    ask = order.ask
    named = [name for name in order.frames if mentioned(name, ask.clause)]
    named.sort(key=lambda name: ask.clause.lower().find(name.lower().removesuffix("s")))
    is_chained = order.position.table or ask.points_back
    tables = list(dict.fromkeys([*order.subjects, *named] if is_chained else named))
    if ask.tool.name == "stack_tables":
        return {"frames": _one_of([tables])}
    left, right = (tables[0], tables[-1]) if is_chained else tables[:2]
    if ask.tool.name == "join_tables" and not is_chained and ask.says(r"\b(?:to|onto|into)\b"):
        # "Join customers to orders" and "orders to customers" both keep the orders.
        left, right = sorted(
            (left, right), key=lambda name: -(glimpse(order.frames[name]).rows or 1e18)
        )
    own, others = _labels(order.frames[left]), _labels(order.frames[right])
    shared = [label for label in own if label.lower() in map(str.lower, others)]
    keys = [label for label in shared if mentioned(label, ask.clause)]
    arguments |= {
        "left": _one_of([left]),
        "right": _one_of([right]),
        "on": _some_of(keys or shared or own),
    }
    return arguments | ({} if shared else {"right_on": _some_of(others)})


def _pivot(order: _Order, arguments: Arguments) -> Arguments:
    counts = arguments.get("aggregate", {}).get("enum") == ["count"]
    return arguments | ({} if counts else {"values": {"enum": order.labels}})


def _unpivot(order: _Order, arguments: Arguments) -> Arguments:
    """In "one row per shop and month", shop is kept, and month names the new column."""
    said, *after = re.split(r"(?i)\b(?:per|for each|keeping|keep)\b", order.ask.clause, maxsplit=1)
    others = [label for label in order.labels if not any(mentioned(label, text) for text in after)]
    words = re.findall(r"\b(?!and\b|the\b)[a-z_]{3,}", " ".join(after))
    new = [word for word in words if not any(mentioned(label, word) for label in order.labels)]
    arguments |= {"name": _one_of(new)} if new else {}
    if len(order.subjects) == 1 and not any(mentioned(label, said) for label in others):
        numbers = glimpse(order.frames[order.subjects[0]]).head.select_dtypes("number")
        if melted := [str(label) for label in numbers if str(label) in others]:
            return arguments | {"columns": _one_of([melted])}
    return arguments | ({"columns": _some_of(others)} if others else {})


def _chart(order: _Order, arguments: Arguments) -> Arguments:
    from nbagent.charts.choosing import plain_chart

    kinds = arguments.get("kind", {}).get("enum", [None])
    if len(order.subjects) == 1 and (
        plain := plain_chart(order.frames[order.subjects[0]], kinds[0])
    ):
        arguments.pop("aggregate", None)
        return arguments | {name: _one_of([value]) for name, value in plain.items()}
    arguments["x"] = _one_of(order.labels) | {"required": kinds != ["box"]}
    if kinds != ["histogram"]:
        arguments["y"] = _some_of(order.labels) | {
            "required": kinds[0] in ("scatter", "box", "heatmap")
        }
    splits = r"colou?r|split|for each|\bper\b" + r"|\bby\b" * (kinds[0] in ("histogram", "scatter"))
    if kinds == ["heatmap"] or (kinds != ["box"] and order.ask.says(splits)):
        arguments["color"] = {"enum": order.labels}
    return arguments


def _map(order: _Order, arguments: Arguments) -> Arguments:
    return arguments | {"tool": _one_of(order.ask.value_tools)}


def _database_write(order: _Order, arguments: Arguments) -> Arguments:
    from nbagent.tools.table.cues import DATABASE_FILE

    places = (
        re.findall(rf"[\w./~-]+{DATABASE_FILE}", order.ask.clause)
        or order.position.workspace.databases
    )
    return arguments | ({"database": _one_of(places)} if places else {})


_SPECIAL: dict[str, Callable[[_Order, Arguments], Narrowing]] = {
    "read_table": _read,
    "write_table": _write,
    "save_chart": _save_chart,
    "convert_column": _convert,
    "dedupe": _dedupe,
    "clean_text": _named_columns,
    "drop_missing": _named_columns,
    "fill_missing": _fill,
    "validate_table": _validate,
    **dict.fromkeys(("join_tables", "compare_tables", "stack_tables"), _two_tables),
    "pivot": _pivot,
    "unpivot": _unpivot,
    "chart": _chart,
    "map_column": _map,
    "database_write": _database_write,
}
