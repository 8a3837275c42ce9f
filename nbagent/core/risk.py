"""How much harm a tool can do."""

from enum import IntEnum, StrEnum, auto

from nbagent.core.errors import NbagentError


class Risk(IntEnum):
    LOW = 1
    MEDIUM = 2
    HIGH = 3
    CRITICAL = 4


def as_risk(value: object) -> Risk:
    """A Risk, or its name in any letter case."""
    for risk in Risk:
        if value == risk or str(value).upper() == risk.name:
            return risk
    raise NbagentError(f"{value!r} is not a risk. Choose low, medium, high or critical.")


class SideEffect(StrEnum):
    NONE = auto()
    LOCAL_READ = auto()
    LOCAL_WRITE = auto()
    NETWORK_READ = auto()
    NETWORK_WRITE = auto()
    IRREVERSIBLE = auto()
    UNKNOWN = auto()


HARMLESS = frozenset({SideEffect.NONE, SideEffect.LOCAL_READ})
READS = HARMLESS | {SideEffect.NETWORK_READ}
WRITES = frozenset({SideEffect.LOCAL_WRITE, SideEffect.NETWORK_WRITE, SideEffect.IRREVERSIBLE})

DEFAULT_RISK = {
    SideEffect.NONE: Risk.LOW,
    SideEffect.LOCAL_READ: Risk.MEDIUM,
    SideEffect.NETWORK_READ: Risk.MEDIUM,
    SideEffect.LOCAL_WRITE: Risk.HIGH,
    SideEffect.NETWORK_WRITE: Risk.HIGH,
    SideEffect.IRREVERSIBLE: Risk.CRITICAL,
    # So that a risk ceiling holds back a function that says nothing about itself.
    SideEffect.UNKNOWN: Risk.HIGH,
}
