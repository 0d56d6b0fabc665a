"""Runs one program in a worker process of Monty, an interpreter with no way out but the one that we give it."""

import asyncio
from datetime import UTC, datetime
from functools import partial
from typing import Any

import pydantic_monty as monty

from turnstile.core.tools.program_port import Program, ProgramAsk, ProgramEnd, ProgramFault
from turnstile.programs import environment, faults, mending
from turnstile.programs.mends import MENDS

MOST_PRINTED = 5_000_000
SUSPENSIONS_PER_CALL = 4
Suspension = monty.AsyncFunctionSnapshot | monty.AsyncNameLookupSnapshot | monty.AsyncFutureSnapshot


class Execution:
    """One run of a program, from its start."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._printed: list[str] = []
        self._room = MOST_PRINTED
        self._asked: dict[int, ProgramAsk] = {}
        self._cut_off = asyncio.timeout(None)
        self._modules = monty.OSAccess(
            [monty.MemoryFile(f"/{name}.py", source) for name, source in (environment.MODULES | MENDS).items()]
        )

    async def run(self) -> ProgramEnd | None:
        code = self._program.code
        try:
            mended = mending.MendedProgram(code)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            return self._end(faults.of_parsing(error, code))
        try:
            async with self._cut_off, monty.AsyncMonty() as pool, pool.checkout(**self._confinement()) as session:
                snapshot: monty.AsyncSnapshot | None = await self._start(session, mended)
                while snapshot and not isinstance(snapshot, monty.MontyComplete):
                    snapshot = await self._step(snapshot)
                if not snapshot:
                    return None
                if unsent := await session.feed_run(environment.UNANSWERED, skip_type_check=True):
                    return self._end(f"It ended without awaiting {unsent:,} of its calls, so those were not made.")
                return self._end()
        except TimeoutError:
            return self._end()
        except ProgramFault as fault:
            return self._end(str(fault))
        except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
            return self._end(faults.of_run(error, code, mended))
        except (monty.MontyError, OSError) as error:
            return self._end(f"The interpreter stopped: {error}")

    def _confinement(self) -> dict[str, Any]:
        """With a clock that stands still and seeded chance, the same answers always lead to the same calls."""
        limits, started = self._program.limits, self._program.started
        return {
            "limits": {
                "max_feed_duration_secs": limits.seconds,
                "max_memory": limits.memory_mb * 1_000_000,
                "max_suspensions": 1000 + SUSPENSIONS_PER_CALL * limits.calls,
            },
            "os_policy": {
                "datetime": datetime.fromtimestamp(started, UTC),
                "random_start": {"seed": started},
                "sleep": "zero",
            },
            "type_check": True,
            "type_check_stubs": environment.STUBS,
            "type_check_format": "json",
        }

    async def _start(self, session: monty.AsyncMontySession, mended: mending.MendedProgram) -> monty.AsyncSnapshot:
        code = self._program.code
        if found := faults.of_syntax(code):
            raise ProgramFault("\n\n".join(found))
        await session.feed_run(environment.PRELUDE + mended.prelude(), os=self._modules, skip_type_check=True)
        start = partial(session.feed_start, mended.source, print_callback=self._print, os=self._modules)
        try:
            snapshot = await start()
            while isinstance(snapshot, monty.AsyncFunctionSnapshot) and snapshot.function_name == "import_stubs":
                snapshot = await snapshot.resume_not_handled()
        except monty.MontyTypingError as error:
            if found := faults.of_types(error, code, mended):
                raise ProgramFault("\n\n".join(found)) from None
            return await start(skip_type_check=True)
        return snapshot

    async def _step(self, snapshot: Suspension) -> monty.AsyncSnapshot | None:
        if isinstance(snapshot, monty.AsyncFutureSnapshot):
            # Nothing in the program can go on now. All answers come back at once, so their timing cannot matter.
            asked, self._asked = self._asked, {}
            answers = await self._program.answer(list(asked.values()))
            if answers is None:
                return None
            return await snapshot.resume(dict(zip(asked, map(_settled, answers), strict=True)))
        if isinstance(snapshot, monty.AsyncNameLookupSnapshot):
            return await snapshot.resume()
        if snapshot.is_os_function:
            return await (
                snapshot.resume_auto() if snapshot.function_name == "import" else snapshot.resume_not_handled()
            )
        if snapshot.function_name != "_host":
            return await snapshot.resume({"exception": NameError(f"name '{snapshot.function_name}' is not defined")})
        match snapshot.args:
            case (str(function), tuple(arguments)):
                self._asked[snapshot.call_id] = ProgramAsk(function, arguments)
                return await snapshot.resume({"future": ...})
        return await snapshot.resume({"exception": TypeError("Use call, stored or save.")})

    def _print(self, _stream: str, text: str) -> None:
        if self._room <= 0:
            return
        self._printed.append(text[: self._room])
        self._room -= len(text)
        if self._room <= 0:
            self._cut_off.reschedule(0)

    def _end(self, fault: str = "") -> ProgramEnd:
        if self._room <= 0:
            fault = f"It printed over {MOST_PRINTED:,} characters. Print a summary, or save a file."
        return ProgramEnd(printed="".join(self._printed), fault=fault)


def _settled(answer: object) -> monty.ExternalSettledResult:
    return {"exception": answer} if isinstance(answer, Exception) else {"return_value": answer}
