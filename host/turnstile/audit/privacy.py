"""Makes what leaves the store fit to be seen by others."""

import json
import re
import unicodedata
from dataclasses import replace
from typing import TypeVar

from turnstile.base.wire import Json, shorten
from turnstile.config.settings import Privacy
from turnstile.core.trace import CallRecord, Decision, Record, RequestRecord, RunRecord
from turnstile.privacy.masking import Masker

R = TypeVar("R", bound=Record)

ERROR_LENGTH = 500
UNUSUAL = re.compile(r"[^\x20-\x7e\n\t\u200c\u200d]")


def masker(privacy: Privacy) -> Masker:
    return Masker(personal=privacy.mask, keys=privacy.keys, patterns=privacy.patterns)


def masked(record: R, mask: Masker) -> R:
    """Prompts are left out: in free text, masking misses too much."""
    changes: Json
    if isinstance(record, RequestRecord):
        changes = {"retries": mask.value(record.retries)}
    else:
        changes = {"error": shorten(mask.text(record.error), ERROR_LENGTH)}
    if isinstance(record, RunRecord):
        changes["prompt"] = ""
    if isinstance(record, CallRecord):
        changes["arguments"] = mask.value(record.arguments)
        changes["decisions"] = [_masked_decision(decision, mask) for decision in record.decisions]
    return replace(record, **changes)


def _masked_decision(decision: Decision, mask: Masker) -> Decision:
    return replace(
        decision,
        # A rule or grant can quote arguments. A user's name is what the record is for, even if it is an address.
        who=decision.who if decision.by in ("person", "direct") else mask.text(decision.who),
        reason=mask.text(decision.reason),
        proposed=mask.value(decision.proposed),
        final=mask.value(decision.final),
    )


def escaped(text: str) -> str:
    """Control and format characters become JSON escapes, so that JSON in the text keeps its meaning."""

    def escape(match: re.Match[str]) -> str:
        hidden = unicodedata.category(match[0]) in ("Cc", "Cf", "Cs", "Zl", "Zp")
        return json.dumps(match[0])[1:-1] if hidden else match[0]

    return UNUSUAL.sub(escape, text.replace("\r\n", "\n"))
