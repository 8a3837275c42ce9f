"""Reading from the web."""

from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.params import Url
from nbagent.core.risk import SideEffect
from nbagent.core.tool import Traits
from nbagent.core.wording import one_line, shorten
from nbagent.tools.builtin import builtin
from nbagent.tools.time_limit import LONGEST_SECONDS


def _planned_get(url: str) -> str:
    return f"fetch {url}"


@builtin(
    "net",
    Traits({"url": "https://example.com/rates.json"}, effect=_planned_get, outside=True),
    side_effect=SideEffect.NETWORK_READ,
    timeout=LONGEST_SECONDS,
)
def http_get(url: Url, context: ToolContext) -> str:
    """Fetch the text at a URL."""
    from nbagent.tools.net.fetch import fetch

    fetched = fetch(url, context)
    response, encoding = fetched.response, fetched.response.encoding or "utf-8"
    text = fetched.body.decode(encoding, errors="replace")
    if not response.is_success:
        status = f"{response.status_code} {response.reason_phrase}".strip()
        raise ToolError(f"{fetched.host} answered {status}. {shorten(one_line(text), 300)}".strip())
    if "\0" in text:
        kind = response.headers.get("content-type", "of no stated type")
        raise ToolError(f"The response is not text. It is {shorten(kind, 100)}.")
    if "\ufffd" in text:
        context.warn(f"Part of the response of {fetched.host} is not {encoding}, and shows as �.")
    return text.removeprefix("\ufeff")
