"""Jinja templates, in its sandbox and in a process of their own, which bounds their memory."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from nbagent.core.errors import ToolError
from nbagent.core.params import Text
from nbagent.core.wording import one_line, shorten
from nbagent.tools.builtin import on_values

_SECONDS = 5


@on_values("text", r"template|jinja|mail merge", template="Dear {{ name }}", values={"name": "Ada"})
def template_render(
    template: Text, values: dict[str, Any] | None = None, html: bool = False
) -> str:
    """Fill in a Jinja template. With `html`, the values are escaped."""
    job = json.dumps([template, values or {}, html], default=str).encode()
    command = [sys.executable, "-P", str(Path(__file__).with_name("rendering.py"))]
    try:
        ended = subprocess.run(
            command, input=job, capture_output=True, timeout=_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        raise ToolError(f"The template ran for over {_SECONDS} s.") from None
    if ended.returncode:
        cause = ended.stderr.decode(errors="replace") or "it was killed"
        raise ToolError(f"The template failed: {shorten(one_line(cause), 200)}")
    return str(json.loads(ended.stdout))
