from tests.fakes.api import Reply, text
from tests.fakes.world import ask


async def test_a_cited_answer_keeps_its_spaces_and_paragraph_breaks(api, start):
    source = {"citations": [{"type": "web_search_result_location", "url": "https://example.com"}]}
    content = [text("It is 63°F.") | source, text(" "), text("Winds are low.") | source, text("\n\n"), text("Enjoy.")]
    api.will(Reply([text(""), *content]), "Noted")
    host = await start()
    assert (await ask(host)).text == "It is 63°F. Winds are low.\n\nEnjoy."
    await ask(host)
    assert api.bodies[1]["messages"][1]["content"] == content
