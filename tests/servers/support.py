"""Real server processes, and the real client."""

import json
import shutil
import sqlite3
import subprocess
import sysconfig
from contextlib import asynccontextmanager, closing, contextmanager

from mcp import Client, StdioServerParameters, stdio_client


def command(name, *flags):
    return [shutil.which(f"turnstile-{name}", path=sysconfig.get_path("scripts")), *map(str, flags)]


def run(name, *flags, **options):
    """Starts a server whose client leaves at once."""
    return subprocess.run(command(name, *flags), input="", capture_output=True, text=True, **options)


@contextmanager
def serving(name, *flags):
    """An HTTP server on a free port; yields its URL."""
    with subprocess.Popen(command(name, "--http", 0, *flags), stderr=subprocess.PIPE, text=True) as process:
        try:
            line = process.stderr.readline()
            assert line.startswith("Serving on "), line
            yield line.split()[-1]
        finally:
            process.kill()


@asynccontextmanager
async def over_stdio(name, *flags, **options):
    program, *args = command(name, *flags)
    async with Client(stdio_client(StdioServerParameters(command=program, args=args)), **options) as client:
        yield client


async def call(target, tool, **arguments):
    """The structured result of a call that succeeds. The target is a client or a URL."""
    result = await _call(target, tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def refused(target, tool, **arguments):
    """The message of a call that fails."""
    result = await _call(target, tool, arguments)
    assert result.is_error, result.content
    return result.content[0].text


async def _call(target, tool, arguments):
    if isinstance(target, str):
        async with Client(target) as client:
            return await client.call_tool(tool, arguments)
    return await target.call_tool(tool, arguments)


def sql(path, statement, *values):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement, values).fetchall()


def dump(path):
    """Every row of a loan book, less the text index."""
    tables = sql(path, "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE '%words%'")
    return {name: sql(path, f"SELECT * FROM {name}") for (name,) in tables}
