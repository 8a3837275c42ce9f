"""Tab completion of flags, their values, and the names of frames and columns in a prompt."""

import re
from collections.abc import Iterable
from typing import Any

from IPython.core.completer import CompletionContext, SimpleCompletion, context_matcher

from nbagent.core.frames import labels_of
from nbagent.notebook.flags import FLAGS
from nbagent.notebook.magics import AgentMagics
from nbagent.notebook.variables import public_frames

_FLAG_BEING_FILLED = re.compile(r"\s(-[\w-]+)[\s=]+(?:[^\s,]+,\s*)*\+?$")


def _values(flag: str, magics: AgentMagics) -> Iterable[str]:
    from nbagent.models.registry import KNOWN
    from nbagent.notebook.cell_agent import agent_names, own_tools
    from nbagent.tools.catalog import catalog, choice_names

    namespace = magics.state.namespace
    match flag:
        case "-i":
            return [*public_frames(namespace), *magics.state.variables.parameter_names()]
        case "--model":
            return KNOWN
        case "--tools":
            return [*choice_names(), *own_tools(namespace)]
        case "--approve":
            return [*(tool.name for tool in catalog()), *own_tools(namespace)]
        case "--agent":
            return agent_names(namespace)
    return public_frames(namespace)


def _candidates(head: str, fragment: str, cell: str, magics: AgentMagics) -> Iterable[str] | None:
    """`head` is the line before the fragment. None leaves the completion to IPython."""
    if re.fullmatch(r"\s*%nbagent\s+", head):
        from nbagent.notebook.commands import COMMANDS

        return COMMANDS
    if re.match(r"\s*%%?agent\s", head):
        if fragment.startswith("-"):
            return FLAGS
        if (filling := _FLAG_BEING_FILLED.search(head)) and FLAGS.get(filling[1]):
            return _values(filling[1], magics)
    elif not re.match(r"\s*%%agent\s", cell) or fragment.startswith("%"):
        return None
    frames = public_frames(magics.state.namespace)
    return [*frames, *(str(label) for frame in frames.values() for label in labels_of(frame))]


def matcher_for(magics: AgentMagics) -> Any:
    @context_matcher(identifier="nbagent", priority=100)  # type: ignore[untyped-decorator]
    def complete(context: CompletionContext) -> Any:
        typed = context.text_until_cursor
        fragment = re.split(r"[\s,=+]", typed)[-1]
        found = _candidates(typed.removesuffix(fragment), fragment, context.full_text, magics)
        if found is None:
            return {"completions": []}
        fitting = (name for name in dict.fromkeys(found) if name.startswith(fragment))
        return {
            "completions": [SimpleCompletion(name, type="param") for name in fitting],
            "matched_fragment": fragment,
            "suppress": True,
        }

    return complete
