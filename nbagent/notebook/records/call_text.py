"""Calls as text for a person to edit: one query as itself, and anything else as Python calls."""

import ast
import re
from collections.abc import Sequence
from typing import Any

from nbagent.core.as_python import Code, query_source, source
from nbagent.core.errors import NbagentError
from nbagent.core.script import is_variable
from nbagent.core.wording import one_line, shorten
from nbagent.core.workspace import RESULT_NAME, is_reference
from nbagent.notebook.records.folder import LARGEST_RECORD
from nbagent.notebook.records.record import MOST_CALLS, Call

_SQL = re.compile(
    r"\s*(?:--|/\*|[(\s]*(?:SELECT|WITH|FROM|PIVOT|UNPIVOT|VALUES)(?![\w.-]))", re.IGNORECASE
)
_FORM = 'Write one SELECT, or calls such as result_1 = sql(query="SELECT 1").'


def as_text(calls: Sequence[Call]) -> str:
    if len(calls) == 1 and calls[0].tool == "sql" and calls[0].args.keys() == {"query"}:
        query = calls[0].args["query"]
        if isinstance(query, str) and _SQL.match(query):
            return query.strip()
    return "\n".join(map(_statement, calls))


def _statement(call: Call) -> str:
    values = {name: _value(call, name) for name in call.args}
    arguments = [f"{name}={source(value)}" for name, value in values.items() if is_variable(name)]
    if odd := {name: value for name, value in values.items() if not is_variable(name)}:
        arguments.append(f"**{source(odd)}")
    tool = (
        call.tool if all(map(is_variable, call.tool.split("."))) else f"tools[{source(call.tool)}]"
    )
    return f"{call.result} = " * bool(call.result) + f"{tool}({', '.join(arguments)})"


def _value(call: Call, name: str) -> Any:
    value = call.args[name]
    if is_reference(value) and is_variable(value["$ref"]):
        return Code(value["$ref"])
    is_query = (call.tool, name) == ("sql", "query") and isinstance(value, str)
    return Code(query_source(value)) if is_query else value


def from_text(text: str) -> list[Call]:
    """Nothing in it is evaluated."""
    if len(text) > LARGEST_RECORD:
        raise NbagentError(f"The cell is longer than {LARGEST_RECORD:,} characters.")
    if _SQL.match(text):
        return [Call(tool="sql", args={"query": text.strip()})]
    try:
        statements = ast.parse(text.strip()).body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise NbagentError(f"The cell cannot be read: {one_line(error)}. {_FORM}") from None
    if not 0 < len(statements) <= MOST_CALLS:
        raise NbagentError(f"The cell must hold from 1 to {MOST_CALLS} calls. {_FORM}")
    return [_call(statement) for statement in statements]


def _call(statement: ast.stmt) -> Call:
    try:
        match statement:
            case ast.Assign(targets=[ast.Name(id=result)], value=ast.Call(args=[]) as call):
                if not RESULT_NAME.fullmatch(result):
                    raise NbagentError(
                        f"Name a result as result_1, result_2 and so on, not {result}."
                    )
                return _named(call, result)
            case ast.Expr(value=ast.Call(args=[]) as call):
                return _named(call, None)
    except (ValueError, TypeError, RecursionError):
        pass
    raise NbagentError(
        f"Line {statement.lineno} is not a call with named, plain arguments. {_FORM}"
    )


def _named(call: ast.Call, result: str | None) -> Call:
    match call.func:
        case ast.Subscript(value=ast.Name(id="tools"), slice=ast.Constant(value=str(tool))):
            pass
        case function:
            tool = shorten(ast.unparse(function), 200)
    args: dict[str, Any] = {}
    for keyword in call.keywords:
        if keyword.arg:
            args[keyword.arg] = _argument(keyword.value)
        elif isinstance(keyword.value, ast.Dict) and all(keyword.value.keys):
            pairs = zip(keyword.value.keys, keyword.value.values, strict=True)
            args |= {ast.literal_eval(name): _argument(value) for name, value in pairs if name}
        else:
            raise ValueError
    if tool == "sql" and isinstance(args.get("query"), str):
        args["query"] = args["query"].strip()
    return Call(tool=tool, args=args, result=result)


def _argument(node: ast.expr) -> Any:
    """A bare name is a parameter, a frame or a result."""
    return {"$ref": node.id} if isinstance(node, ast.Name) else ast.literal_eval(node)
