"""The built-in tool with which Claude works over many records without reading them."""

import ast
from collections import Counter
from contextlib import suppress

from turnstile.base.wire import dumps, shorten, text_of
from turnstile.core.calls import Call
from turnstile.core.gate import refusals
from turnstile.core.gate.gate import BuiltIn, Invocation
from turnstile.core.tools.program_calls import ProgramCalls
from turnstile.core.tools.program_port import Program
from turnstile.core.tools.tool import RUN_PROGRAM_NAME, Result, Routes, host_tool

DESCRIPTION = """\
Run Python that calls tools, for work over many records or to move large data: only what it prints comes back. For a \
few calls, or text you must judge yourself, call directly.
Await these, at top level too:
- call(name, arguments): a tool, by the name you have for it. Gives its structured result, else its text parsed as \
JSON, else the text. A failure or denial raises.
- stored(id): an earlier result or attachment, whole, in the same way.
- save(path, text): write a file.
asyncio.gather runs reads in parallel and shows writes for approval together. It takes no keywords: catch errors \
inside your own async function.
To learn a result's shape, first print a sample: a direct call may show it otherwise.
A subset of Python with asyncio, json, re, csv, io.StringIO, math, statistics, datetime, decimal, collections, \
itertools. No other files or network, no del, yield, async with or custom exceptions. Nothing lasts between programs."""
MOST_REMARKS = 30


async def _run(invocation: Invocation) -> Result | None:
    run = invocation.gate.run
    call = invocation.call
    code = invocation.arguments["code"]
    if unknown := _unknown_tools(code, invocation.turn.routes):
        return Result.of("\n".join(["The program was not run.", *unknown]), "failed")
    reply = run.conversation.last_reply
    program = Program(
        code=code,
        started=reply.at if reply else 0.0,
        limits=run.options.programs,
        answer=ProgramCalls(invocation).answer,
    )
    end = await run.ports.programs.run(program)
    if not end:
        return None
    printed, remarks = end.printed.rstrip("\n"), _remarks(list(call.children.values()))
    if not end.fault:
        return Result.of("\n\n".join(filter(None, [remarks, printed if printed.strip() else "It printed nothing."])))
    parts = [f"The program failed.\n{end.fault}", remarks, printed.strip() and f"It had printed:\n{printed}"]
    return Result.of("\n\n".join(filter(None, parts)), "failed")


def _unknown_tools(code: str, routes: Routes) -> list[str]:
    """A misspelt name is better found before the first call than after the hundredth."""
    found = []
    with suppress(SyntaxError, ValueError, RecursionError):
        for node in ast.walk(ast.parse(code)):
            match node:
                case ast.Call(func=ast.Name(id="call"), args=[ast.Constant(value=str(name)), *_]) if name not in routes:
                    found.append(f"Line {node.lineno}: {text_of(refusals.unknown_tool(name, routes).content)}")
    return found[:MOST_REMARKS]


def _remarks(calls: list[Call]) -> str:
    """What Claude must know even if the program caught it and printed nothing of it."""
    finished = [(call, call.finish) for call in calls if call.finish]
    notable = []
    for call, finish in finished:
        what = f"- {call.use['name']} {shorten(dumps(call.use['input']), 120)}"
        if call.edited is not None:
            notable.append(f"{what}: the user edited it to {shorten(dumps(call.edited), 500)}")
        if finish.outcome in ("denied", "unknown"):
            notable.append(f"{what}: {shorten(text_of(finish.content), 500)}")
    outcomes = Counter(finish.outcome for _, finish in finished)
    if not notable and outcomes.keys() <= {"done"}:
        return ""
    counts = ", ".join(f"{count:,} {outcome.replace('_', ' ')}" for outcome, count in outcomes.items())
    more = [f"- and {len(notable) - MOST_REMARKS:,} more"] if len(notable) > MOST_REMARKS else []
    return "\n".join([f"[Its calls: {counts}.]", *notable[:MOST_REMARKS], *more])


RUN_PROGRAM = BuiltIn(
    tool=host_tool(RUN_PROGRAM_NAME, DESCRIPTION, required=["code"], code={"type": "string"}),
    run=_run,
    resumable=True,
    runs_alone=True,
)
