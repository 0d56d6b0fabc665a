"""The scenes that work through many applications."""

from turnstile.base.wire import Json
from turnstile.claude.demo.calls import approval, loan_call
from turnstile.claude.demo.phrases import edits, money, none_found, paragraphs, trouble
from turnstile.claude.demo.replay import Outcome, Scene, Turn

FOLLOW_UP = "Follow up with the applicant this week."


def triage(_: str) -> Scene:
    [page] = yield _oldest_in_review(10, "ten")
    if not (found := page.data.get("applications")):
        return none_found(page)
    calls = [loan_call("assess_affordability", application_id=each["application_id"]) for each in found]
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


def add_notes(_: str) -> Scene:
    [page] = yield _oldest_in_review(5, "five")
    if not (found := page.data.get("applications")):
        return none_found(page)
    first, *rest = (loan_call("add_note", application_id=each["application_id"], text=FOLLOW_UP) for each in found)
    guide = (
        "Each note changes data, so each would ask. **Try “always”:** press `a`, read the grant that it will save and "
        "press Enter. The other notes then need no answer, since their ids come from the server's own records."
    )
    notes = yield Turn(guide, [first])
    if not notes[0].data:
        return paragraphs(f"**I stopped at the first note.** {trouble(notes[0])}", edits(notes[0]))
    if rest:
        notes += yield Turn("Now the others. Any that no grant covers are listed for you to answer.", rest)
    return paragraphs(
        f"**{sum(bool(note.data) for note in notes)} of {len(notes)} notes were added.**",
        "\n".join(_note_line(note, found) for note in notes),
        "Each call's row says who or what let it through. `/permissions` lists your grants and revokes them.",
    )


def _note_line(note: Outcome, found: list[Json]) -> str:
    application_id = note.data.get("application_id") or note.proposed["application_id"]
    business = "".join(f", {each['business']}" for each in found if each["application_id"] == application_id)
    return f"- {application_id}{business}: {'added.' if note.data else trouble(note)} {edits(note)}".rstrip()


def approve_all(_: str) -> Scene:
    [page] = yield _oldest_in_review(30, "thirty")
    if not (found := page.data.get("applications")):
        return none_found(page)
    calls = [loan_call("assess_affordability", application_id=each["application_id"]) for each in found]
    assessments = yield Turn("I'll check each against the credit policy.", calls)
    if not (ready := [each.data for each in assessments if each.data and not each.data["blockers"]]):
        return none_found(min(assessments, key=lambda each: bool(each.data)))

    guide = f"{len(ready)} meet the policy. **Try the table:** Enter opens a row, and Ctrl+Y allows them all."
    decisions = yield Turn(guide, list(map(approval, ready)))
    approved = [each.data for each in decisions if each.data]
    total = sum(receipt.get("approved_amount", 0) for receipt in approved)
    exceptions = [
        f"- {each.proposed['application_id']}: {edits(each) if each.data else trouble(each)}"
        for each in decisions
        if edits(each) or not each.data
    ]
    recorded = f"**{len(approved)} of {len(ready)} decisions were recorded**, lending {money(total)} in all."
    return paragraphs(recorded, "\n".join(exceptions))


def _oldest_in_review(count: int, in_words: str) -> Turn:
    search = loan_call("search_applications", status="in_review", order="oldest", limit=count)
    return Turn(f"I'll take the {in_words} that have waited longest.", [search])
