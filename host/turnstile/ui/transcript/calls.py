"""The row of a tool call."""

import json
import re
import time
from collections.abc import Callable
from functools import cached_property, partial
from typing import Literal, NamedTuple

from rich.segment import Segment
from rich.style import Style

from turnstile.base.wire import MEDIA, Json, dumps, of_type, text_block, text_of
from turnstile.core.events import (
    CallDecided,
    CallFinished,
    CallProgressed,
    CallProposed,
    CallStarted,
    CallWaiting,
    Event,
    TaskStarted,
)
from turnstile.core.tools.tool import HOST, RUN_PROGRAM_NAME, Outcome
from turnstile.core.trace import OUTCOME_LABELS
from turnstile.render.figures import duration
from turnstile.render.images import Picture
from turnstile.render.lines import (
    BOLD,
    ERROR,
    FAINT,
    MUTED,
    PLAIN,
    PRIMARY,
    SUCCESS,
    WARNING,
    Drawn,
    Line,
    Part,
    clip,
    plain,
    spaces,
)
from turnstile.render.values import LONGEST_PARSED, glimpse, result_parts, value_parts
from turnstile.ui.transcript.blocks import Row, joined, spinner

FullResult = Callable[[str], str | None]
Phase = Outcome | Literal["proposed", "waiting", "running", "paused"]


class Look(NamedTuple):
    """How a phase shows in a row."""

    sign: str
    words: str
    style: Style


PHASES: dict[Phase, Look] = {
    "proposed": Look("○", "not started", MUTED),
    "waiting": Look("◆", OUTCOME_LABELS["waiting"], WARNING),
    "running": Look("●", "", PRIMARY),
    "paused": Look("◇", "paused", WARNING),
    "done": Look("✓", "", SUCCESS),
    "failed": Look("✗", OUTCOME_LABELS["failed"], ERROR),
    "denied": Look("⊘", OUTCOME_LABELS["denied"], WARNING),
    "not_started": Look("–", OUTCOME_LABELS["not_started"], WARNING),
    "unknown": Look("?", OUTCOME_LABELS["unknown"], WARNING + BOLD),
}
PROGRAM, SUBAGENT = f"{HOST}.{RUN_PROGRAM_NAME}", f"{HOST}.delegate"
FIRST_LINES, LAST_LINES = 3, 12
"""Of a failure, beneath its folded row. A traceback ends with its cause."""
BAR, WIDEST_ALIGNED = 20, 32
ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")


class Call(Row):
    """Shows how far a call has come, and unfolds to its arguments, its decision and its result."""

    decision: CallDecided | None = None
    finish: CallFinished | None = None
    still_running = False
    """In a replay, which has stopped at a time when the call had not ended."""
    _waiting: CallWaiting | None = None
    _start: CallStarted | None = None
    _is_task = False
    _progress: CallProgressed | None = None
    _body: list[Part] | None = None
    _result_title: Part | None = None

    def __init__(self, proposal: CallProposed, full_result: FullResult) -> None:
        self._proposal = proposal
        self._full_result = full_result
        self.read_only = proposal.read_only
        self.name = f"{proposal.server}.{proposal.tool}" if proposal.server else proposal.tool
        self.name_width = min(len(self.name), WIDEST_ALIGNED)

    def advance(self, event: Event) -> None:
        match event:
            case CallProgressed():
                self._progress = event
                return
            case CallProposed():
                self._proposal = event
            case CallWaiting():
                self._waiting = event
                self.decision = None
            case CallDecided():
                self._waiting = None
                self.decision = event
            case CallStarted():
                self._start = event
            case TaskStarted():
                self._is_task = True
            case CallFinished():
                self.finish = event
                vars(self).pop("pictures", None)
        self._body = None

    @property
    def phase(self) -> Phase:
        if self.finish:
            return self.finish.outcome
        if self.live or self.still_running:
            return "running"
        if self._start:
            return "paused" if self._start.resumable or self._is_task else "unknown"
        return "waiting" if self._waiting else "proposed"

    @property
    def makes_calls(self) -> bool:
        return self.name in (PROGRAM, SUBAGENT)

    @property
    def has_more_to_show(self) -> bool:
        """Whether its folded row has a picture or a progress bar beneath it."""
        return bool(self.pictures or (self.live and self._progress))

    @property
    def result_part(self) -> int:
        """Where the result begins, once it is unfolded."""
        return next((index for index, part in enumerate(self.parts) if part is self._result_title), 0)

    @property
    def arguments(self) -> Json:
        edited = self.decision.edited if self.decision else None
        return self._proposal.arguments if edited is None else edited

    @property
    def source(self) -> str:
        """The result, or the arguments while there is none."""
        return text_of(self.result()) or json.dumps(self.arguments, ensure_ascii=False, indent=2)

    @property
    def searchable(self) -> str:
        result = text_of(self.result())
        if len(result) <= LONGEST_PARSED and "\\u" in result:  # JSON's escapes are shown decoded.
            result += ESCAPES.sub(lambda match: json.loads(f'"{match[0]}"'), result)
        decision = self.decision
        decided = f"{decision.reason} {dumps(decision.edited) if decision.edited else ''}" if decision else ""
        return f"{self.name} {dumps(self._proposal.arguments)} {self._look().words} {decided} {result}"

    @cached_property
    def pictures(self) -> list[Picture]:
        return list(map(Picture, of_type(self.finish.content, "image"))) if self.finish else []

    def build(self) -> list[Part]:
        sign, words, style = self._look()
        calm = style in (SUCCESS, PRIMARY, MUTED)
        state = Segment(words, MUTED if calm else style)
        head = self.head(Segment(sign, style), Segment(self.name, PLAIN), self._glimpse(), state, self._took())
        if not self.unfolded:
            self._body = None  # It may hold a very large result.
            return [head, *self._remark(), *self.pictures]
        self._body = self._body or self._details()
        return [head, *(self._remark() if self.live else ()), *self._body]

    @property
    def _code(self) -> str:
        code = self.arguments.get("code") if self.name == PROGRAM else None
        return code if isinstance(code, str) else ""

    def _glimpse(self) -> str:
        if not (code := self._code.strip()):
            return glimpse(self.arguments)
        lines = code.count("\n") + 1
        comment = code[1:200].partition("\n")[0] if code.startswith("#") else ""
        return joined(f"{lines:,} lines of Python", comment) if lines > 1 else code

    def _look(self) -> Look:
        phase = self.phase
        sign, words, style = PHASES[phase]
        if phase == "denied" and self.decision:
            return Look(sign, f"denied by {self.decision.who}", style)
        never_sent = self.finish and not self._start and phase != "done"
        return Look(spinner() if self.live else sign, joined(words, "" if never_sent else self._permission()), style)

    def _took(self) -> str:
        if self.finish:
            return duration(self.finish.seconds) if self.finish.seconds else ""
        if self._start and self.live and (elapsed := int(time.time() - self._start.at)) > 0:
            return f"{elapsed} s" if elapsed < 60 else duration(elapsed)
        return "running" if self.live or self.still_running else ""

    def _permission(self) -> str:
        match self.decision:
            case CallDecided(allowed=True, by="person", who=who, edited=edited):
                return f"allowed by {who}" if edited is None else f"edited by {who}"
            case CallDecided(allowed=True, by="direct", who=who):
                return f"run by {who}"
            case CallDecided(allowed=True, by="mode") if self.name == PROGRAM:
                return ""  # It is no "trusted read": each call that it makes has a decision of its own.
            case CallDecided(allowed=True, who=who):
                return who
        return ""

    def _remark(self) -> list[Part]:
        """What a folded row says beneath its head."""
        if self.live and (progress := self._progress):
            return [Drawn("", lambda width: [_progress_line(progress, width)])]
        if not self.finish or self.finish.outcome == "done":
            return []
        text = text_of(self.finish.content)
        if self.finish.outcome == "denied":
            text = self.decision.reason if self.decision else text
        return [Drawn(text, partial(_failure_lines, text))] if text.strip() else []

    def _details(self) -> list[Part]:
        decision, parts = self.decision, list[Part]()
        if decision and decision.edited is not None:
            parts += [*_title("Claude proposed"), *value_parts(self._proposal.arguments)]
            parts += [*_title(f"Sent, as edited by {decision.who}"), *value_parts(decision.edited)]
        elif self._code:
            from turnstile.render.markdown import code_parts

            parts += [*_title("Program"), *code_parts(self._code, "python")]
        elif self.arguments:
            parts += [*_title("Arguments"), *value_parts(self.arguments)]
        if decision and (decision.reason or decision.by in ("rule", "grant")):
            verdict = f"{'Allowed' if decision.allowed else 'Denied'} by {decision.who}"
            parts += [*_title("Decision"), *plain(f"{verdict}: {decision.reason}" if decision.reason else verdict)]
        elif self._waiting and not self.finish:
            parts += [*_title("Asks because"), *plain(self._waiting.why)]
        if self.finish:
            title = _title("Result (Claude got a preview)" if self.finish.stored else "Result")
            self._result_title = title[-1]
            shown = [block for block in self.result() if block["type"] != "image"]
            parts += [*title, *result_parts(shown), *self.pictures]
        return [*(parts[1:] or plain("No arguments, and no result yet.", MUTED)), *plain("")]

    def result(self) -> list[Json]:
        """Whole, even if Claude got a preview."""
        if not self.finish:
            return []
        if self.finish.stored and (text := self._full_result(self.finish.call_id)) is not None:
            return [text_block(text), *of_type(self.finish.content, *MEDIA)]
        return self.finish.content


def _title(text: str) -> list[Part]:
    return [*plain(""), *plain(text, BOLD)]


def _failure_lines(text: str, width: int) -> list[Line]:
    lines = [line for line in text.split("\n") if line.strip()]
    if (left_out := len(lines) - FIRST_LINES - LAST_LINES) > 1:
        lines[FIRST_LINES:-LAST_LINES] = [f"… {left_out:,} more lines"]
    indents = (min(len(line) - len(line.lstrip(" ")), width // 2) for line in lines)
    return [
        [spaces(indent), Segment(clip(line, width - indent), MUTED)]
        for line, indent in zip(lines, indents, strict=True)
    ]


def _progress_line(progress: CallProgressed, width: int) -> Line:
    line, words = [], f"{progress.done:g}" if progress.done or not progress.message else ""
    if progress.total and width > 2 * BAR and 0 <= (share := progress.done / progress.total) <= 1:
        filled = round(BAR * share)
        line, words = [Segment("━" * filled, PRIMARY), Segment("─" * (BAR - filled) + " ", FAINT)], f"{share:.0%}"
    return [*line, Segment(clip(joined(words, progress.message or ""), width - (BAR + 1) * bool(line)), MUTED)]
