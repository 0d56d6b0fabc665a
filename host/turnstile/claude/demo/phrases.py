"""Results of the loan server, in words."""

import re
from collections.abc import Iterable

from turnstile.base.wire import Json
from turnstile.claude.demo.replay import Outcome

# The gate and the server write for a model. These say the same to a person; the first that fits is used.
FOR_A_PERSON = {
    r"The user denied this call\. Their reason: (.*)": r"You denied the call: “\1”",
    r"The user denied this call\..*": "You denied the call.",
    r".*?Denied by the user's settings \((.*?)\)\. .*": r"Your settings refused the call (\1).",
    r"Not run: invalid input\..*application_id: ('.*') does not match.*": r"\1 is not an id. Ids look like APP-000123.",
    r"Not run: invalid input\..*?\n- (.*)": r"The input was not valid: \1",
    r"(There is no application \S+) .*": r"\1",
    r"(Outcome unknown: .* It may have taken effect\.).*": r"\1",
}


def trouble(outcome: Outcome) -> str:
    for pattern, sentence in FOR_A_PERSON.items():
        if match := re.fullmatch(pattern, outcome.text, re.DOTALL):
            return _one_line(match.expand(sentence))
    return _one_line(outcome.text)


def none_found(outcome: Outcome) -> str:
    return "I found none." if outcome.data else f"I could not look. {trouble(outcome)}"


def money(amount: float) -> str:
    return f"{amount:,.2f}".removesuffix(".00")


def words(name: str) -> str:
    return name.replace("_", " ")


def listed(items: Iterable[str]) -> str:
    *most, last = items
    return f"{', '.join(most)} and {last}" if most else last


def quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines())


def standing(application: Json) -> str:
    approved = f" for {money(amount)}" if (amount := application.get("approved_amount")) else ""
    return (
        f"**{application['application_id']}**, {application['business']}, is **{words(application['status'])}**"
        f"{approved}. It {'asked' if approved else 'asks'} for {money(application['amount'])} over "
        f"{application['term_months']} months, {application['purpose'][:1].lower()}{application['purpose'][1:]}."
    )


def cover(assessment: Json) -> str:
    return (
        f"It is **{'affordable' if assessment['affordable'] else 'not affordable'}**: a monthly surplus of "
        f"{money(assessment['monthly_surplus'])} covers its loan payments {assessment['cover']:.2f} times, "
        f"and the policy asks for {assessment['cover_floor']:.2f}."
    )


def edits(outcome: Outcome) -> str:
    """Empty unless the person edited the call."""
    before, after = outcome.proposed, outcome.final
    changes = [
        f"`{key}` from {_value(before.get(key))} to {_value(after.get(key))}"
        for key in before | after
        if before.get(key) != after.get(key)
    ]
    return f"You changed {listed(changes)}." if changes else ""


def decision(outcome: Outcome) -> str:
    if not (receipt := outcome.data):
        return paragraphs(f"**No decision was confirmed.** {trouble(outcome)}", edits(outcome))
    amount = f" for {money(receipt['approved_amount'])}" if "approved_amount" in receipt else ""
    recorded = f"**{receipt['application_id']} is {receipt['status']}{amount}**, in the name of {receipt['author']}."
    return paragraphs(recorded, edits(outcome) and f"{edits(outcome)} Your version is the one that ran.")


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _value(value: object) -> str:
    return "nothing" if value is None else money(value) if isinstance(value, int | float) else f"“{_one_line(value)}”"


def _one_line(value: object) -> str:
    return " ".join(str(value).split())
