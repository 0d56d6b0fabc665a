"""What the conformance suite starts: the real server pool, and a person who agrees to everything."""

import asyncio
import json
import os
import sys
import tempfile

import httpx2

from turnstile.base.errors import TurnstileError
from turnstile.base.wire import text_of
from turnstile.config.settings import OAuthClient, ServerSettings
from turnstile.core.ports import Response
from turnstile.mcp_client.pool import ServerPool

CONTEXT = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
SAMPLES = {"number": 5, "integer": 5, "string": "sample", "boolean": True}
LOGINS = 3


def filled(schema, names):
    fields = schema.get("properties", {})
    return {name: fields[name].get("default", SAMPLES.get(fields[name].get("type"))) for name in names}


async def accept(question):
    return Response("accept", filled(question.schema, question.schema["properties"]))


async def browse(url):
    async with httpx2.AsyncClient(follow_redirects=True) as browser:
        await browser.get(url)


async def use_everything(pool):
    """Returns whether the server asked for a sign-in."""
    await pool.settle()
    [info] = pool.infos()
    tools = {tool.name: tool for tool in info.tools if not tool.from_host}
    calls = [{"name": t.name, "arguments": filled(t.schema, t.schema.get("required", []))} for t in tools.values()]
    said = [info.error]
    for call in CONTEXT.get("toolCalls", calls) if tools else []:
        said.append(text_of((await pool.call(tools[call["name"]], call["arguments"], lambda *_: None)).content))
    for resource in info.resources:
        await pool.read_resource("mock", resource["uri"])
    for prompt in info.prompts:
        await pool.get_prompt("mock", prompt["name"], {})
    print(info.state, said)
    return "turnstile mcp login" in "".join(said)


async def main(url):
    client = OAuthClient(CONTEXT.get("client_id"), CONTEXT.get("client_secret"))
    if os.environ["MCP_CONFORMANCE_SCENARIO"] == "auth/basic-cimd":
        client = OAuthClient(client_metadata_url="https://conformance-test.local/client-metadata.json")
    pool = ServerPool(accept)
    patience = {"startup_timeout": 60, "timeout": 60, "max_call_seconds": 60}
    pool.apply(
        {"mock": ServerSettings(enabled=True, trusted=False, url=url, oauth=client, roots=(".",), **patience)}, {}
    )
    try:
        for _ in range(LOGINS):
            if not await use_everything(pool):
                break
            await pool.login("mock", browse)
    except TurnstileError as refusal:  # Several scenarios ask for one. The suite judges by what its mocks saw.
        print(refusal)
    finally:
        await pool.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"TURNSTILE_HOME": home, "PYTHON_KEYRING_BACKEND": "tests.fakes.keyrings.FileKeyring"}
        asyncio.run(main(sys.argv[-1]))
