"""Everyday tools."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo, available_timezones

from nbagent.core.errors import ToolError
from nbagent.core.tool import Traits
from nbagent.core.wording import suggestion
from nbagent.tools.builtin import builtin


def _zone(name: str) -> ZoneInfo:
    known = {zone.lower(): zone for zone in sorted(available_timezones())}
    if name.lower() not in known:
        raise ToolError(f"There is no time zone {name}. {suggestion(name, known.values())}")
    return ZoneInfo(known[name.lower()])


@builtin("utility", Traits({"timezone": "Europe/Oslo"}, look=True), idempotent=False)
def datetime_now(timezone: str = "local") -> dict[str, str]:
    """Today's date, weekday and time."""
    now = datetime.now(UTC).astimezone(None if timezone.lower() == "local" else _zone(timezone))
    return {
        "date": now.date().isoformat(),
        "weekday": now.strftime("%A"),
        "iso": now.isoformat(timespec="seconds"),
    }
