"""A pool with real, faulty servers around it."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import httpx2
import psutil

from turnstile.base.wire import text_of
from turnstile.config.settings import ServerSettings
from turnstile.core.ports import Response
from turnstile.mcp_client.pool import ServerPool

FAKES = Path(__file__).parents[1] / "fakes"


def settings(**given):
    defaults = {"enabled": True, "trusted": False, "startup_timeout": 60, "timeout": 60, "max_call_seconds": 120}
    return ServerSettings(**defaults | given)


def said(result):
    return text_of(result.content)


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def eventually(condition):
    """For what happens in another process, which has no event to wait on."""
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)


async def browse(url):
    async with httpx2.AsyncClient(follow_redirects=True, trust_env=False) as browser:
        await browser.get(url)


class Rig:
    def __init__(self, folder, **options):
        self.folder, self.pool = folder, ServerPool(self._elicit, **options)
        self.questions, self.progress, self.processes = [], [], []
        self.answer = Response("decline")
        self.port = 0

    async def _elicit(self, question):
        self.questions.append(question)
        return await self.answer() if callable(self.answer) else self.answer

    def local(self, *faults, record="s", **given):
        args = ("-S", str(FAKES / "faulty_server.py"), str(self.folder / record), *faults)
        return settings(command=sys.executable, args=args, **given)

    def web(self, *faults, path="/mcp", script="web_server.py", **given):
        """Starts a server, on the port of the one before."""
        argv = [sys.executable, FAKES / script, self.folder / "s", *faults]
        self.processes.append(subprocess.Popen(argv, stdout=subprocess.PIPE, env=os.environ | {"PORT": str(self.port)}))
        self.port = int(self.processes[-1].stdout.readline())
        return settings(url=f"http://127.0.0.1:{self.port}{path}", **given)

    def kill_web(self):
        while self.processes:
            with self.processes.pop() as process:
                process.kill()

    def set_web(self, **state):
        return httpx2.post(f"http://127.0.0.1:{self.port}/state", json=state, trust_env=False).json()

    async def connect(self, server):
        self.pool.apply({"s": server}, {})
        await self.pool.settle()
        return self.info()

    def info(self, name="s"):
        return next(info for info in self.pool.infos() if info.name == name)

    def names(self):
        return [tool.name for tool in self.info().tools]

    def tool(self, name, server="s"):
        return next(tool for tool in self.info(server).tools if tool.name == name)

    async def call(self, name, /, server="s", **arguments):
        return await self.pool.call(self.tool(name, server), arguments, lambda *step: self.progress.append(step))

    async def until(self, condition):
        changed = asyncio.Event()
        stop = self.pool.watch(changed.set)
        async with asyncio.timeout(30):
            while not condition():
                changed.clear()
                await changed.wait()
        stop()

    async def state(self, state):
        await self.until(lambda: self.info().state == state)

    def received(self, method, record="s"):
        path = self.folder / record
        entries = map(json.loads, path.read_text().splitlines() if path.exists() else ())
        return [entry for entry in entries if entry.get("method") == method]

    def pids(self, record="s"):
        return [pid for start in self.received("start", record) for pid in start["pids"]]

    async def close(self):
        await self.pool.close()
        self.kill_web()
