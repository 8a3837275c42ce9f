"""What a write would change in a file, short enough for the approval card."""

import difflib
from pathlib import Path

from nbagent.core.access import display_path
from nbagent.core.wording import byte_size, plural, shorten

# difflib's time grows faster than the square of the lines.
_MOST_LINES_COMPARED = 1000
_MOST_BYTES_COMPARED = 1_000_000
_MOST_LINES_SHOWN = 40
_LONGEST_LINE_SHOWN = 200


def changes(path: Path, content: str) -> str:
    size, new_size = path.stat().st_size if path.exists() else 0, len(content.encode())
    sizes = f"{display_path(path)}: {byte_size(size)} now, {byte_size(new_size)} afterwards."
    if max(size, new_size) > _MOST_BYTES_COMPARED:
        return f"{sizes} That is too much to compare."
    try:
        old = path.read_bytes().decode() if size else ""
    except (OSError, UnicodeError):
        return f"{sizes} It cannot be read as text, so there is no diff."
    if old == content:
        return f"{sizes} No line changes."
    before, after = old.splitlines(), content.splitlines()
    if before == after:
        return f"{sizes} Only the line endings change."
    first = max(_same_at_the_start(before, after) - 1, 0)
    last = max(_same_at_the_start(before[first:][::-1], after[first:][::-1]) - 2, 0)
    heading = f"{sizes} {plural(len(before), 'line')} now, {len(after):,} afterwards."
    before, after = before[first : len(before) - last], after[first : len(after) - last]
    if max(len(before), len(after)) > _MOST_LINES_COMPARED:
        return f"{heading} That is too much to compare."
    # Without the headers, whose line numbers would count from `first`.
    diff = list(difflib.unified_diff(before, after, n=1, lineterm=""))[3:]
    shown = [
        "…" if line.startswith("@@") else shorten(line, _LONGEST_LINE_SHOWN)
        for line in diff[:_MOST_LINES_SHOWN]
    ]
    if len(diff) > len(shown):
        shown.append(f"… and {plural(len(diff) - len(shown), 'more line')}")
    return "\n".join([heading, *shown])


def _same_at_the_start(before: list[str], after: list[str]) -> int:
    differing = (i for i, (a, b) in enumerate(zip(before, after, strict=False)) if a != b)
    return next(differing, min(len(before), len(after)))
