"""`%%agent`, `%agent` and `%nbagent`."""

from collections.abc import Hashable
from typing import Any

import traitlets
from IPython.core.magic import Magics, line_cell_magic, magics_class, no_var_expand

from nbagent.core.conversation import DEFAULT_RECORDS, Conversation
from nbagent.notebook.flags import parse
from nbagent.notebook.pump import someone_is_there
from nbagent.notebook.state import KernelState
from nbagent.notebook.variables import Variables


@magics_class
class AgentMagics(Magics):
    model = traitlets.Any(None, help="An id, a GGUF's path, hf:ORG/REPO or a URL.").tag(config=True)
    instructions = traitlets.Unicode("", help="Definitions that always hold.").tag(config=True)
    policy = traitlets.Any(None, help="A nbagent.Policy for every cell.").tag(config=True)
    access = traitlets.Any(None, help="A nbagent.Access for every cell.").tag(config=True)
    audit = traitlets.Any(None, help="The path of an audit file for every cell.").tag(config=True)
    strict = traitlets.Any(False, help="Whether every cell is --strict.").tag(config=True)
    replay = traitlets.Any("auto", help='"auto", "only" or "off".').tag(config=True)
    records = traitlets.Any(DEFAULT_RECORDS, help="The folder of recorded runs.").tag(config=True)

    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self.state = KernelState(shell, self, Variables(shell.user_ns))
        self._kernel: Any = getattr(shell, "kernel", None)
        request: Any = getattr(self._kernel, "get_parent", dict)()
        self._cell_id = request.get("metadata", {}).get("cellId")
        self._prompts_in_cell = 0

    def on_cell_start(self, info: Any) -> None:
        self._cell_id, self._prompts_in_cell = info.cell_id, 0
        self.state.cell_source = info.raw_cell

    @no_var_expand
    @line_cell_magic
    def agent(self, line: str, cell: str | None = None) -> None:
        """Ask about the notebook's DataFrames in plain words.

        %%agent [flags], with the prompt below it; or %agent [flags] PROMPT

          -o NAME        bind the result to NAME; -o good,bad also binds the rows set aside
          -i A,B         use only these frames; a number, text, date, path or list is a parameter,
                         and a SQLAlchemy engine a database
          --model ID     the model for this cell
          --tools A,B    tools in place of the default ones; +A adds to them
          --approve A,B  run these tools without asking
          --agent NAME   run the Agent that the notebook calls NAME, or the one in a .toml file
          --new          start a new conversation
          --fresh        ask the model again, in place of replaying the recorded run
          --think        let the model reason first
          --dry-run      show the calls, and run only pure ones and local reads
          --strict       fail at the first warning
        """
        from nbagent.notebook.cell import run_cell
        from nbagent.notebook.cell_agent import agent_for

        flags, prompt = parse(line, cell)
        agent = agent_for(flags, self.state)
        key = self._identify((line.strip(), prompt), agent._conversation)
        run_cell(self.state, agent, key, flags, prompt)

    def _identify(self, text: tuple[str, str], conversation: Conversation) -> Hashable:
        """The same key means the same cell, running again."""
        self._prompts_in_cell += 1
        if self._cell_id:
            return self._cell_id, self._prompts_in_cell
        # With no ids, the same text is the same cell. But a scheduled run never goes back:
        # there, text that came further up is another cell, unless it would undo its own -o.
        goes_back = self._kernel is None or someone_is_there(self._kernel)
        twin = 0
        while not (
            goes_back
            or not conversation.keys_after((text, twin))
            or self.state.variables.replaced_its_input((text, twin))
        ):
            twin += 1
        return text, twin

    @no_var_expand
    @line_cell_magic
    def nbagent(self, line: str, cell: str | None = None) -> Any:
        """Everything that is not a prompt.

        %nbagent status   the model, the conversation and the frames
        %nbagent models   the models, with their sizes
        %nbagent tools    the built-in tools; --category NAME, --max-risk RISK, --read-only
        %nbagent audit    counts, failures and times by tool; --calls lists every call
        %nbagent pending  the deferred calls; run N or drop N, where N may be all
        %nbagent edit     put the last run's calls in a cell; running that makes them its record
        %nbagent code     the conversation as Python; --last gives only the last cell
        %nbagent reset    forget the conversation
        %nbagent unload   free the model's memory
        """
        from nbagent.notebook.commands import run_command

        return run_command(line, cell, self.state)
