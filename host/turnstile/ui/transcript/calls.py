"""The row of a tool call."""

import json
import re
import time
from collections.abc import Callable
from functools import cached_property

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
)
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
)
from turnstile.render.values import LONGEST_PARSED, glimpse, result_parts, value_parts
from turnstile.ui.transcript.blocks import Row, joined, spinner

FullResult = Callable[[str], str | None]
OUTCOMES = {
    "done": ("✓", "", SUCCESS),
    "failed": ("✗", "failed", ERROR),
    "denied": ("⊘", "denied", WARNING),
    "not_started": ("–", "not run", WARNING),
    "unknown": ("?", "outcome unknown", WARNING + BOLD),
}
BAR, WIDEST_ALIGNED = 20, 32
ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")


class Call(Row):
    decision: CallDecided | None = None
    finish: CallFinished | None = None
    paused = False
    _waiting: CallWaiting | None = None
    _start: CallStarted | None = None
    _progress: CallProgressed | None = None
    _body: list[Part] | None = None

    def __init__(self, proposal: CallProposed, full_result: FullResult) -> None:
        self._proposal, self._full_result = proposal, full_result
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
                self._waiting, self.decision = event, None
            case CallDecided():
                self._waiting, self.decision = None, event
            case CallStarted():
                self._start = event
            case CallFinished():
                self.finish = event
                vars(self).pop("pictures", None)
        self._body = None

    @property
    def arguments(self) -> Json:
        edited = self.decision.edited if self.decision else None
        return self._proposal.arguments if edited is None else edited

    @property
    def source(self) -> str:
        """The result, or the arguments while there is none."""
        return text_of(self._result()) or json.dumps(self.arguments, ensure_ascii=False, indent=2)

    @property
    def searchable(self) -> str:
        result = text_of(self._result())
        if len(result) <= LONGEST_PARSED and "\\u" in result:  # JSON's escapes are shown decoded.
            result += ESCAPES.sub(lambda match: json.loads(f'"{match[0]}"'), result)
        decision = self.decision
        decided = f"{decision.reason} {dumps(decision.edited) if decision.edited else ''}" if decision else ""
        return f"{self.name} {dumps(self._proposal.arguments)} {self._state()[1]} {decided} {result}"

    @cached_property
    def pictures(self) -> list[Picture]:
        return list(map(Picture, of_type(self.finish.content, "image"))) if self.finish else []

    def build(self) -> list[Part]:
        sign, words, style = self._state()
        calm = style in (SUCCESS, PRIMARY, MUTED)
        state = Segment(words, MUTED if calm else style)
        head = self.head(Segment(sign, style), Segment(self.name, PLAIN), glimpse(self.arguments), state, self._took())
        if not self.unfolded:
            self._body = None  # It may hold a very large result.
            return [head, *self._remark(), *self.pictures]
        self._body = self._body or self._details()
        return [head, *(self._remark() if self.live else ()), *self._body]

    def _state(self) -> tuple[str, str, Style]:
        decision, finish = self.decision, self.finish
        if finish and finish.outcome == "denied" and decision:
            return "⊘", f"denied by {decision.who}", WARNING
        if finish or (self._start and not (self.live or self.paused)):
            sign, outcome, style = OUTCOMES[finish.outcome if finish else "unknown"]
            return sign, joined(outcome, self._permission() if self._start or not outcome else ""), style
        if self._start:
            return spinner() if self.live else "●", self._permission(), PRIMARY
        if self._waiting:
            return "◆", "waiting for approval", WARNING
        return "○", joined("not started", self._permission()), MUTED

    def _took(self) -> str:
        if self.finish:
            return duration(self.finish.seconds) if self.finish.seconds else ""
        if self._start and self.live and (elapsed := int(time.time() - self._start.at)) > 0:
            return f"{elapsed} s" if elapsed < 60 else duration(elapsed)
        return "running" if self.live or self.paused else ""

    def _permission(self) -> str:
        match self.decision:
            case CallDecided(allowed=True, by="person", who=who, edited=edited):
                return f"allowed by {who}" if edited is None else f"edited by {who}"
            case CallDecided(allowed=True, by="direct", who=who):
                return f"run by {who}"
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
        return [Drawn(text, lambda width: [[Segment(clip(text, width), MUTED)]])] if text.strip() else []

    def _details(self) -> list[Part]:
        decision, parts = self.decision, list[Part]()
        if decision and decision.edited is not None:
            parts += [*_title("Claude proposed"), *value_parts(self._proposal.arguments)]
            parts += [*_title(f"Sent, as edited by {decision.who}"), *value_parts(decision.edited)]
        elif self.arguments:
            parts += [*_title("Arguments"), *value_parts(self.arguments)]
        if decision and (decision.reason or decision.by in ("rule", "grant")):
            verdict = f"{'Allowed' if decision.allowed else 'Denied'} by {decision.who}"
            parts += [*_title("Decision"), *plain(f"{verdict}: {decision.reason}" if decision.reason else verdict)]
        elif self._waiting and not self.finish:
            parts += [*_title("Asks because"), *plain(self._waiting.why)]
        if self.finish:
            title = "Result (Claude got a preview)" if self.finish.stored else "Result"
            shown = [block for block in self._result() if block["type"] != "image"]
            parts += [*_title(title), *result_parts(shown), *self.pictures]
        return [*(parts[1:] or plain("No arguments, and no result yet.", MUTED)), *plain("")]

    def _result(self) -> list[Json]:
        if not self.finish:
            return []
        if self.finish.stored and (text := self._full_result(self.finish.call_id)) is not None:
            return [text_block(text), *of_type(self.finish.content, *MEDIA)]
        return self.finish.content


def _title(text: str) -> list[Part]:
    return [*plain(""), *plain(text, BOLD)]


def _progress_line(progress: CallProgressed, width: int) -> Line:
    line, words = [], f"{progress.done:g}"
    if progress.total and width > 2 * BAR and 0 <= (share := progress.done / progress.total) <= 1:
        filled = round(BAR * share)
        line, words = [Segment("━" * filled, PRIMARY), Segment("─" * (BAR - filled) + " ", FAINT)], f"{share:.0%}"
    return [*line, Segment(clip(joined(words, progress.message or ""), width - (BAR + 1) * bool(line)), MUTED)]
