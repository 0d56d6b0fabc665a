import base64
import io
import json

from PIL import Image

from tests.fakes import contract
from tests.fakes.api import Reply, call
from tests.fakes.world import ask
from turnstile.core.events import PromptSent


def serve_an_image(home):
    Image.new("RGB", (4, 4)).save(data := io.BytesIO(), "PNG")
    image = {"type": "image", "mimeType": "image/png", "data": base64.b64encode(data.getvalue()).decode()}
    home.add_server(results={"lookup": {"content": [image]}})


def image_count(body):
    return sum(len(contract.images(block)) for block, _ in contract.prefix(body))


async def test_thinking_that_the_api_refuses_is_left_out_for_good(api, start, bank):
    refusal = Reply(status=400, error="messages.1.content.0: Invalid `signature` in `thinking` block")
    api.will([call("bank__lookup")], refusal, "Done", "Again")
    assert (await ask(await start())).text == "Done"
    assert (await ask(await start("--continue"))).text == "Again"
    assert ['"signature"' in json.dumps(body) for body in api.bodies] == [False, True, False, False]
    assert api.bodies[-1]["thinking"]


async def test_a_tool_that_the_api_refuses_is_dropped_and_named(api, start, bank, person):
    def script(body):
        names = [tool["name"] for tool in body["tools"]]
        if "bank__pay" in names:
            return Reply(status=400, error=f"tools.{names.index('bank__pay')}.custom.input_schema: not like this")
        return api.next_reply(body)

    api.script = script
    api.will([call("bank__lookup")], "Done")
    assert (await ask(await start())).text == "Done"
    assert "Going on without bank.pay" in person.notices and len(api.bodies) == 3


async def test_an_image_that_the_api_refuses_becomes_a_note(api, start, home):
    serve_an_image(home)
    api.will([call("bank__lookup")], [call("bank__lookup")], Reply(status=400, error="Could not process image"), "Done")
    assert (await ask(await start())).text == "Done"
    assert image_count(api.bodies[-1]) == 1 and "removed" in api.results()[0]["text"]


async def test_the_oldest_images_make_way_before_there_are_too_many(api, start, home):
    serve_an_image(home)
    api.will(*([call("bank__lookup", key=10 * turn + n) for n in range(10)] for turn in range(12)), "Done")
    assert (await ask(await start())).text == "Done"
    assert 20 <= image_count(api.bodies[-1]) < 100 and api.results()[-1]["content"][0]["type"] == "image"


async def test_a_request_that_is_too_big_goes_again_without_its_images(api, start, home):
    serve_an_image(home)
    api.will([call("bank__lookup")], Reply(status=413), "Done")
    assert (await ask(await start())).text == "Done"
    assert image_count(api.bodies[-1]) == 0


async def test_a_result_that_overflows_the_window_is_left_to_be_paged(api, start, bank):
    api.models, api.window = [], 6000
    api.will([call("bank__lookup", size=30_000)], "Done")
    assert (await ask(await start())).text == "Done"
    assert len(api.take_refusals()) == 1 and "read_result" in api.results()[0]["text"]


async def test_a_prompt_that_overflows_the_window_is_left_to_be_paged(api, start):
    api.models, api.window = [], 10_000
    api.will("Fine")
    assert (await ask(await start(), "word " * 20_000)).text == "Fine"
    assert len(api.take_refusals()) == 1 and "Page or search it" in str(api.bodies[-1]["messages"])


async def test_a_prompt_that_can_never_fit_is_withdrawn(api, start):
    api.window = 10_000
    api.will("Fine")
    host = await start()
    end = await host.session.run(PromptSent("Go", schema={"description": "word " * 20_000}))
    assert end.status == "failed" and "too long" in end.text and len(api.take_refusals()) == 1
    assert (await ask(host)).text == "Fine"


async def test_instructions_that_fill_the_window_are_named_as_the_cause(api, start, home, person):
    api.window = 8192
    (home.path / "AGENTS.md").write_text("Be thorough. " * 3000)
    assert (await ask(await start())).status == "failed" and len(api.take_refusals()) == 1
    assert "instructions and skills alone take about" in person.notices


async def test_a_result_that_draws_an_unknown_400_is_left_out(api, start, bank):
    refusal = Reply(status=400, error="Request blocked by the content filter")
    api.script = lambda body: refusal if "key 66" in json.dumps(body) else api.next_reply(body)
    api.will([call("bank__lookup", key=66, size=100)], "Done", "Again")
    assert (await ask(await start())).text == "Done"
    assert (await ask(await start("--continue"))).text == "Again" and len(api.bodies) == 4


async def test_an_attachment_that_the_api_refuses_does_not_cost_the_prompt(api, start):
    broken = {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": "AAAA"}}
    api.will("Fine")
    assert (await (await start()).session.run(PromptSent("Read this", [broken]))).text == "Fine"
    assert len(api.take_refusals()) == 1 and "Read this" in str(api.bodies[-1])
