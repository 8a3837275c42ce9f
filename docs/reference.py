"""A MkDocs hook that writes the reference pages from the code."""

import inspect
import json
from collections.abc import Iterator

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

import nbagent
from nbagent.notebook.magics import AgentMagics


def _row(*cells: object) -> str:
    return "| " + " | ".join(" ".join(str(c).split()).replace("|", r"\|") for c in cells) + " |"


def _table(header: list[str], rows: list[list[object]]) -> str:
    return "\n".join(_row(*cells) for cells in (header, ["---"] * len(header), *rows))


def _magics() -> Iterator[str]:
    yield "# Magics"
    for title, magic in ("%%agent", AgentMagics.agent), ("%nbagent", AgentMagics.nbagent):
        yield f"## `{title}`\n\n```text\n{inspect.getdoc(magic)}\n```"
    yield "## `%config AgentMagics`"
    settings = AgentMagics.class_traits(config=True).items()
    rows = [[f"`{name}`", f"`{trait.default()!r}`", trait.help] for name, trait in settings]
    yield _table(["Setting", "Default", "Meaning"], rows)


def _tools() -> Iterator[str]:
    yield "# Built-in tools"
    for tool in nbagent.catalog():
        yield f"## `{tool.name}`\n\n{tool.description}"
        yield (
            f"Category `{tool.category}`, risk `{tool.risk.name}`, "
            f"side effect `{tool.side_effect.name}`."
        )
        required, rows = tool.parameters.get("required", []), []
        for name, schema in tool.parameters["properties"].items():
            shape = json.dumps({key: schema[key] for key in schema if key != "description"})
            needed = "Yes" if name in required else "No"
            rows.append([f"`{name}`", needed, f"`{shape}`", schema.get("description", "")])
        yield _table(["Parameter", "Required", "Schema", "Meaning"], rows)


def _python() -> Iterator[str]:
    yield "# Python"
    yield from (f"::: nbagent.{name}" for name in nbagent.__all__)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for name, blocks in ("magics", _magics()), ("tools", _tools()), ("python", _python()):
        files.append(File.generated(config, f"reference/{name}.md", content="\n\n".join(blocks)))
    return files
