"""Answers what a program awaits: from the record if it has got this far before, and otherwise through the gate."""

import hashlib
import json
import sys
from dataclasses import replace

from turnstile.base.wire import Json, dumps, parse_object, text_of
from turnstile.core.calls import Call, value_id
from turnstile.core.context.large_results import ResultBudget
from turnstile.core.gate.gate import Invocation
from turnstile.core.gate.turn import Turn
from turnstile.core.tools import save_file
from turnstile.core.tools.program_port import ProgramAsk, ProgramFault
from turnstile.core.tools.read_result import stored_text
from turnstile.core.tools.tool import HOST, Route, Tool

SAVE = save_file.SAVE_FILE.tool
LONGEST_ARGUMENTS = 20_000_000
USAGE = "Write call(name, {...}), stored(id) or save(path, text), with text for name, id, path and text."


class ProgramCalls:
    """The calls of one run of one program, numbered in the order in which it makes them."""

    def __init__(self, invocation: Invocation) -> None:
        self._gate = invocation.gate
        self._run = invocation.gate.run
        self._parent = invocation.call
        self._made = 0
        self._not_again: set[str] = set()
        """The digests of calls that were denied, or that may have taken effect unseen."""
        # These results enter no context, so they have no room to share.
        context = replace(self._run.options.context, turn_tokens=sys.maxsize)
        self._turn = Turn(
            proposer="program",
            routes={**invocation.turn.routes, SAVE.id: Route(HOST, SAVE.name, SAVE.fingerprint)},
            offered=_offered,
            results=ResultBudget(context, sys.maxsize, self._run.journal),
        )

    async def answer(self, asks: list[ProgramAsk]) -> list[object] | None:
        """None if a call has to wait for the person, or for time."""
        taken = [self._take(ask) for ask in asks]
        if open_calls := [call for call in taken if isinstance(call, Call) and not call.finish]:
            await self._gate.submit(open_calls, self._turn)
        if any(not call.finish for call in open_calls):
            return None
        answers: list[object] = []
        room = self._run.options.programs.memory_mb * 1_000_000
        for item in taken:
            text = item if isinstance(item, Exception) else self._text(item)
            room -= 0 if isinstance(text, Exception) else len(text)
            if room < 0:
                raise ProgramFault("Its results do not fit in its memory (programs.memory_mb). Gather fewer at a time.")
            answers.append(text if isinstance(text, Exception) else _parsed(text))
        return answers

    def _take(self, ask: ProgramAsk) -> Call | str | Exception:
        """A call, the id of something stored, or the reason why it is neither."""
        try:
            match ask.function, ask.arguments:
                case "stored", (str(id),):
                    return id
                case "call", (str(name), dict(arguments)) if name != SAVE.id:
                    return self._call(name, _as_json(arguments))
                case "save", (str(path), str(text)):
                    return self._call(SAVE.id, _as_json({"path": path, "text": text}))
        except ValueError as error:
            return ValueError(str(error))
        return TypeError(USAGE)

    def _call(self, name: str, arguments: Json) -> Call | Exception:
        digest = hashlib.sha256(dumps([name, arguments], sort_keys=True).encode()).hexdigest()[:10]
        if digest in self._not_again:
            return RuntimeError(f"{name}: not sent again, since it was denied or its outcome is unknown.")
        self._made += 1
        if self._made > (most := self._run.options.programs.calls):
            raise ProgramFault(f"It reached the limit of {most:,} calls (programs.calls). Split the work.")
        # The id says what was asked, so that a replay which asks something else cannot get this call's result.
        id, recorded = f"{self._parent.id}.{self._made}.{digest}", self._parent.children
        if id not in recorded and self._made <= len(recorded):
            raise ProgramFault("When it was taken up again it made other calls than before, so it was stopped.")
        call = recorded.setdefault(id, Call({}, self._parent.id))
        call.use = {"id": id, "name": name, "input": arguments}
        if name == SAVE.id and not call.finish:
            destination = self._run.ports.programs.destination(arguments["path"])
            call.use["input"] = save_file.arguments_for(destination, arguments["text"])
        return call

    def _text(self, item: Call | str) -> str | Exception:
        if isinstance(item, str):
            text = self._value(item, otherwise=stored_text(self._run, item))
            return (
                ValueError(f"Nothing is stored under '{item}'. Use the id of a call or attachment.")
                if text is None
                else text
            )
        assert item.finish
        if item.finish.outcome == "done":
            whole = self._run.journal.result(item.id) if item.finish.stored else None
            return self._value(item.id, otherwise=whole or text_of(item.finish.content))
        if item.finish.outcome in ("denied", "unknown"):
            self._not_again.add(item.id.rpartition(".")[2])
        return RuntimeError(f"{item.use['name']}: {text_of(item.finish.content)}")

    def _value[Text: str | None](self, id: str, *, otherwise: Text) -> str | Text:
        """It is saved only where it differs from the text that Claude gets."""
        value = self._run.journal.result(value_id(id))
        return otherwise if value is None else value


def _offered(tool: Tool) -> bool:
    return tool.server != HOST or tool is SAVE


def _as_json(arguments: dict[object, object]) -> Json:
    try:
        text = json.dumps(arguments)
    except (TypeError, RecursionError) as error:
        raise ValueError(f"The arguments must be JSON values: {error}.") from error
    if len(text) > LONGEST_ARGUMENTS:
        raise ValueError(f"The arguments are over {LONGEST_ARGUMENTS:,} characters. Send them in parts.")
    return parse_object(text)


def _parsed(text: str) -> object:
    try:
        value = json.loads(text.removeprefix("\ufeff"))
        # An escape can stand for half a surrogate pair, which the interpreter does not take.
        return json.loads(dumps(value)) if "\\u" in text else value
    except ValueError, RecursionError:
        return text
