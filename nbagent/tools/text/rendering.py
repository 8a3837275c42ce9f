"""The process that renders one template, from JSON to JSON. It imports nothing of nbagent."""

import json
import sys
from contextlib import suppress

from jinja2 import StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

_MOST_BYTES = 500_000_000
_LONGEST_RESULT = 50_000_000


def main() -> None:
    with suppress(ImportError, ValueError, OSError):  # not on Windows or macOS
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MOST_BYTES, _MOST_BYTES))
    try:
        template, values, html = json.load(sys.stdin)
        jinja = ImmutableSandboxedEnvironment(
            undefined=StrictUndefined, autoescape=html, keep_trailing_newline=True
        )
        if len(text := jinja.from_string(template).render(values)) > _LONGEST_RESULT:
            raise MemoryError
        json.dump(text, sys.stdout)
    except MemoryError:
        sys.exit("its result is too large.")
    except Exception as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
