"""Interest, loans and cash flows, in decimals."""

from decimal import ROUND_HALF_UP, Decimal, DecimalException
from itertools import pairwise
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.params import ColumnName, Frame
from nbagent.tools.builtin import on_values
from nbagent.tools.columns import numbers_of, values_of


def _as_fraction(rate: Any) -> Any:
    """A bare 5.5 is nearly always meant as 5.5%."""
    try:
        text = str(rate).strip()
        fraction = Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except DecimalException:
        return rate
    if fraction.is_finite() and fraction >= 1 and not text.endswith("%"):
        raise ValueError(
            f'for {text}% give {fraction / 100}, and for more than 100% a text such as "150%"'
        )
    return fraction


Rate = Annotated[Decimal, BeforeValidator(_as_fraction), Field(gt=-1)]
Years = Annotated[Decimal, Field(gt=0, le=1000)]
TimesAYear = Annotated[int, Field(ge=1, le=366)]


def _cents(amount: Decimal) -> Decimal:
    try:
        return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)
    except DecimalException:
        raise ToolError("The amount has over 26 digits.") from None


@on_values(
    "numeric",
    r"compound|\binterest\b|(?:invest|deposit|sav)\w*.*%.*years",
    principal=1000,
    rate=0.04,
    years=2,
)
def compound_interest(
    principal: Decimal, rate: Rate, years: Years, times_a_year: TimesAYear = 1
) -> dict[str, Decimal]:
    """The final amount, and the interest in it. A yearly rate of 4% is 0.04."""
    amount = _cents(principal * (1 + rate / times_a_year) ** (times_a_year * years))
    return {"amount": amount, "interest": _cents(amount - principal)}


@on_values(
    "numeric",
    r"\bloan|mortgage|amorti[sz]|monthly (?:re)?payment|instal+ment",
    principal=1000,
    rate=0.04,
    years=2,
)
def loan_payment(
    principal: Decimal, rate: Rate, years: Years, times_a_year: TimesAYear = 12
) -> Decimal:
    """Each level payment of a loan, monthly by default. A yearly rate of 4% is 0.04."""
    each, count = rate / times_a_year, times_a_year * years
    share = 1 - (1 + each) ** -count
    return _cents(principal * each / share if share else principal / count)


def _flows(cashflows: list[Decimal] | None, frame: Any, column: str | None) -> list[Decimal]:
    values = values_of(frame, column, cashflows, "cashflows")
    if not len(values) or numbers_of(values, column).hasnans:
        raise ToolError("Give a cash flow for every period, with 0 where there is none.")
    return [Decimal(str(value)) for value in values]


@on_values("numeric", r"\bnpv\b|present value|discounted cash", rate=0.1, cashflows=[-100, 60, 60])
def npv(
    rate: Rate,
    cashflows: list[Decimal] | None = None,
    frame: Frame | None = None,
    column: ColumnName | None = None,
) -> Decimal:
    """Net present value. The first cash flow is today's, and is not discounted."""
    flows = enumerate(_flows(cashflows, frame, column))
    return _cents(sum((flow / (1 + rate) ** period for period, flow in flows), Decimal()))


@on_values("numeric", r"\birr\b|internal rate", cashflows=[-100, 60, 60])
def irr(
    context: ToolContext,
    cashflows: list[Decimal] | None = None,
    frame: Frame | None = None,
    column: ColumnName | None = None,
) -> float:
    """Internal rate of return for each period, as a fraction."""
    import pyxirr

    flows = [float(flow) for flow in _flows(cashflows, frame, column)]
    turns = sum(a != b for a, b in pairwise(flow > 0 for flow in flows if flow))
    if not turns or (rate := pyxirr.irr(flows)) is None:
        raise ToolError("No rate makes these worth 0. There must be both payments and receipts.")
    if turns > 1:
        context.warn(f"The cash flows change sign {turns} times, so other rates may fit too.")
    return rate
