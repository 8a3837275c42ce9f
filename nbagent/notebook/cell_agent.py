"""The agent for one cell: the notebook's or a named one, under the settings and the flags."""

import copy
import inspect
from dataclasses import replace
from typing import Any

from nbagent.agent import Agent, as_model
from nbagent.core.access import Access
from nbagent.core.conversation import Conversation
from nbagent.core.errors import NbagentError
from nbagent.core.model import Model
from nbagent.core.policy import Policy
from nbagent.core.tool import Tool, matches
from nbagent.core.wording import suggestion
from nbagent.notebook.flags import Flags
from nbagent.tools.catalog import catalog, choice_names, select


def agent_names(namespace: dict[str, Any]) -> list[str]:
    return [n for n, v in namespace.items() if isinstance(v, Agent) and not n.startswith("_")]


def own_tools(namespace: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in namespace.items()
        if (isinstance(value, Tool) or inspect.isfunction(value)) and not name.startswith("_")
    }


def _named_agent(name: str, namespace: dict[str, Any]) -> Agent:
    agent = namespace.get(name)
    if not isinstance(agent, Agent):
        hint = suggestion(name, agent_names(namespace))
        raise NbagentError(f"--agent: the notebook has no Agent named {name}. {hint}")
    return agent


def _tools(entries: list[str], default: list[Tool], namespace: dict[str, Any]) -> dict[str, Tool]:
    own = own_tools(namespace)
    chosen: list[object] = [*default] if entries[0].startswith("+") else []
    for name in (entry.removeprefix("+") for entry in entries):
        if name.isidentifier() and name not in own and name not in choice_names():
            hint = suggestion(name, [*choice_names(), *own])
            raise NbagentError(f"--tools: there is no tool {name}. {hint}")
        chosen.append(own.get(name, name))
    return select(chosen)


def _setting(settings: Any, name: str, kind: type) -> tuple[Any, ...]:
    # Checked here: %config only logs a wrong type, and the cell would run without its rules.
    value = getattr(settings, name)
    if value is not None and not isinstance(value, kind):
        raise NbagentError(f"AgentMagics.{name} must be a nbagent.{kind.__name__}, not {value!r}.")
    return () if value is None else (value,)


def agent_for(
    flags: Flags, settings: Any, conversation: Conversation, namespace: dict[str, Any]
) -> Agent:
    """Changing it changes nothing else. A named agent carries on its own conversation."""
    variable = namespace.get(flags.model or "")
    model = variable if isinstance(variable, Model) else flags.model
    if flags.agent:
        agent = copy.copy(_named_agent(flags.agent, namespace))
        agent._model = as_model(model or agent._model)
    else:
        agent = Agent(model or settings.model)
        agent._conversation = conversation
    if flags.tools:
        agent._tools = _tools(flags.tools, agent.tools, namespace)
    agent._instructions = "\n".join(filter(None, (agent._instructions, settings.instructions)))
    rules = agent._rules
    agent._rules = replace(
        rules,
        policies=rules.policies + _setting(settings, "policy", Policy),
        accesses=rules.accesses + _setting(settings, "access", Access),
    )

    known = [*agent.tools, *catalog()]
    for pattern in flags.approve:
        if not any(matches(pattern, tool) for tool in known):
            hint = suggestion(pattern, (tool.name for tool in known))
            raise NbagentError(f"--approve: there is no tool {pattern}. {hint}")
    return agent
