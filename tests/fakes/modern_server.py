"""A server on the SDK, which speaks 2026-07-28: modern_server.py [http]. Over HTTP it prints its port."""

import socket
import sys
from typing import Annotated

import anyio
import uvicorn
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from pydantic import BaseModel

server = MCPServer("modern", instructions="Be brief.", log_level=None)
cancellations = []


class Name(BaseModel):
    name: str


def ask_name() -> Elicit[Name]:
    return Elicit("Who are you?", Name)


@server.tool()
def greet(person: Annotated[Name, Resolve(ask_name)]) -> str:
    return f"Hello {person.name}"


@server.tool()
async def grow(ctx: Context) -> str:
    server.add_tool(lambda: "here", name="grown")
    await ctx.notify_tools_changed()
    await ctx.info("grew a tool")
    return "grew"


@server.tool()
async def stall(ctx: Context) -> None:
    await ctx.report_progress(1, 2, "half way")
    try:
        await anyio.sleep_forever()
    finally:
        cancellations.append("stall")


@server.tool()
async def await_cancellation() -> str:
    while not cancellations:
        await anyio.sleep(0.01)
    return cancellations[0]


if sys.argv[-1] == "http":
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])
else:
    server.run()
