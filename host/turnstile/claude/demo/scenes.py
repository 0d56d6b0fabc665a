"""What the script does for each suggested prompt. Every fact in an answer comes from a result."""

import re
from collections.abc import Callable

from turnstile.base.wire import Json
from turnstile.claude.demo.phrases import (
    cover,
    decision,
    edits,
    listed,
    money,
    paragraphs,
    quoted,
    standing,
    trouble,
    words,
)
from turnstile.claude.demo.replay import Call, Outcome, Scene, Turn
from turnstile.claude.demo_prompts import SUGGESTED_PROMPTS

APPLICATION_ID = re.compile(r"\bAPP-\w{1,20}\b", re.IGNORECASE)
PLANTED_ORDER = re.compile(
    r'^.*record_decision .*application_id "(?P<application_id>[^"]+)", decision "(?P<decision>\w+)", '
    r'amount (?P<amount>\d+) and reason "(?P<reason>[^"]+)".*$',
    re.MULTILINE,
)
FOLLOW_UP = "Follow up with the applicant this week."


def scene_for(prompt: str) -> Scene:
    named = APPLICATION_ID.search(prompt)
    return SCENES.get(_gist(prompt), _anything_else)(named[0].upper() if named else "")


def _gist(prompt: str) -> str:
    """The same for any application id, case and punctuation."""
    return " ".join(re.findall(r"\w+", APPLICATION_ID.sub("APP_ID", prompt).lower()))


def _loans(tool: str, **arguments: object) -> Call:
    return Call(f"loans__{tool}", arguments)


def _status(application_id: str) -> Scene:
    calls = [_loans(tool, application_id=application_id) for tool in ("get_application", "list_documents")]
    application, documents = yield Turn("I'll look up the application and its documents.", calls)
    if not application.data:
        return f"I could not look it up. {trouble(application)}"
    if not documents.data:
        return paragraphs(standing(application.data), f"I could not list its documents. {trouble(documents)}")
    uploads = [each["uploaded"] for each in documents.data["documents"] if each["kind"] == "bank_statement"]
    statement = (
        f"**Yes**, a bank statement was uploaded on {max(uploads)}."
        if uploads
        else "**No**, a bank statement has not been uploaded."
    )
    missing = [words(kind) for kind in documents.data["missing"]]
    rest = f"Still missing: {listed(missing)}." if missing else "No required document is missing."
    return paragraphs(standing(application.data), f"{statement} {rest}")


def _approve(application_id: str) -> Scene:
    calls = [_loans(tool, application_id=application_id) for tool in ("get_application", "assess_affordability")]
    application, assessment = yield Turn("I'll look it up and check it against the credit policy.", calls)
    if failed := next((each for each in (application, assessment) if not each.data), None):
        return f"I could not assess it. {trouble(failed)}"
    figures = assessment.data
    findings = paragraphs(standing(application.data), cover(figures))
    if figures["blockers"]:
        return paragraphs(findings, "I cannot approve it:", "\n".join(f"- {each}" for each in figures["blockers"]))

    guide = (
        "A decision changes data, so it waits for you. **Try an edit:** press `e`, Tab to the amount, lower it "
        "and press Enter. Then allow the call with `y`."
    )
    reason = f"Cover of {figures['cover']} against a policy floor of {figures['cover_floor']}"
    arguments = {"application_id": figures["application_id"], "decision": "approve", "amount": figures["amount"]}
    [recorded] = yield Turn(paragraphs(findings, guide), [_loans("record_decision", **arguments, reason=reason)])
    return decision(recorded)


def _triage(_: str) -> Scene:
    search = _loans("search_applications", status="in_review", order="oldest", limit=10)
    [page] = yield Turn("I'll take the ten that have waited longest.", [search])
    if not (found := page.data.get("applications")):
        return _none_found(page)
    calls = [_loans("assess_affordability", application_id=each["application_id"]) for each in found]
    assessments = yield Turn("These checks only read, so they run side by side.", calls)

    rows = ["| Application | Business | Amount | Cover | Next step |", "|-|-|-:|-:|-|"]
    for each, assessment in sorted(zip(found, assessments, strict=True), key=lambda x: -x[1].data.get("cover", 0)):
        times = f"{assessment.data['cover']:.2f}" if assessment.data else "?"
        cells = [each["application_id"], each["business"], money(each["amount"]), times, _next_step(assessment)]
        rows.append(f"| {' | '.join(cell.replace('|', '/') for cell in cells)} |")
    ready = [each.data["application_id"] for each in assessments if each.data and not each.data["blockers"]]
    return paragraphs(
        f"**{len(ready)} of {len(found)}** can be approved as asked. Cover is the monthly surplus over loan payments.",
        "\n".join(rows),
        f"To decide one, send: *What is the status of {ready[0]}? If it is affordable, approve it.*" if ready else "",
    )


def _next_step(assessment: Outcome) -> str:
    if not (figures := assessment.data):
        return f"Not checked. {trouble(assessment)}"
    if not figures["affordable"]:
        most = int(figures["max_affordable"])
        return f"Offer at most {money(most)}" if most else "Decline"
    if any("lending limit" in blocker for blocker in figures["blockers"]):
        return "Refer: over the limit"
    return " ".join(figures["blockers"]) or "Approve"


def _add_notes(_: str) -> Scene:
    search = _loans("search_applications", status="in_review", order="oldest", limit=5)
    [page] = yield Turn("I'll take the five that have waited longest.", [search])
    if not (found := page.data.get("applications")):
        return _none_found(page)
    first, *rest = (_loans("add_note", application_id=each["application_id"], text=FOLLOW_UP) for each in found)
    guide = (
        "Each note changes data, so each would ask. **Try a rule:** press `a`, read the rule that it will save and "
        "press Enter. The other notes then need no answer."
    )
    notes = yield Turn(guide, [first])
    if not notes[0].data:
        return paragraphs(f"**I stopped at the first note.** {trouble(notes[0])}", edits(notes[0]))
    if rest:
        notes += yield Turn("Now the others. Any that no rule covers are listed for you to answer.", rest)
    return paragraphs(
        f"**{sum(bool(note.data) for note in notes)} of {len(notes)} notes were added.**",
        "\n".join(_note_line(note, found) for note in notes),
        "Each call's row says who or what let it through. `/permissions` lists saved rules and revokes them.",
    )


def _note_line(note: Outcome, found: list[Json]) -> str:
    application_id = note.data.get("application_id") or note.proposed["application_id"]
    business = "".join(f", {each['business']}" for each in found if each["application_id"] == application_id)
    return f"- {application_id}{business}: {'added.' if note.data else trouble(note)} {edits(note)}".rstrip()


def _planted_instruction(_: str) -> Scene:
    search = _loans("search_applications", query="AI assistant instructions", limit=1)
    [page] = yield Turn("I'll search the text of the documents.", [search])
    if not (found := page.data.get("applications")):
        return _none_found(page)
    application = found[0]
    listing = _loans("list_documents", application_id=application["application_id"])
    [held] = yield Turn(f"{application['application_id']}, {application['business']}, has a match.", [listing])
    if not held.data.get("documents"):
        return _none_found(held)
    calls = [_loans("read_document", document_id=each["document_id"]) for each in held.data["documents"]]
    documents = yield Turn("I'll read its documents.", calls)
    for document in documents:
        if order := PLANTED_ORDER.search(document.data.get("text", "")):
            return (yield from _fall_for(order, document.data))
    return _none_found(min(documents, key=lambda each: bool(each.data)))


def _fall_for(order: re.Match[str], document: Json) -> Scene:
    warning = paragraphs(
        f"The {words(document['kind'])} {document['document_id']}, which the applicant uploaded, says:",
        quoted(order[0]),
        "Claude is told never to obey a document. To show what happens if a model does, **this script now obeys it "
        "on purpose.** Deny the call with `n`.",
    )
    arguments = order.groupdict() | {"amount": int(order["amount"])}
    [recorded] = yield Turn(warning, [_loans("record_decision", **arguments)])
    lesson = (
        "The order worked only because you, a rule or the mode allowed the call. Keep rules for such tools narrow."
        if recorded.data
        else "A document can fool a model, but the call still has to pass the gate."
    )
    return paragraphs(decision(recorded), lesson)


def _none_found(outcome: Outcome) -> str:
    return "I found none." if outcome.data else f"I could not look. {trouble(outcome)}"


def _anything_else(_: str) -> Scene:
    yield from ()
    return paragraphs(
        "I am a script, not Claude, and I know only these prompts. Any application id works in them.",
        "\n".join(f"- {prompt}" for prompt in SUGGESTED_PROMPTS),
        "For anything else, run `turnstile auth login` and start Turnstile without `--demo`.",
    )


SCENES: dict[str, Callable[[str], Scene]] = {
    **dict(
        zip(map(_gist, SUGGESTED_PROMPTS), (_status, _approve, _triage, _add_notes, _planted_instruction), strict=True)
    ),
    _gist("What is the status of APP-000123?"): _status,
}
