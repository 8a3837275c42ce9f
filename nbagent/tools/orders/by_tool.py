"""What an order says about the arguments of each tool in particular."""

import re
from collections.abc import Callable

from nbagent.core.agenda import Narrowing
from nbagent.core.glimpse import glimpse
from nbagent.core.save_wording import FILE
from nbagent.tools.orders import tidy_arguments
from nbagent.tools.orders.ask import (
    Arguments,
    Subject,
    column_names,
    mentioned,
    one_of,
    some_of,
)
from nbagent.tools.orders.columnwise import new_name, other_arguments, tool_of
from nbagent.tools.orders.cues import CHECKED_KIND, DATABASE_FILE
from nbagent.tools.orders.errands import listed_files
from nbagent.tools.orders.options import OPTIONS

_SUFFIXES = {
    "xlsx": r"workbook|excel|spreadsheet|sheet",
    "parquet": "parquet",
    "json": "json",
    "csv": "",
}


def _read(order: Subject, arguments: Arguments) -> Arguments:
    listed = listed_files(order.ask.clause, order.position)
    paths = (
        order.ask.paths
        or listed
        or ["."] * order.ask.says(r"\b(?:this|current) (?:folder|directory)")
    )
    return arguments | {"path": one_of(paths) if paths else {"type": "string"}}


def _write(order: Subject, arguments: Arguments) -> Arguments:
    ask = order.ask
    files = FILE.findall(ask.clause) or [{"$ref": name} for name in ask.wording.files]
    if files or ("sheet" in arguments and (files := re.findall(r"\S+\.xlsx", ask.wording.prompt))):
        # A name with spaces is more than its last word.
        return arguments | ({} if ask.says("[\"'`]") else {"path": one_of(files)})
    suffix = next(suffix for suffix, cue in _SUFFIXES.items() if ask.says(cue))
    suffix = "png" if ask.tool.name == "save_chart" else suffix
    return arguments | {"path": {"type": "string", "pattern": rf"^[a-z_]{{1,30}}\.{suffix}$"}}


def _save_chart(order: Subject, arguments: Arguments) -> Arguments:
    charts = sorted(order.position.workspace.charts, key=lambda name: (len(name), name))
    return _write(order, arguments) | ({"chart": one_of(charts[-1:])} if charts else {})


def _validate(order: Subject, arguments: Arguments) -> Arguments:
    if "emails" in arguments and (
        fitting := [name for name in order.labels if "mail" in name.lower()]
    ):
        arguments["emails"] = some_of(fitting)
    rules = [name for name in OPTIONS["validate_table"] if name in arguments]
    if len(rules) > 1:  # a cue such as "has a" may belong to another rule
        arguments |= {name: arguments[name] | {"required": False} for name in rules}
    return arguments if rules else arguments | {"conditions": {"required": True}}


def _two_tables(order: Subject, arguments: Arguments) -> Arguments:
    ask = order.ask
    named = [name for name in order.frames if mentioned(name, ask.clause)]
    named.sort(key=lambda name: ask.clause.lower().find(name.lower().removesuffix("s")))
    is_chained = order.position.table or ask.points_back
    tables = list(dict.fromkeys([*order.subjects, *named] if is_chained else named))
    tables = (
        tables if len(tables) > 1 else list(dict.fromkeys([*order.position.worked_on, *tables]))
    )
    if len(tables) < 2:
        return {name: part for name, part in arguments.items() if name not in ("left", "right")}
    if ask.tool.name == "stack_tables":
        return {"frames": one_of([tables])}
    left, right = (tables[0], tables[-1]) if is_chained else tables[:2]
    if ask.tool.name == "join_tables" and not is_chained and ask.says(r"\b(?:to|onto|into)\b"):
        # "Join customers to orders" and "orders to customers" both keep the orders.
        left, right = sorted(
            (left, right), key=lambda name: -(glimpse(order.frames[name]).rows or 1e18)
        )
    own, others = column_names(order.frames[left]), column_names(order.frames[right])
    shared = [label for label in own if label.lower() in map(str.lower, others)]
    keys = [label for label in shared if mentioned(label, ask.clause)]
    arguments |= {
        "left": one_of([left]),
        "right": one_of([right]),
        "on": some_of(keys or shared or own),
    }
    return arguments | ({} if shared else {"right_on": some_of(others)})


def _chart(order: Subject, arguments: Arguments) -> Arguments:
    from nbagent.charts.choosing import plain_chart

    kinds = arguments.get("kind", {}).get("enum", [None])
    if len(order.subjects) == 1 and (
        plain := plain_chart(order.frames[order.subjects[0]], kinds[0])
    ):
        arguments.pop("aggregate", None)
        return arguments | {name: one_of([value]) for name, value in plain.items()}
    arguments["x"] = one_of(order.labels) | {"required": kinds != ["box"]}
    if kinds != ["histogram"]:
        arguments["y"] = some_of(order.labels) | {
            "required": kinds[0] in ("scatter", "box", "heatmap")
        }
    splits = r"colou?r|split|for each|\bper\b" + r"|\bby\b" * (kinds[0] in ("histogram", "scatter"))
    if kinds == ["heatmap"] or (kinds != ["box"] and order.ask.says(splits)):
        arguments["color"] = {"enum": order.labels}
    return arguments


def _map(order: Subject, arguments: Arguments) -> Arguments:
    kind = re.search(CHECKED_KIND, order.ask.clause.lower())
    if kind and order.ask.says("^(?:validate|check|verify)"):
        checking = {"tool": "validate", "args": {"kind": kind[1]}, "into": f"{kind[1]}_is_valid"}
        return arguments | {name: one_of([value]) for name, value in checking.items()}
    tools = order.ask.value_tools
    if len(tools) == 1 and tool_of(order.ask.clause):
        arguments["args"] = other_arguments(tools[0], order.ask.clause, order.named)
        arguments |= {"column": one_of(order.named)} if order.named else {}
        if order.named and not order.ask.says(r"\b(?:called|named|as)\b"):
            arguments["into"] = one_of(new_name(c, order.ask.clause) for c in order.named)
    return arguments | {"tool": one_of(tool.name for tool in tools)}


def _database_write(order: Subject, arguments: Arguments) -> Arguments:
    places = (
        re.findall(rf"[\w./~-]+{DATABASE_FILE}", order.ask.clause)
        or order.position.workspace.databases
    )
    return arguments | ({"database": one_of(places)} if places else {})


SPECIAL: dict[str, Callable[[Subject, Arguments], Narrowing]] = {
    "read_table": _read,
    "write_table": _write,
    "save_chart": _save_chart,
    "convert_column": tidy_arguments.convert,
    "dedupe": tidy_arguments.dedupe,
    "clean_text": tidy_arguments.named_columns,
    "drop_missing": tidy_arguments.named_columns,
    "fill_missing": tidy_arguments.fill,
    "validate_table": _validate,
    **dict.fromkeys(("join_tables", "compare_tables", "stack_tables"), _two_tables),
    "pivot": tidy_arguments.pivot,
    "unpivot": tidy_arguments.unpivot,
    "chart": _chart,
    "map_column": _map,
    "database_write": _database_write,
}
