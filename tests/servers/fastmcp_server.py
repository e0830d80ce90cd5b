"""A server on Python's FastMCP: `python fastmcp_server.py [PORT]`."""

import sys
from datetime import date

from mcp.server.fastmcp import Context, FastMCP, Image
from mcp.types import SamplingMessage, TextContent
from pydantic import BaseModel

port = int(sys.argv[1]) if len(sys.argv) > 1 else None
server = FastMCP("python-fixture", host="127.0.0.1", port=port or 0, log_level="WARNING")


class Box(BaseModel):
    width: float
    height: float


@server.tool()
def add(a: int, b: int) -> int:
    """Adds two integers of any size."""
    return a + b


@server.tool()
def area(box: Box, scale: int | None = None) -> float:
    """Has $defs and anyOf in its schema."""
    if box.width < 0:
        raise ValueError("a width cannot be negative")
    return box.width * box.height * (scale or 1)


class Entry(BaseModel):
    day: date
    summary: str


@server.tool()
async def journal(ctx: Context) -> Entry:
    """Reports progress, samples, and has a format in its outputSchema."""
    for done in (1, 2):
        await ctx.report_progress(done, 2)
    question = SamplingMessage(role="user", content=TextContent(type="text", text="Sum it up"))
    reply = await ctx.session.create_message([question], max_tokens=9, related_request_id=ctx.request_id)
    return Entry(day=date(2026, 1, 31), summary=reply.content.text)


@server.tool()
async def sketch(ctx: Context) -> Image:
    """Logs, and gives an image."""
    await ctx.info("drawing")
    return Image(data=b"png", format="png")


@server._mcp_server.set_logging_level()
async def set_level(level: str) -> None:
    """FastMCP declares the capability logging only once it has this handler."""


@server.prompt()
def review(lang: str) -> str:
    return f"Review this {lang}"


@server.resource("notes://day/{day}")
def note(day: str) -> str:
    return f"Note of {day}"


server.run("streamable-http" if port else "stdio")
