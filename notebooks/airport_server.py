"""The MCP server of 4-your-own-tools.ipynb."""

from mcp.server.mcpserver import MCPServer
from vega_datasets import local_data

server = MCPServer("airports")
airports = local_data.airports().set_index("iata")


@server.tool()
def airport_city(code: str) -> str:
    """The city and state of the US airport with this code, such as LAX."""
    return ", ".join(airports.loc[code, ["city", "state"]])


server.run()
