"""The built-in tool behind a program's `save`. Claude cannot call it directly."""

from dataclasses import replace
from functools import partial

from turnstile.base import background
from turnstile.base.errors import TurnstileError
from turnstile.base.wire import Json
from turnstile.core.gate.evidence import EarlierText
from turnstile.core.gate.gate import BuiltIn, Invocation
from turnstile.core.run import Run
from turnstile.core.tools.program_port import Destination
from turnstile.core.tools.tool import Result, host_tool


def arguments_for(destination: Destination, text: str) -> Json:
    """What is replaced is an argument, so that the person sees it and their answer is bound to it."""
    return {
        "path": destination.path,
        **({"replaces": destination.replaces} if destination.replaces else {}),
        "text": text,
    }


async def _save(invocation: Invocation) -> Result:
    arguments, programs = invocation.arguments, invocation.gate.run.ports.programs
    destination = Destination(path=arguments["path"], replaces=arguments.get("replaces", ""))
    try:
        return Result.of(await background.in_thread(partial(programs.save, destination, arguments["text"])))
    except TurnstileError as error:
        return Result.of(str(error), "failed")


def _replaced(run: Run, arguments: Json) -> dict[str, EarlierText]:
    text = run.ports.programs.present_text(arguments["path"])
    return {} if text is None else {"text": EarlierText(text=text, note="the file as it is now")}


_TOOL = host_tool(
    "save_file",
    "Save a text file on this computer.",
    required=["path", "text"],
    read_only=False,
    path={"type": "string"},
    replaces={"type": "string", "description": "The file that is there now, and would be lost"},
    text={"type": "string"},
)
SAVE_FILE = BuiltIn(
    tool=replace(_TOOL, only_for_programs=True),
    run=_save,
    must_ask=lambda arguments: "replaces a file" if "replaces" in arguments else "",
    replaced=_replaced,
)
