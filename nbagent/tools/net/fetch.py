"""An HTTP GET within the bounds of Access, at every redirect and every address."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urljoin

import httpx2

from nbagent.core import event_loop
from nbagent.core.addresses import Address, Target, parse_url
from nbagent.core.context import ToolContext
from nbagent.core.errors import DeniedError, ToolError
from nbagent.core.wording import one_line, plural, shorten
from nbagent.tools.net.connecting import checked_addresses
from nbagent.tools.time_limit import access_timeout

_MOST_REDIRECTS = 10
_SECONDS_BEFORE_THE_NEXT_ADDRESS = 5


@dataclass(frozen=True)
class Fetched:
    host: str
    # Closed. Its status and headers are there to be read.
    response: httpx2.Response
    body: bytes


def fetch(url: str, context: ToolContext) -> Fetched:
    first = target = parse_url(url)
    limit = context._bounds.max_response_size
    with access_timeout(f"The request to {first.host}", context):
        for _ in range(_MOST_REDIRECTS + 1):
            context.check()
            try:
                if target.scheme not in ("http", "https"):
                    context._bounds.check_name(target)
                    raise ToolError(f"Only http and https can be fetched, not {target.scheme}.")
                addresses = checked_addresses(target, context)
            except DeniedError as error:
                if target is first:
                    raise
                raise DeniedError(f"The redirect was not followed: {error}") from None
            fetched = event_loop.run(_from_any(addresses, target, limit), context.check)
            if not fetched.response.has_redirect_location:
                return fetched
            target = _redirected(target, fetched.response.headers["location"])
    raise ToolError(f"{first.host} redirects more than {_MOST_REDIRECTS} times.")


def _redirected(target: Target, location: str) -> Target:
    try:
        return parse_url(urljoin(target.url, location))
    except ValueError:
        raise ToolError(f"{target.host} redirects to a URL that cannot be read.") from None


async def _from_any(addresses: Sequence[Address], target: Target, limit: int) -> Fetched:
    failure: Exception | None = None
    for address in addresses:
        patience = None if address == addresses[-1] else _SECONDS_BEFORE_THE_NEXT_ADDRESS
        try:
            return await _from(address, target, limit, patience)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            failure = error
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            failure = error
            break
    cause = shorten(one_line(failure), 300) or type(failure).__name__
    raise ToolError(f"The request to {target.host} failed: {cause}")


async def _from(address: Address, target: Target, limit: int, patience: float | None) -> Fetched:
    url = httpx2.URL(target.url)
    # A proxy would look the name up again, and .netrc would add the user's passwords. Of the
    # environment, only its choice of certificate authorities holds.
    client = httpx2.AsyncClient(
        trust_env=False,
        verify=httpx2.create_ssl_context(),
        timeout=httpx2.Timeout(None, connect=patience),
    )
    request = client.stream(
        "GET",
        url.copy_with(host=str(address)),
        headers={"Host": url.netloc.decode(), "User-Agent": "nbagent"},
        # The name that the certificate is verified against.
        extensions={"sni_hostname": target.host},
    )
    body = bytearray()
    async with client, request as response:
        if not response.has_redirect_location:
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > limit:
                    raise DeniedError(
                        f"The response of {target.host} is over the {plural(limit, 'byte')} of "
                        "Access(max_response_size=…)."
                    )
    return Fetched(target.host, response, bytes(body))
