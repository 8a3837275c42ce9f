"""The addresses that a tool may connect to."""

from concurrent.futures import wait

from nbagent.core.addresses import Address, Target, look_up
from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError

_POLL_SECONDS = 0.02


def checked_addresses(target: Target, context: ToolContext) -> list[Address]:
    """Connect to these, and never to the name: a second lookup may give another answer."""
    context._bounds.check_name(target)
    found = look_up(target)
    while not wait([found], _POLL_SECONDS).done:
        context.check()
    try:
        addresses = found.result()
    except OSError as error:
        raise ToolError(f"{error}.") from error
    context._bounds.check_addresses(target, addresses)
    return addresses
