"""Running the programs that Access lists."""

import os
import shlex

from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.params import Argv
from nbagent.core.risk import SideEffect
from nbagent.core.secret import masked
from nbagent.core.tool import Traits
from nbagent.core.wording import plural
from nbagent.tools.builtin import builtin
from nbagent.tools.io.process import run_program
from nbagent.tools.time_limit import LONGEST_SECONDS, access_timeout

_MOST_OUTPUT = 1_000_000
_END_SHOWN_OF_A_FAILURE = 250


def _planned_run(argv: list[str]) -> str:
    if os.name != "posix":
        raise ToolError("Programs can be run only on Linux and macOS.")
    if not os.path.isabs(argv[0]) or not os.path.isfile(argv[0]):
        raise ToolError(f"{argv[0]} is not installed.")
    # Masked first, since quoting could respell a secret.
    return f"run {shlex.join(map(masked, argv))}"


def _ending(label: str, text: str) -> str:
    text = masked(text).strip()
    cut = "…" if len(text) > _END_SHOWN_OF_A_FAILURE else ""
    return f"\n{label}: {cut}{text[-_END_SHOWN_OF_A_FAILURE:]}" if text else ""


@builtin(
    "io",
    Traits({"argv": ["wc", "-l", "notes.txt"]}, effect=_planned_run),
    side_effect=SideEffect.IRREVERSIBLE,
    idempotent=False,
    timeout=LONGEST_SECONDS,
)
def shell_exec(argv: Argv, context: ToolContext) -> dict[str, str]:
    """Run a program. argv is its name and then each argument. There is no shell, so no | or *."""
    name, bounds = os.path.basename(argv[0]), context._bounds
    limit = min(_MOST_OUTPUT, bounds.max_response_size)
    try:
        with access_timeout(name, context):
            code, out, err = run_program(argv, bounds.environment(), limit, context.check)
    except OSError as error:
        raise ToolError(f"{name} could not be started: {error.strerror}.") from error
    if code:
        how = f"was ended by signal {-code}" if code < 0 else f"failed with exit code {code}"
        raise ToolError(f"{name} {how}.{_ending('stderr', err.text)}{_ending('stdout', out.text)}")
    if dropped := out.dropped + err.dropped:
        context.warn(f"{plural(dropped, 'byte')} from the middle of {name}'s output are left out.")
    return {"stdout": out.text, "stderr": err.text}
