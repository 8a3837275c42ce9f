"""Evaluating arithmetic as people type it, in decimals, so that 0.1 + 0.2 is 0.3."""

import ast
import decimal
import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import simpleeval

from nbagent.core.errors import ToolError

LONGEST_EXPRESSION = 2000
_CONTEXT = decimal.Context(prec=320, Emax=307, Emin=-307)
_SPELLINGS = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**"} | dict.fromkeys("$€£¥", ""))
_GROUPED = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?![\d,])")
_NUMBER = r"(?:\d+\.?\d*|\.\d+)"
# "10 % 3" is a remainder, while "15% * 80" and "15% of 80" are shares.
_PERCENT = re.compile(rf"({_NUMBER})\s*%(?!\s*[\d(.]|(?<=\s%)\s*-\d)(\s*of\b)?")
_ADDED_PERCENT = re.compile(
    rf"(?:(?<![\d.])(?!1\s*[-+])[\d.]+|\))\s*[-+]\s*{_NUMBER}%\s*(?:$|[-+),])"
)
_DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b")


def _through_float(function: Callable[..., float]) -> Callable[..., Decimal]:
    return lambda *numbers: Decimal(repr(function(*map(float, numbers))))


def _of_many(function: Callable[[Any], Any]) -> Callable[..., Any]:
    return lambda *numbers: function(numbers[0] if isinstance(numbers[0], tuple) else numbers)


def _round(number: Decimal, places: Decimal = Decimal(0)) -> Decimal:
    return number.quantize(Decimal(1).scaleb(-places), decimal.ROUND_HALF_UP)


def _floor_divide(a: Decimal, b: Decimal) -> Decimal:
    return Decimal(math.floor(a / b))


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "round": _round,
    "min": _of_many(min),
    "max": _of_many(max),
    "sum": _of_many(sum),
    "sqrt": Decimal.sqrt,
    "exp": Decimal.exp,
    "ln": Decimal.ln,
    "log10": Decimal.log10,
    **{n: _through_float(getattr(math, n)) for n in ("floor", "ceil", "log", "sin", "cos", "tan")},
}
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: _floor_divide,
    ast.Mod: lambda a, b: a - b * _floor_divide(a, b),
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def _without_grouping(text: str) -> str:
    def ungroup(match: re.Match[str]) -> str:
        if re.search(r"(?:min|max|sum|round|log)\s*\([^)]*$", text[: match.start()]):
            raise ToolError(f"{match[0]} may be one number or several. Put a space after a comma.")
        return match[0].replace(",", "")

    return _GROUPED.sub(ungroup, text)


def _as_python(expression: str) -> str:
    text = _without_grouping(expression.translate(_SPELLINGS).strip().rstrip("="))
    if _DATE.search(text):
        raise ToolError("Dates are not numbers. Use sql, with DATE '2020-01-31'.")
    if _ADDED_PERCENT.search(text):
        raise ToolError("Say what the percentage is of, as in 80 * (1 + 15%).")
    return _PERCENT.sub(lambda match: f"({match[1]} / 100){' *' if match[2] else ''}", text)


def _constant(node: ast.Constant) -> Decimal:
    if type(node.value) not in (int, float):
        raise ToolError(f"{node.value!r} is not a number.")
    return +Decimal(repr(node.value))


def evaluate(expression: str) -> int | float:
    if len(expression) > LONGEST_EXPRESSION:
        raise ToolError(f"The expression is longer than {LONGEST_EXPRESSION:,} characters.")
    names = {"pi": Decimal(repr(math.pi)), "e": Decimal(repr(math.e))}
    evaluator = simpleeval.SimpleEval(_OPERATORS, dict(_FUNCTIONS), names)
    evaluator.nodes = {
        kind: evaluator.nodes[kind] for kind in (ast.Name, ast.UnaryOp, ast.BinOp, ast.Call)
    } | {ast.Constant: _constant, ast.List: lambda node: tuple(map(evaluator._eval, node.elts))}
    try:
        with decimal.localcontext(_CONTEXT):
            text = _as_python(expression)
            value = evaluator.eval(text, ast.parse(text, mode="eval").body)
            number = float(value)
    except ZeroDivisionError as error:
        raise ToolError("Division by zero.") from error
    except (decimal.Overflow, OverflowError) as error:
        raise ToolError("The result is too large: the limit is 1e308.") from error
    except (ArithmeticError, ValueError) as error:
        raise ToolError(f"{expression} has no real value.") from error
    except (
        SyntaxError,
        TypeError,
        IndexError,
        RecursionError,
        simpleeval.InvalidExpression,
    ) as error:
        raise ToolError(
            f"Cannot read the expression. Use numbers, + - * / ^ % and {', '.join(_FUNCTIONS)}. "
            "For the columns of a table, use sql."
        ) from error
    if not math.isfinite(number):
        raise ToolError(f"{expression} has no finite value.")
    if value == int(value):
        return int(value)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
