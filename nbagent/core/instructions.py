"""The lasting instructions that every request starts with."""

from nbagent.core.model import DECLINE

_BASE = f"""\
You are a data analyst's assistant. Get every number from a tool; never work it out yourself.
If the tables and tools cannot give what is asked, reply "{DECLINE}" and what is missing.
Once you have the result, reply in one short sentence. The user sees each table, so do not list it."""


def compose(own: str | None) -> str:
    return f"{_BASE}\n\nThe user's standing instructions:\n{own}" if own else _BASE
