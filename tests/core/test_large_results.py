import json
import re

from tests.fakes.api import Reply, call, text
from tests.fakes.world import ask
from turnstile.core.events import CallFinished


def serve(home, result):
    home.add_server(results={"lookup": {"content": [text(result)]}})


async def test_a_result_of_up_to_ten_thousand_tokens_goes_in_whole(api, start, bank):
    api.will([call("bank__lookup", size=36_000)], "Done")
    await ask(await start())
    assert len(api.results()[0]["text"]) == 36_000


async def test_a_larger_result_is_stored_and_its_size_and_shape_are_sent(api, start, home, person):
    serve(home, whole := json.dumps({"rows": [{"id": n, "name": f"Firm {n}"} for n in range(5000)]}))
    api.will([use := call("bank__lookup")], "Done")
    host = await start()
    await ask(host)
    preview = api.results()[0]["text"]
    assert len(preview) < 2000 and f"{len(whole):,} characters" in preview and use["id"] in preview
    assert "{rows: [5,000 × {id: int, name: str}]}" in preview
    assert person.saw(CallFinished)[0].stored and host.session.journal.result(use["id"]) == whole


async def test_paging_returns_every_character_once(api, start, home):
    serve(home, whole := "".join(f"行 {n} 😀\n" for n in range(9000)))
    use, pages = call("bank__lookup"), []

    def page_through(body):
        if len(api.bodies) == 1:
            return Reply([use], "tool_use")
        heading, _, page = api.results()[0]["text"].partition("\n")
        pages.extend([page] * (len(api.bodies) > 2))
        if "the end" in heading:
            return Reply([text("Done")])
        offset = re.search(r"offset=(\d+)", heading)
        return Reply([call("read_result", id=use["id"], offset=int(offset[1]) if offset else 0)], "tool_use")

    api.script = page_through
    await ask(await start())
    assert "".join(pages) == whole


async def test_a_stored_result_can_be_searched_as_plain_text(api, start, home):
    serve(home, "filler\n" * 9000 + "the (Needle) is here\n" + "x" * 50_000 + "(needle)" + "y" * 50_000)
    use = call("bank__lookup")
    searches = [call("read_result", id=use["id"], search=search) for search in ("(needle)", "filler", "absent")]
    api.will([use], [*searches, call("read_result", id="wrong")], "Done")
    await ask(await start())
    needles, many, none, wrong = api.results()
    assert "63000: the (Needle) is here\n" in needles["text"] and "xx(needle)yy" in needles["text"]
    assert len(needles["text"]) < 500 and "add offset=" in many["text"]
    assert none["text"] == "[No match.]" and wrong["is_error"]


async def test_the_results_of_one_turn_share_a_budget(api, start, bank):
    api.will([call("bank__lookup", key=key, size=30_000) for key in range(20)], "Done")
    await ask(await start())
    sizes = [len(result["text"]) for result in api.results()]
    assert 30_000 in sizes and sum(sizes) < 135_000
