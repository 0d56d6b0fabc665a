"""Decisions and costs over all conversations, as rows."""

import math
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import cache
from typing import Literal

from turnstile.audit.masked_records import masked_source
from turnstile.base.errors import UsageError
from turnstile.base.wire import Json
from turnstile.core.events import BY_A_PERSON
from turnstile.core.gate import patterns
from turnstile.core.spend import TOKEN_KINDS
from turnstile.privacy.masking import Masker
from turnstile.store.conversations import Store
from turnstile.store.ledger import SavedDecision, Spent

AGO = re.compile(r"(\d{1,6}(?:\.\d+)?) ?(m|min|minutes?|h|hours?|d|days?|w|weeks?)")
SECONDS = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}
DAY = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Period:
    """From `since` up to, but without, `until`."""

    since: float = 0.0
    until: float = math.inf

    @staticmethod
    def parse(since: str | None, until: str | None) -> Period:
        period = Period(_moment(since, "--since") if since else 0.0, _moment(until, "--until") if until else math.inf)
        if period.since >= period.until:
            raise UsageError(f"--since {since} is not before --until {until}.")
        return period


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which decisions are wanted."""

    period: Period
    tool: str | None = None
    """A pattern as in rules, or a tool's bare name."""
    verdict: Literal["allowed", "denied"] | None = None
    person: str | None = None
    with_reads: bool = False

    def among(self, store: Store) -> list[SavedDecision]:
        """The oldest first."""
        found = store.decisions(since=self.period.since, until=self.period.until, with_reads=self.with_reads)
        if self.verdict:
            found = [decision for decision in found if _verdict(decision) == self.verdict]
        if self.person:
            found = [decision for decision in found if _person(decision).casefold() == self.person.casefold()]
        if self.tool:
            found = [each for each in found if _is_named(self.tool, each.proposed["server"], each.proposed["tool"])]
        return found


def decision_rows(decisions: Iterable[SavedDecision], mask: Masker) -> Iterator[Json]:
    """Masked like the decision record of one conversation."""
    for decision in decisions:
        proposed, decided = decision.proposed, decision.decided
        arguments = mask.value(proposed["arguments"])
        is_edited = decided["edited"] is not None
        yield {
            "time": datetime.fromtimestamp(decided["at"], UTC).isoformat(timespec="seconds"),
            "session_id": decision.conversation,
            "call_id": decided["call_id"],
            "server": proposed["server"],
            "tool": proposed["tool"],
            "verdict": _verdict(decision),
            "decided_by": decided["by"],
            "who": _person(decision) or mask.text(decided["who"]),
            "reason": mask.text(decided["reason"]),
            "outcome": decision.outcome,
            "arguments": mask.value(decided["edited"]) if is_edited else arguments,
            "edited_from": arguments if is_edited else None,
            "warnings": [
                "{argument}: {note}".format(**masked_source(source, mask))
                for source in decided.get("sources", ())
                if source["warning"]
            ],
        }


def cost_rows(store: Store, period: Period) -> list[Json]:
    """One for each local day and model."""
    groups: dict[tuple[str, str], list[Spent]] = defaultdict(list)
    for spent in store.spending(since=period.since, until=period.until):
        groups[date.fromtimestamp(spent.start).isoformat(), spent.model].append(spent)
    return [{"day": day, "model": model, **_total(groups[day, model])} for day, model in sorted(groups)]


def _total(parts: list[Spent]) -> Json:
    unpriced, requests = sum(part.unpriced_requests for part in parts), sum(part.requests for part in parts)
    return {
        "requests": requests,
        **{kind: sum(part.usage[kind] for part in parts) for kind in TOKEN_KINDS},
        "cost_usd": None if unpriced == requests else round(sum(part.known_cost for part in parts), 6),
        "unpriced_requests": unpriced,
    }


@cache
def _is_named(pattern: str, server: str, tool: str) -> bool:
    return pattern in (server, tool) or patterns.covers(pattern, server, tool, strictly=False)


def _verdict(decision: SavedDecision) -> str:
    return "allowed" if decision.decided["allowed"] else "denied"


def _person(decision: SavedDecision) -> str:
    return decision.decided["who"] if decision.decided["by"] in BY_A_PERSON else ""


def _moment(text: str, flag: str) -> float:
    """A day counts whole, at either end."""
    words = text.strip().lower()
    if ago := AGO.fullmatch(words):
        return time.time() - float(ago[1]) * SECONDS[ago[2][0]]
    if (days_ago := {"today": 0, "yesterday": 1}.get(words)) is not None:
        words = (date.today() - timedelta(days_ago)).isoformat()
    try:
        is_end_of_day = flag == "--until" and bool(DAY.fullmatch(words))
        return (datetime.fromisoformat(words.upper()) + timedelta(days=is_end_of_day)).timestamp()
    except ValueError, OverflowError, OSError:
        raise UsageError(
            f"{flag} cannot be '{text}'. Write a time ago (30m, 12h, 7d, 2w), today, yesterday, "
            "a date (2026-10-02) or a local time (2026-10-02T14:00)."
        ) from None
