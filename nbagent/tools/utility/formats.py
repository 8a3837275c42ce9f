"""Numbers, dates and colours as people read them."""

import colorsys
import re
from decimal import ROUND_HALF_UP, Decimal, DecimalException, localcontext
from typing import Annotated, Literal

from pydantic import Field

from nbagent.core.errors import ToolError
from nbagent.core.wording import shorten
from nbagent.tools.builtin import on_values
from nbagent.tools.utility.dates import moment_of

_NUMBER = r"\s*(\d+(?:\.\d+)?)[%°]?\s*"
_TRIPLE = re.compile(rf"(rgb|hsl)?\(?{_NUMBER}[, ]{_NUMBER}[, ]{_NUMBER}\)?")


def _red_green_blue(color: str) -> tuple[float, ...]:
    from matplotlib.colors import CSS4_COLORS, to_rgb

    text = color.strip().lower()[:60]
    if triple := _TRIPLE.fullmatch(text):
        scales = (360, 100, 100) if triple[1] == "hsl" else (255, 255, 255)
        one, two, three = (float(n) / s for n, s in zip(triple.groups()[1:], scales, strict=True))
        if max(one, two, three) <= 1:
            return colorsys.hls_to_rgb(one, three, two) if triple[1] == "hsl" else (one, two, three)
    code = str(CSS4_COLORS.get(text.replace(" ", ""), text)).removeprefix("#")
    if re.fullmatch(r"(?i)(?:[\da-f]{3}){1,2}", code):
        return to_rgb(f"#{code}")
    raise ToolError(
        f"{shorten(color, 40)} is no colour. Write #ff8000, rgb(255, "
        "128, 0), hsl(30, 100%, 50%) or a name."
    )


@on_values(
    "utility",
    r"\b(?:rgb|hsl)\b|#[\da-f]{6}\b|hex (?:code|colou?r)|colou?r code",
    color="#ff8000",
    to="rgb",
)
def color_convert(color: str, to: Literal["hex", "rgb", "hsl"]) -> str:
    """Spell a colour as hex, rgb or hsl. It may be given by its CSS name."""
    shares = _red_green_blue(color)
    levels = [int(share * 255 + 0.5) for share in shares]
    hue, lightness, saturation = colorsys.rgb_to_hls(*shares)
    return {
        "hex": f"#{bytes(levels).hex()}",
        "rgb": f"rgb({', '.join(map(str, levels))})",
        "hsl": f"hsl({hue * 360:.0f}, {saturation:.0%}, {lightness:.0%})",
    }[to]


@on_values(
    "utility",
    r"\blocale|\b[a-z]{2}_[A-Z]{2}\b|(?:format|writ|spell)\w*\b.{0,40}\b(?:currency|german|french|spanish|italian|japanese|indian|swiss)",
    value=1234.5,
    locale="de_DE",
    kind="currency",
    currency="EUR",
)
def locale_format(
    value: int | float | str,
    locale: str,
    kind: Literal["number", "currency", "percent", "date"] = "number",
    currency: str | None = None,
) -> str:
    """Write a number, an amount, a fraction as a percentage, or a date, as a locale does."""
    from babel import Locale, UnknownLocaleError, dates, numbers

    try:
        place = Locale.parse(locale.strip().replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        raise ToolError(
            f"There is no locale {shorten(locale, 40)}. Write one such as de_DE."
        ) from None
    if kind == "date":
        return dates.format_date(moment_of(str(value)).date(), "long", place)
    if kind == "currency" and not numbers.is_currency((currency or "").upper()):
        raise ToolError("Give the currency's code, such as EUR.")
    try:
        with localcontext(rounding=ROUND_HALF_UP):
            if kind == "currency":
                return numbers.format_currency(
                    Decimal(str(value)), str(currency).upper(), locale=place
                )
            write = numbers.format_percent if kind == "percent" else numbers.format_decimal
            return write(Decimal(str(value)), locale=place, decimal_quantization=False)
    except DecimalException:
        raise ToolError(
            f"{shorten(str(value), 40)} is no plain number of up to 28 digits."
        ) from None


@on_values(
    "utility",
    r"humani[sz]e|human.?(?:readable|friendly)|readable "
    r"(?:size|duration|number)|\bordinal|\d+ (?:bytes|seconds) (?:as|in)",
    value=1500000,
    kind="bytes",
)
def humanize(
    value: Annotated[float, Field(gt=-1e18, lt=1e18)],
    kind: Literal["number", "bytes", "seconds", "ordinal"],
) -> str:
    """Write a number, a size, a duration or a rank in English, as in 1.5 MB."""
    from humanize import intword, naturalsize, ordinal, precisedelta

    if kind == "seconds":
        if abs(value) > 1e13:
            raise ToolError("That is too long for a duration.")
        return "minus " * (value < 0) + precisedelta(abs(value))
    if kind == "ordinal" and (value % 1 or value < 0):
        raise ToolError("A rank is a whole number from 0 up.")
    if kind == "number":
        return intword(value) if abs(value) >= 1000 else f"{value:g}"
    return naturalsize(value) if kind == "bytes" else ordinal(int(value))
