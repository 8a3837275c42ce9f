"""The flags at the start of an `%agent` line. All after them is the prompt, as typed."""

import keyword
import re
from dataclasses import dataclass, field

from nbagent.core.errors import NbagentError
from nbagent.core.wording import suggestion

# Each flag with an example of its value.
FLAGS = {
    "-o": "result",
    "-i": "orders,year",
    "--model": "qwen3:4b",
    "--tools": "sql,calculator",
    "--approve": "write_table",
    "--agent": "my_agent",
    "--new": None,
    "--fresh": None,
    "--think": None,
    "--dry-run": None,
    "--strict": None,
}

_FLAG = re.compile(r"\s*((?:--?|[–—])[A-Za-z][\w-]*|--(?=\s))(=?)")
_VALUE = re.compile(r"""\s*(?:"([^"]+)"|'([^']+)'|((?!-)[^\s,]+(?:\s*,\s*(?!-)[^\s,]+)*),?)""")


@dataclass
class Flags:
    output: str | None = None
    inputs: list[str] = field(default_factory=list)
    model: str | None = None
    tools: list[str] = field(default_factory=list)
    approve: list[str] = field(default_factory=list)
    agent: str | None = None
    new: bool = False
    fresh: bool = False
    think: bool = False
    dry_run: bool = False
    strict: bool = False
    # The names after the first, in `-o good,bad`.
    further_outputs: tuple[str, ...] = ()

    @property
    def outputs(self) -> tuple[str, ...]:
        return (self.output, *self.further_outputs) if self.output else ()


def parse(line: str, body: str | None) -> tuple[Flags, str]:
    """The flags and the prompt. `body` is None for the one-line form."""
    given: dict[str, list[str]] = {}
    position = 0
    while match := _FLAG.match(line, position):
        flag, position = match[1], match.end()
        if flag == "--":
            break
        if flag not in FLAGS:
            raise NbagentError(f"Unknown flag {flag}. {suggestion(flag, FLAGS)}")
        values = given.setdefault(flag, [])
        if FLAGS[flag]:
            if not (value := _VALUE.match(line, position)):
                raise NbagentError(f"{flag} needs a value, as in {flag} {FLAGS[flag]}.")
            values.append(value[1] or value[2] or value[3])
            position = value.end()

    rest, below = line[position:].strip(), (body or "").strip()
    if below and rest and (" " not in rest or FLAGS.keys() & set(rest.split())):
        raise NbagentError(
            f"Unexpected {rest.split()[0]} among the flags. Separate names with commas, "
            "and write the prompt on the lines below."
        )
    prompt = "\n".join(filter(None, (rest, below)))
    if not prompt:
        raise NbagentError("The prompt is empty. Write what you want after the flags, in words.")
    return _flags(given), prompt


def stray_flag(prompt: str) -> str | None:
    return next((word for word in prompt.split() if word in FLAGS), None)


def _flags(given: dict[str, list[str]]) -> Flags:
    def names(flag: str) -> list[str]:
        return [name.strip() for value in given.get(flag, []) for name in value.split(",")]

    def single(flag: str, values: list[str]) -> str | None:
        if len(values) > 1:
            raise NbagentError(f"{flag} takes one value, and got {len(values)}. Keep one.")
        return values[0] if values else None

    single("-o", given.get("-o", []))
    outputs = names("-o")
    for name in outputs:
        if not name.isidentifier() or keyword.iskeyword(name) or name == "_agent":
            raise NbagentError(
                f"-o needs a variable name, and {name} cannot be one. Choose another."
            )
        if outputs.count(name) > 1:
            raise NbagentError(f"-o has {name} twice. Give each table a name of its own.")
    return Flags(
        output=next(iter(outputs), None),
        further_outputs=tuple(outputs[1:]),
        inputs=names("-i"),
        model=single("--model", given.get("--model", [])),
        tools=names("--tools"),
        approve=names("--approve"),
        agent=single("--agent", names("--agent")),
        new="--new" in given,
        fresh="--fresh" in given,
        think="--think" in given,
        dry_run="--dry-run" in given,
        strict="--strict" in given,
    )
