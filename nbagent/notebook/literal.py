"""Getting a prompt past IPython, which would read `?` as help and strip `>>>`."""

import re

_CELL = re.compile(r"\s*%%(agent|nbagent)(?=\s)([^\n]*)\n(.*)", re.DOTALL)
_LINE = re.compile(r"([ \t]*)%agent[ \t]+([^\n]*)\n")


def keep_prompts_literal(lines: list[str]) -> list[str]:
    """An IPython cleanup transformer, which has to run first."""
    text = "".join(lines)
    if cell := _CELL.fullmatch(text):
        # IPython itself rejects an empty body, with an error that does not fail the cell.
        body = cell[3] or "\n"
        return [f"get_ipython().run_cell_magic({cell[1]!r}, {cell[2].strip()!r}, {body!r})\n"]
    if text.lstrip().startswith("%%"):
        return lines
    kept, open_quote = [], None
    for line in lines:
        if not open_quote and (magic := _LINE.fullmatch(line)):
            kept.append(f"{magic[1]}get_ipython().run_line_magic('agent', {magic[2]!r})\n")
            continue
        kept.append(line)
        for quote in re.findall("\"\"\"|'''", line):
            open_quote = None if quote == open_quote else open_quote or quote
    return kept
