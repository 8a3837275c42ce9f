"""Which of an agent's tools a model is told of. Too many ruin a small model, and its speed."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from nbagent.core.agenda import Agenda
from nbagent.core.model import ToolSpec, Turn
from nbagent.core.pipeline import Pipeline
from nbagent.core.referring import Wording
from nbagent.core.secret import masked
from nbagent.core.tool import Tool
from nbagent.tools.orders.planning import Situation, items_for
from nbagent.tools.orders.values import cued, value_items

# With no more than this, the user has chosen them, and all are listed.
_FEW = 8


@dataclass(frozen=True)
class Offer:
    tools: tuple[ToolSpec, ...] = ()
    guide: str = ""
    agenda: Agenda = field(default_factory=Agenda)


def _parameter(name: str, schema: Mapping[str, Any], is_required: bool) -> str:
    plain = next(iter(schema.get("anyOf", ())), schema)
    choices = f": {'|'.join(plain['enum'])}" if "enum" in plain else ""
    return f"{name}{'?' * (not is_required)}{choices}"


def _manual(tool: Tool) -> str:
    required = tool.parameters.get("required", ())
    parameters = (_parameter(n, s, n in required) for n, s in tool.parameters["properties"].items())
    example = json.dumps({"name": tool.name, "arguments": tool._traits.example})
    return f"Tool {tool.name}({', '.join(parameters)}): {tool.description} For example: {example}"


def offer_for(turns: Sequence[Turn], wording: Wording, pipeline: Pipeline) -> Offer:
    offered = {tool.name: tool for tool in pipeline.offered}
    late = {name for name, tool in offered.items() if tool._traits.on_cue and len(offered) > _FEW}
    situation = Situation(wording, offered, pipeline.workspace, pipeline.bounds.readable())
    orders = items_for(situation)
    items = [
        replace(item, manual=_manual(offered[item.tool]) if item.tool in late else "")
        for item in orders or value_items(situation)
    ]
    planned = {item.tool for item in items}
    # A name that is also a plain word, such as random, has to be called for by its cue.
    spelled = late.intersection(re.findall(r"\w+", wording.prompt))
    named = {name for name in spelled if "_" in name or not offered[name]._traits.cue}
    named |= late & {*situation.hinted, *cued(situation, bool(orders))}
    used = {call.name for turn in turns for step in turn.steps for call in step.calls}
    agenda, guide = Agenda(items), [_manual(offered[name]) for name in sorted(named - planned)]
    if "database_query" in offered and (databases := situation.databases):
        from nbagent.databases.describe import describe_database
        from nbagent.databases.routing import routed

        agenda.mend = partial(routed, databases)
        files = {n: db for n, db in databases.items() if n not in pipeline.workspace.databases}
        guide += [describe_database(name, file, [wording.prompt]) for name, file in files.items()]
        used.add("database_query")
    specs = (
        ToolSpec(
            name, masked(tool.description), tool.parameters, tool._traits.fence, name not in late
        )
        for name, tool in offered.items()
        if name not in late or name in planned | named | used
    )
    return Offer(tuple(sorted(specs, key=lambda s: not s.listed)), masked("\n".join(guide)), agenda)
