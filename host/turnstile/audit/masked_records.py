"""The trace's records, masked so that others may see them."""

import os
from dataclasses import replace

from turnstile.base.errors import UsageError
from turnstile.base.wire import Json, shorten
from turnstile.config import files
from turnstile.config.paths import state_dir
from turnstile.config.settings import Privacy
from turnstile.core.events import BY_A_PERSON
from turnstile.core.trace import CallRecord, Decision, Record, RequestRecord, RunRecord
from turnstile.privacy.detector import Detector
from turnstile.privacy.masking import Masker

ERROR_LENGTH = 500
TAG_KEY_BYTES = 32


def masker(privacy: Privacy, kind: type[Masker] = Masker) -> Masker:
    return kind(Detector(privacy.keys, privacy.patterns) if privacy.mask else None, _tag_key())


def _tag_key() -> bytes:
    """One for each state folder, so that tags agree between exports. With it, short values could be guessed."""
    try:
        path = state_dir() / "masking.key"
        if not path.exists():
            files.replace(path, os.urandom(TAG_KEY_BYTES))
        return files.read_bytes(path)
    except UsageError:  # A read-only folder can still be exported from.
        return os.urandom(TAG_KEY_BYTES)


def masked[R: Record](record: R, mask: Masker) -> R:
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
        who=decision.who if decision.by in BY_A_PERSON else mask.text(decision.who),
        reason=mask.text(decision.reason),
        proposed=mask.value(decision.proposed),
        final=mask.value(decision.final),
        sources=[masked_source(source, mask) for source in decision.sources],
    )


def masked_source(source: Json, mask: Masker) -> Json:
    """Values, copied wording and the names of records are left out, since nothing says which are personal."""
    note = source["note"]
    for key, value in source.get("named_by", {}).items():
        [hidden] = mask.value({key: value}).values()
        note = note.replace(value, hidden)
    kept = {name: source[name] for name in ("origin", "warning", "call_id")}
    return {"argument": mask.text(source["argument"]), "note": mask.text(note), **kept}
