"""Units of measure, and networks."""

import ipaddress
import re
from functools import cache
from typing import Any

from pydantic import FiniteFloat

from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.wording import one_line, shorten
from nbagent.tools.builtin import on_values

# To pint, C is a coulomb and KB is nothing.
_EVERYDAY = {"c": "degC", "f": "degF", "kb": "kB", "kmh": "km/h", "sqft": "ft**2", "sqm": "m**2"}
_EVERYDAY |= {
    "mbps": "Mbit/s",
    "kbps": "kbit/s",
    "gbps": "Gbit/s",
    "kwh": "kWh",
    "mpg": "mile/gallon",
}
_IN_THIS_CASE = {
    "mb": "MB",
    "gb": "GB",
    "tb": "TB",
    "mt": "tonne",
    "MT": "tonne",
    "NM": "nmi",
    "Cal": "kcal",
}
_UNIT = re.compile(r"(?:(?:[^\W\d]|[°²³%])+(?:(?:\^|\*\*)?-?\d)?(?:\s*[/*\s]\s*|$)){1,8}")
_AMERICAN = re.compile(r"gallon|quart|pint|cup|fluid_ounce|ton|hundredweight")
_NAMES = (
    r"(?:km|kilo\w+|miles?|met(?:er|re)s?|cm|mm|f[eo]{2}t|inch(?:es)?|kg|grams?|lbs?|pounds?"
    r"|ounces?|oz|lit(?:er|re)s?|gallons?|°?[cf]|celsius|fahrenheit|kelvin|mph|knots?|acres?"
    r"|hectares?|[kmgt]i?b|kwh|joules?|psi|bar)"
)


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


def _unit(written: str) -> Any:
    import pint

    text = re.sub(r"(?i)^degrees? (?=[cf])", "", written.strip())
    text = re.sub(
        r"(?<=[^\W\d])(\d)\b", r"**\1", _EVERYDAY.get(text.lower(), _IN_THIS_CASE.get(text, text))
    )
    for spelling in (
        (text, text.lower(), text.lower().replace(" ", "_"))
        if len(text) < 60 and _UNIT.fullmatch(text)
        else ()
    ):
        try:
            return _registry().parse_units(spelling)
        except (pint.PintError, ValueError):
            continue
    raise ToolError(f"There is no unit {shorten(written, 40)}. Currencies cannot be converted.")


@on_values(
    "numeric",
    rf"convert\w* (?:the )?units?|(?<![a-z]){_NAMES} (?:to|in|into) "
    rf"(?:\w+ )?{_NAMES}\b|how many {_NAMES}\b",
    value=5,
    source="km",
    target="mile",
)
def unit_convert(value: FiniteFloat, source: str, target: str, context: ToolContext) -> float:
    """Convert between units of measure."""
    import pint

    units = _unit(source), _unit(target)
    if "hertz" in str(units) and re.search("revolution|radian", str(units)):
        raise ToolError("Hertz could be turns or radians a second. Convert to rps or rad/s.")
    context._notes.append(f"From {units[0]} to {units[1]}.")
    try:
        converted = _registry().Quantity(value, units[0]).to(units[1]).magnitude
    except pint.PintError as error:
        raise ToolError(shorten(one_line(error), 200)) from error
    context._notes += [
        f"That is the US {unit}." for unit in units if _AMERICAN.fullmatch(str(unit))
    ]
    return (
        float(f"{converted:.13g}") if abs(converted) > 1e-12 or "degree" not in str(units) else 0.0
    )


@on_values("numeric", r"subnet|\bcidr\b|netmask|\d+\.\d+\.\d+\.\d+/\d", network="10.0.0.0/24")
def ip_calc(network: str, address: str | None = None) -> dict[str, Any]:
    """Describe an IP network, and say whether it holds an address."""
    try:
        net = ipaddress.ip_network(network.strip(), strict=False)
        held = (
            {}
            if address is None
            else {"holds_address": ipaddress.ip_address(address.strip()) in net}
        )
    except ValueError as error:
        raise ToolError(f"{shorten(str(error), 200)}.") from error
    reserved = (2 if net.version == 4 else 1) * (net.num_addresses > 2)
    return {
        "network": str(net),
        "netmask": str(net.netmask),
        "first": str(net.network_address),
        "last": str(net.broadcast_address),
        "addresses": net.num_addresses,
        "hosts": net.num_addresses - reserved,
        "private": net.is_private,
        **held,
    }
