"""A server built on the official SDK. With the argument `http` it listens on loopback."""

import os
import socket
import sys
from pathlib import Path
from typing import Literal

import anyio
import uvicorn
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel
from starlette.responses import PlainTextResponse

STOCK = {("A-17", "Oslo"): 4183, ("A-17", "Rome"): 12}
server = MCPServer("shop")


class Line(BaseModel):
    sku: str
    units: int = 1


@server.tool(name="stock.level-now", annotations=ToolAnnotations(read_only_hint=True))
def stock(sku: str, warehouse: Literal["Oslo", "Rome"]) -> int:
    """How many units of a product are in a warehouse."""
    if (sku, warehouse) not in STOCK:
        raise ToolError(f"There is no product {sku}.")
    return STOCK[sku, warehouse]


@server.tool()
def merge(lines: list[Line], note: str | None = None) -> Line:
    """Merge order lines into one."""
    return Line(sku=lines[0].sku, units=sum(line.units for line in lines))


@server.tool()
def tally() -> dict[str, int]:
    return {"result": 3}


@server.tool()
def label():
    return ["A-17", Image(data=b"\x89PNG" * 500, format="png")]


@server.tool(structured_output=False)
def filler(size: int) -> str:
    return "x" * size


@server.tool()
def pid() -> int:
    return os.getpid()


@server.tool()
async def wait(ctx: Context) -> None:
    await ctx.report_progress(1, 4, "counting")
    try:
        await anyio.sleep(600)
    finally:
        Path("cancelled").touch()


def serve_http(port, token, json_response):
    app = server.streamable_http_app(json_response=json_response)

    async def guarded(scope, receive, send):
        allowed = (b"authorization", f"Bearer {token}".encode()) in scope.get("headers", ())
        serve = app if allowed or scope["type"] != "http" else PlainTextResponse("", 401)
        await serve(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", port))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(guarded, log_level="error")).run([listener])


if sys.argv[1:2] == ["http"]:
    serve_http(int(sys.argv[2]), sys.argv[3], "json" in sys.argv)
else:
    server.run()
