"""Which of an agent's tools a model is told of. Too many ruin a small model, and its speed."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from nbagent.core.agenda import Agenda, Item
from nbagent.core.model import ToolSpec, Turn
from nbagent.core.pasted import READERS
from nbagent.core.pipeline import Pipeline
from nbagent.core.referring import Wording
from nbagent.core.risk import SideEffect
from nbagent.core.searching import SEARCH, Search
from nbagent.core.secret import masked
from nbagent.core.tool import Tool
from nbagent.tools.checking import Checker
from nbagent.tools.finding.manuals import MOST_SHOWN, ROOM, fitting, manual, search, spec
from nbagent.tools.orders.likely import likely_tools
from nbagent.tools.orders.planning import items_for
from nbagent.tools.orders.situation import Situation
from nbagent.tools.orders.values import cued

# With no more than these, the user has chosen each, and all are listed.
_FEW, _FEW_OF_THEIR_OWN = 8, 12


@dataclass(frozen=True)
class Offer:
    tools: tuple[ToolSpec, ...] = ()
    guide: str = ""
    agenda: Agenda = field(default_factory=Agenda)
    search: Search | None = None


def _unlisted(tools: Collection[Tool]) -> set[str]:
    own = [tool for tool in tools if tool._traits.example is None]
    late = [tool for tool in tools if tool._traits.on_cue] if len(tools) > _FEW else []
    return {tool.name for tool in late + own * (len(own) > _FEW_OF_THEIR_OWN)}


def _added(tools: Collection[Tool], turns: Sequence[Turn]) -> list[str]:
    """One or two beyond the default profile were added for a purpose, so they are told of once."""
    added = [t for t in tools if t.category != "table" and t.side_effect is not SideEffect.NONE]
    told = "".join(turn.guide for turn in turns)
    return [t.name for t in added if len(added) <= MOST_SHOWN and f"Tool {t.name}(" not in told]


def _wanted(situation: Situation, items: Sequence[Item], turns: Sequence[Turn]) -> Iterator[str]:
    """The surest first."""
    tools = situation.tools
    for word in re.findall(r"[\w.-]*\w", situation.wording.prompt):
        # A name that is also a plain word, such as random, has to be called for by its cue.
        if word in tools and ("_" in word or not tools[word]._traits.cue):
            yield word
    yield from sorted(situation.hinted)
    yield from cued(situation, bool(items))
    # A plan of one step may have misread the prompt.
    if len(items) < 2 or situation.wording.pasted:
        yield from (tool.name for tool in likely_tools(situation))
    yield from _added(tools.values(), turns)


def _pasted(wording: Wording, items: Sequence[Item]) -> list[str]:
    if not wording.pasted or (items and items[0].tool in READERS.values()):
        return []
    references = ", ".join(f'{{"$ref": "{name}"}}' for name in wording.pasted)
    return [f"Never retype what is pasted. Give it to a tool as {references}."]


def offer_for(
    turns: Sequence[Turn], wording: Wording, pipeline: Pipeline, instructions: str
) -> Offer:
    offered = {tool.name: tool for tool in pipeline.offered}
    late = _unlisted(offered.values())
    situation = Situation(wording, offered, pipeline.workspace, pipeline.bounds.readable())
    items = [
        replace(item, manuals={n: manual(offered[n]) for n in item.tools if n in late})
        for item in items_for(situation)
    ]
    planned = {name for item in items for name in item.tools}
    wanted = dict.fromkeys(n for n in _wanted(situation, items, turns) if n in late - planned)
    room = ROOM - sum(len(text) for item in items[:1] for text in item.manuals.values())
    shown = list(fitting((offered[name] for name in wanted), room))
    used = {call.name for turn in turns for step in turn.steps for call in step.calls}
    used |= set(_added(offered.values(), ()))
    agenda, guide = (
        Agenda(items),
        [*map(manual, shown), *_pasted(wording, items)] if offered else [],
    )
    if "database_query" in offered and (databases := situation.databases):
        from nbagent.databases.describe import describe_database
        from nbagent.databases.routing import routed

        agenda.menders.append(lambda call, workspace, emit: routed(databases, call, workspace))
        files = {n: db for n, db in databases.items() if n not in pipeline.workspace.databases}
        guide += [describe_database(name, file, [wording.prompt]) for name, file in files.items()]
        used.add("database_query")
    if "sql" in offered and offered["sql"]._traits.fence:
        earlier = "\n".join(filter(None, [instructions, *(turn.prompt for turn in turns[:-1])]))
        checker = Checker(wording.prompt, earlier, pipeline)
        agenda.menders.append(checker.mended)
        agenda.check = checker.finding
        if not situation.databases:
            agenda.fit = checker.fit
    listed = [spec(tool, listed=True) for name, tool in offered.items() if name not in late]
    known = late & {*planned, *used, *(tool.name for tool in shown)}
    can_search = bool(late) and SEARCH.name not in offered
    return Offer(
        (*listed, *[SEARCH] * can_search, *(spec(t) for n, t in offered.items() if n in known)),
        masked("\n".join(guide)),
        agenda,
        partial(search, offered.values()) if can_search else None,
    )
