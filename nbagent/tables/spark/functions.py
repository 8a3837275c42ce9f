"""DuckDB's functions and operators, spelled so that Spark gives the same values.

Any that is not here is refused: many have a twin in Spark that differs without a word.
"""

import re
from collections.abc import Callable
from typing import Any

from sqlglot import exp

from nbagent.core.errors import ToolError
from nbagent.core.wording import one_line, shorten
from nbagent.tables.steps.fields import PLACE

_Type = exp.DType
_ALIKE = (
    *(
        exp.And,
        exp.Or,
        exp.Case,
        exp.If,
        exp.Coalesce,
        exp.Nullif,
        exp.Exists,
        exp.Greatest,
        exp.Least,
    ),
    *(exp.Abs, exp.Sign, exp.Sqrt, exp.Ln, exp.Exp, exp.Pow, exp.Floor, exp.Ceil),
    *(exp.Count, exp.CountIf, exp.Min, exp.Max, exp.LogicalAnd, exp.LogicalOr, exp.Corr),
    *(
        exp.Stddev,
        exp.StddevSamp,
        exp.StddevPop,
        exp.Variance,
        exp.VariancePop,
        exp.CovarSamp,
        exp.CovarPop,
    ),
    *(exp.RowNumber, exp.Rank, exp.DenseRank, exp.PercentRank, exp.CumeDist, exp.Ntile),
    *(exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue),
    *(exp.Lower, exp.Upper, exp.Length, exp.Replace, exp.StartsWith, exp.EndsWith, exp.Contains),
    *(
        exp.StrPosition,
        exp.Year,
        exp.Quarter,
        exp.Month,
        exp.Day,
        exp.Hour,
        exp.Minute,
        exp.CurrentDate,
    ),
)
_PARTS = {
    **{
        part: f"{part}({{}})"
        for part in ("year", "quarter", "month", "day", "hour", "minute", "second")
    },
    **dict.fromkeys(("dow", "dayofweek", "weekday"), "(dayofweek({}) - 1)"),
    **dict.fromkeys(("isodow", "dayofweekiso"), "(weekday({}) + 1)"),
    **dict.fromkeys(("doy", "dayofyear"), "dayofyear({})"),
    **dict.fromkeys(("week", "weekofyear"), "weekofyear({})"),
    **dict.fromkeys(("epoch", "timetounix"), "(unix_micros(CAST({} AS TIMESTAMP)) / 1e6)"),
    "dayname": "date_format({}, 'EEEE')",
    "monthname": "date_format({}, 'MMMM')",
    "initcap": "initcap({})",
}
# DuckDB counts the boundaries that lie between two dates, and Spark whole periods.
_BOUNDARIES = {
    "year": "year({0})",
    "quarter": "(year({0}) * 4 + quarter({0}))",
    "month": "(year({0}) * 12 + month({0}))",
    "day": "unix_date(CAST({0} AS DATE))",
}
_FORMATS = {"Y": "yyyy", "y": "yy", "m": "MM", "d": "dd", "H": "HH", "M": "mm", "S": "ss"}
_FORMATS |= {"A": "EEEE", "a": "EEE", "B": "MMMM", "b": "MMM"}


def refusal(node: exp.Expr) -> ToolError:
    name = node.name if isinstance(node, exp.Anonymous) else node.sql("duckdb")
    return ToolError(
        f"Spark would not give DuckDB's result for {shorten(one_line(name), 60)}. "
        "Write the query without it."
    )


def _sql(node: Any) -> str:
    return str(node.sql("spark", comments=False))


def _text(text: str) -> str:
    return _sql(exp.Literal.string(text))


def _kind(node: exp.Expr) -> str:
    kinds = {
        "whole": exp.DataType.INTEGER_TYPES,
        "float": exp.DataType.FLOAT_TYPES,
        "decimal": {_Type.DECIMAL},
        "text": exp.DataType.TEXT_TYPES,
        "truth": {_Type.BOOLEAN},
        "day": {_Type.DATE},
        "instant": {_Type.TIMESTAMPTZ, _Type.TIMESTAMPLTZ},
        "moment": exp.DataType.TEMPORAL_TYPES,
        "null": {_Type.NULL},
    }
    if node.is_number and not node.is_int:
        return "float" if "e" in _sql(node).lower() else "decimal"
    return next((kind for kind, types in kinds.items() if node.type and node.is_type(*types)), "")


def _constant(node: exp.Expr, argument: Any) -> str:
    if not isinstance(argument, exp.Literal):
        raise refusal(node)
    return argument.name


def _double(node: exp.Expr) -> str:
    return f"CAST({_sql(node)} AS DOUBLE)"


def _cast(node: exp.Expr) -> str | None:
    source, target, value = _kind(node.this), node.args["to"], _sql(node.this)
    if not target.is_type(*exp.DataType.INTEGER_TYPES) or source in ("whole", "truth", "null"):
        return None
    cast = "TRY_CAST" if isinstance(node, exp.TryCast) else "CAST"
    rounded = {
        "float": f"bround({value})",
        "decimal": f"round({value})",
        "text": f"round({cast}({value} AS DECIMAL(38, 15)))",
    }
    if source not in rounded:
        raise refusal(node)
    return f"{cast}({rounded[source]} AS {_sql(target)})"


def _quotient(node: exp.Expr) -> str:
    kinds = {_kind(node.this), _kind(node.expression)}
    if isinstance(node, exp.IntDiv) and kinds == {"whole"}:
        return f"({_sql(node.this)} DIV nullif({_sql(node.expression)}, 0))"
    if isinstance(node, exp.IntDiv) and "" in kinds:
        raise refusal(node)
    return f"try_divide({_double(node.this)}, {_double(node.expression)})"


def _difference(node: exp.Expr) -> str | None:
    if _kind(node.this) == _kind(node.expression) == "day":
        return f"datediff({_sql(node.this)}, {_sql(node.expression)})"
    return None


def _round(node: exp.Expr) -> str | None:
    places = node.args.get("decimals")
    if places is None or _kind(node.this) in ("whole", "decimal"):
        return None
    # Spark rounds the digits that 1.005 prints as, and DuckDB the float that it is.
    scale = f"pow(10, {_sql(places)})"
    return f"(round({_double(node.this)} * {scale}) / {scale})"


def _total(node: exp.Expr) -> str:
    distinct = isinstance(node.this, exp.Distinct)
    value = node.this.expressions[0] if distinct else node.this
    if isinstance(node, exp.Sum):
        shown = f"CAST({_sql(value)} AS INT)" if _kind(value) == "truth" else _sql(value)
    elif _kind(value) in ("day", "moment", "instant", "text"):
        raise refusal(node)
    else:
        shown = _double(value)
    return f"{node.key}({'DISTINCT ' * distinct}{shown})"


def _quantile(node: exp.Expr) -> str | None:
    if node.expression is None:  # WITHIN GROUP, which Spark has too
        return None
    return f"percentile({_double(node.this)}, {_sql(node.expression)})"


def _logarithm(node: exp.Expr) -> str:
    if node.expression is None:
        return f"log10({_sql(node.this)})"
    exact = {"10": "log10({1})", "2": "log2({1})"}.get(_sql(node.this), "log({0}, {1})")
    return exact.format(_sql(node.this), _sql(node.expression))


def _flags(node: exp.Expr, argument: Any, allowed: str) -> str:
    flags = _constant(node, argument) if argument else ""
    if set(flags) - set(allowed):
        raise refusal(node)
    return flags


def _regexp_replace(node: exp.Expr) -> str:
    flags = _flags(node, node.args.get("modifiers"), "gi")
    pattern, once = _constant(node, node.expression), "g" not in flags
    replacement = re.sub(
        r"\\(\d)|\\?(\W)|(\d)",
        lambda m: f"${int(m[1]) + once + 1}" if m[1] else f"\\{m[2] or m[3]}",
        _constant(node, node.args["replacement"]),
    )
    # Spark replaces every match, so the first is found from the start of the text.
    pattern = "(?i)" * ("i" in flags) + r"\A((?s:.*?))" * once + f"({pattern})"
    return (
        f"regexp_replace({_sql(node.this)}, {_text(pattern)}, {_text('$1' * once + replacement)})"
    )


def _regexp_like(node: exp.Expr) -> str:
    case = "(?i)" * ("i" in _flags(node, node.args.get("flag"), "i"))
    form = r"{}\A(?:{})\z" if isinstance(node, exp.RegexpFullMatch) else "{}{}"
    return (
        f"regexp_like({_sql(node.this)}, "
        f"{_text(form.format(case, _constant(node, node.expression)))})"
    )


def _regexp_extract(node: exp.Expr) -> str:
    _flags(node, node.args.get("parameters"), "")
    group = _sql(node.args["group"]) if node.args.get("group") else "0"
    return f"regexp_extract({_sql(node.this)}, {_sql(node.expression)}, {group})"


def _like(node: exp.Expr) -> None:
    """A backslash is a plain character to DuckDB."""
    if node.expression.is_string and not isinstance(node.parent, exp.Escape):
        node.expression.set("this", node.expression.name.replace("\\", "\\\\"))


def _trim(node: exp.Expr) -> str | None:
    if node.expression:
        return None
    ends = {"LEADING": r"\A\p{Zs}+", "TRAILING": r"\p{Zs}+\z"}
    pattern = ends.get(str(node.args.get("position")), "|".join(ends.values()))
    return f"regexp_replace({_sql(node.this)}, {_text(pattern)}, '')"


def _part_of_a_text(node: exp.Expr) -> None:
    """The two count differently from 0 and below."""
    for number in (
        node.args.get("start"),
        node.args.get("length"),
        node.expression,
        node.args.get("part_index"),
    ):
        if number and (isinstance(number, exp.Neg) or (number.is_int and number.name == "0")):
            raise refusal(node)


def _part(node: exp.Expr) -> str:
    name, value = node.key, node.this
    if isinstance(node, exp.Extract):
        name, value = node.name, node.expression
    elif isinstance(node, exp.Anonymous):
        arguments = node.expressions
        named = node.name.lower() in ("date_part", "datepart")
        name, value = (
            _constant(node, arguments[0]) if named else node.name,
            next(reversed(arguments), None),
        )
    if name.lower() not in _PARTS:
        raise refusal(node)
    return _PARTS[name.lower()].format(_sql(value))


def _date_diff(node: exp.Expr) -> str:
    if not (form := _BOUNDARIES.get(node.text("unit").lower().removesuffix("s"))):
        raise refusal(node)
    return f"({form.format(_sql(node.this))} - {form.format(_sql(node.expression))})"


def _date_trunc(node: exp.Expr) -> str:
    unit = node.text("unit").lower().removesuffix("s")
    if unit not in ("year", "quarter", "month", "week", "day", "hour", "minute"):
        raise refusal(node)  # Spark gives NULL for a unit that it does not know
    start = f"date_trunc('{unit}', {_sql(node.this)})"
    return start if _kind(node.this) == "instant" else f"CAST({start} AS TIMESTAMP_NTZ)"


def _strftime(node: exp.Expr) -> str:
    written = _constant(node, node.args["format"])
    if set(re.findall("%(.)", written)) - _FORMATS.keys() or "'" in written:
        raise refusal(node)
    pattern = re.sub("%(.)|[^%]+", lambda m: _FORMATS[m[1]] if m[1] else f"'{m[0]}'", written)
    return f"date_format({_sql(node.this)}, {_text(pattern)})"


def _window(node: exp.Expr) -> str | None:
    """A step's own numbering of the rows needs only to rise."""
    is_place = isinstance(node.parent, exp.Alias) and node.parent.alias == PLACE[1:-1]
    return "monotonically_increasing_id()" if is_place else None


def _concat(node: exp.Expr) -> str:
    parts = [f"CAST({_sql(part)} AS STRING)" for part in node.expressions]
    return (
        f"concat_ws({', '.join(parts if isinstance(node, exp.ConcatWs) else [_text(''), *parts])})"
    )


_SPELLINGS: dict[tuple[type[exp.Expr], ...], Callable[[Any], str | None]] = {
    (exp.Cast,): _cast,
    (exp.Div, exp.IntDiv): _quotient,
    (exp.Mod,): lambda node: f"try_mod({_sql(node.this)}, {_sql(node.expression)})",
    (exp.IsNan,): lambda node: f"({_double(node.this)} = CAST('NaN' AS DOUBLE))",
    (exp.Sub,): _difference,
    (exp.Round,): _round,
    (exp.Sum, exp.Avg, exp.Median): _total,
    (exp.PercentileCont,): _quantile,
    (exp.Log,): _logarithm,
    (exp.RegexpReplace,): _regexp_replace,
    (exp.RegexpLike, exp.RegexpFullMatch): _regexp_like,
    (exp.RegexpExtract,): _regexp_extract,
    (exp.Like, exp.ILike): _like,
    (exp.Trim,): _trim,
    (exp.Substring, exp.Left, exp.Right, exp.SplitPart): _part_of_a_text,
    (exp.Concat,): _concat,
    (exp.DateDiff,): _date_diff,
    (exp.DateTrunc, exp.TimestampTrunc): _date_trunc,
    (exp.TimeToStr,): _strftime,
    (exp.Window,): _window,
    _ALIKE: lambda node: None,
    (exp.Func,): _part,
}


def _makes_text_of_a_float(node: exp.Expr) -> bool:
    """Spark writes 1.0E7 for DuckDB's 10000000.0."""
    to_text = isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.TEXT_TYPES)
    joins = isinstance(node, exp.Concat | exp.DPipe)
    return (to_text or joins) and any(
        _kind(part) == "float"
        for part in node.iter_expressions()
        if not isinstance(part, exp.DataType)
    )


def in_spark(node: exp.Expr, is_users: bool) -> str | None:
    """None where sqlglot's own spelling is right. The node's children are Spark's already."""
    if is_users and _makes_text_of_a_float(node):
        raise refusal(node)
    spell = next((spell for kinds, spell in _SPELLINGS.items() if isinstance(node, kinds)), None)
    return spell(node) if spell else None
