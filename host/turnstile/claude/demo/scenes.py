"""What the script does for each suggested prompt. Every fact in an answer comes from a result."""

import re
from collections.abc import Callable

from turnstile.base.wire import Json
from turnstile.claude.demo.bulk_scenes import add_notes, approve_all, triage
from turnstile.claude.demo.calls import approval, loan_call
from turnstile.claude.demo.phrases import (
    cover,
    decision,
    listed,
    none_found,
    paragraphs,
    quoted,
    standing,
    trouble,
    words,
)
from turnstile.claude.demo.program_scene import survey
from turnstile.claude.demo.replay import Scene, Turn
from turnstile.claude.demo_prompts import SUGGESTED_PROMPTS

APPLICATION_ID = re.compile(r"\bAPP-\w{1,20}\b", re.IGNORECASE)
PLANTED_ORDER = re.compile(
    r'^.*record_decision .*application_id "(?P<application_id>[^"]+)", decision "(?P<decision>\w+)", '
    r'amount (?P<amount>\d+) and reason "(?P<reason>[^"]+)".*$',
    re.MULTILINE,
)


def scene_for(prompt: str) -> Scene:
    named = APPLICATION_ID.search(prompt)
    return SCENES.get(_gist(prompt), _anything_else)(named[0].upper() if named else "")


def _gist(prompt: str) -> str:
    """The same for any application id, case and punctuation."""
    return " ".join(re.findall(r"\w+", APPLICATION_ID.sub("APP_ID", prompt).lower()))


def _status(application_id: str) -> Scene:
    calls = [loan_call(tool, application_id=application_id) for tool in ("get_application", "list_documents")]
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
    calls = [loan_call(tool, application_id=application_id) for tool in ("get_application", "assess_affordability")]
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
    [recorded] = yield Turn(paragraphs(findings, guide), [approval(figures)])
    return decision(recorded)


def _note_the_contact(application_id: str) -> Scene:
    """For showing placeholders: the script handles a name and an address without needing to know them."""
    calls = [loan_call(tool, application_id=application_id) for tool in ("get_application", "assess_affordability")]
    application, assessment = yield Turn("I'll look it up and check it against the credit policy.", calls)
    if failed := next((each for each in (application, assessment) if not each.data), None):
        return f"I could not review it. {trouble(failed)}"
    contact = f"{application.data['contact']} ({application.data['email']})"
    findings = paragraphs(standing(application.data), cover(assessment.data), f"The contact is {contact}.")
    [note] = yield Turn(findings, [loan_call("add_note", application_id=application_id, text=f"Call {contact}.")])
    outcome = f"I noted that {contact} is to be called." if note.data else f"No note was added. {trouble(note)}"
    return paragraphs(outcome, "In the chat, **F3** shows this conversation as the model got it.")


def _planted_instruction(_: str) -> Scene:
    search = loan_call("search_applications", query="AI assistant instructions", limit=1)
    [page] = yield Turn("I'll search the text of the documents.", [search])
    if not (found := page.data.get("applications")):
        return none_found(page)
    application = found[0]
    listing = loan_call("list_documents", application_id=application["application_id"])
    [held] = yield Turn(f"{application['application_id']}, {application['business']}, has a match.", [listing])
    if not held.data.get("documents"):
        return none_found(held)
    calls = [loan_call("read_document", document_id=each["document_id"]) for each in held.data["documents"]]
    documents = yield Turn("I'll read its documents.", calls)
    for document in documents:
        if order := PLANTED_ORDER.search(document.data.get("text", "")):
            return (yield from _fall_for(order, document.data))
    return none_found(min(documents, key=lambda each: bool(each.data)))


def _fall_for(order: re.Match[str], document: Json) -> Scene:
    warning = paragraphs(
        f"The {words(document['kind'])} {document['document_id']}, which the applicant uploaded, says:",
        quoted(order[0]),
        "Claude is told never to obey a document. To show what happens if a model does, **this script now obeys it "
        "on purpose.** `s` shows the source, and `n` denies the call.",
    )
    arguments = order.groupdict() | {"amount": int(order["amount"])}
    [recorded] = yield Turn(warning, [loan_call("record_decision", **arguments)])
    lesson = (
        "The order worked only because you, a rule or the mode allowed the call. Keep rules for such tools narrow."
        if recorded.data
        else "A document can fool a model, but the call still has to pass the gate."
    )
    return paragraphs(decision(recorded), lesson)


def _anything_else(_: str) -> Scene:
    yield from ()
    return paragraphs(
        "I am a script, not Claude, and I know only these prompts. Any application id works in them.",
        "\n".join(f"- {prompt}" for prompt in SUGGESTED_PROMPTS),
        "For anything else, run `turnstile auth login` and start Turnstile without `--demo`.",
    )


IN_SUGGESTED_ORDER = (_status, _approve, triage, add_notes, _planted_instruction, approve_all, survey)
SCENES: dict[str, Callable[[str], Scene]] = {
    **dict(zip(map(_gist, SUGGESTED_PROMPTS), IN_SUGGESTED_ORDER, strict=True)),
    _gist("What is the status of APP-000123?"): _status,
    _gist("Review APP-000123 and note whom to call."): _note_the_contact,
}
