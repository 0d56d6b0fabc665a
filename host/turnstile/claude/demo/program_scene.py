"""The scene in which a program works through all applications in review."""

from turnstile.base.wire import parse_object
from turnstile.claude.demo.phrases import money, paragraphs, trouble, words
from turnstile.claude.demo.replay import Call, Scene, Turn

PROGRAM = """\
import asyncio
import json


async def in_review(sector):
    found = []
    query = {"status": "in_review", "sector": sector, "limit": 50}
    while True:
        page = await call("loans__search_applications", query)
        found += [{"application_id": each["application_id"]} for each in page["applications"]]
        if not page.get("next_cursor"):
            return await asyncio.gather(*[call("loans__assess_affordability", each) for each in found])
        query["cursor"] = page["next_cursor"]


async def flag(check):
    text = f"Cover of {check['cover']} is among the five weakest in review."
    try:
        await call("loans__add_note", {"application_id": check["application_id"], "text": text})
    except Exception:
        return 0
    return 1


book = await call("loans__portfolio_summary", {"group_by": "sector"})
sectors = {}
checks = []
for sector in book["groups"]:
    own = await in_review(sector)
    checks += own
    sectors[sector] = {
        "count": len(own),
        "asked": sum([check["amount"] for check in own]),
        "affordable": len([check for check in own if check["affordable"]]),
    }

weakest = sorted(checks, key=lambda check: check["cover"])[:5]
noted = await asyncio.gather(*[flag(check) for check in weakest])
print(json.dumps({"sectors": sectors, "noted": sum(noted)}))
"""


def survey(_: str) -> Scene:
    guide = "That is too many to read one by one, so I'll write a program. Each of its calls still passes the gate."
    [ran] = yield Turn(guide, [Call("run_program", {"code": PROGRAM})])
    try:
        printed = parse_object(ran.text.rpartition("\n")[2])
        sectors = sorted(printed["sectors"].items(), key=lambda item: -item[1]["asked"])
        rows = [
            f"| {words(name)} | {each['count']} | {money(each['asked'])} | {each['affordable']} |"
            for name, each in sectors
        ]
        count = sum(each["count"] for _, each in sectors)
        noted = f"{printed['noted']} of the five with the weakest cover got a note."
    except ValueError, LookupError, TypeError, AttributeError:  # It failed, or the person edited it.
        return f"The program did not give the totals. {trouble(ran)}"
    return paragraphs(
        f"**{count} applications are in review.** {noted}",
        "\n".join(["| Sector | Applications | Asked for | Affordable |", "|-|-:|-:|-:|", *rows]),
        "Only these totals entered the context, and none of the records.",
    )
