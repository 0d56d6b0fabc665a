import base64
import json
from random import Random

import pytest

from tests.base.test_media import picture
from tests.fakes import contract
from tests.fakes.api import call, text
from tests.fakes.world import ask, tool
from turnstile.base.wire import text_of
from turnstile.mcp_client import results
from turnstile.mcp_client.results import prompt_blocks, resource_blocks, to_result


def encoded(data):
    return base64.b64encode(data).decode()


def image(data, media_type="image/png"):
    return {"type": "image", "data": data, "mimeType": media_type}


def resource(**fields):
    return {"type": "resource", "resource": {"uri": "file:///a", **fields}}


def holding(*content, **fields):
    return {"content": list(content), **fields}


PNG = encoded(picture())
LONG = "word " * 50
# What the server returns, and a part of each block that Claude gets: of its text, or its media type.
KINDS = {
    "nothing": ({}, ["no content"]),
    "blank": (holding(text(""), text(" \n")), ["no content"]),
    "blank_among_text": (holding(text("a"), text(""), text("b")), ["a", "b"]),
    "blank_error": (holding(text(""), isError=True), ["gave no reason"]),
    "error_with_image": (holding(text("Timed out"), image(PNG), isError=True), ["Timed out", "only text"]),
    "half_surrogate": (holding(text("a\ud83d b\U0001f600")), ["a\ufffd b\U0001f600"]),
    "structured_only": (holding(structuredContent={"größe": 1}), ['{"größe":1}']),
    "structured_repeated": (holding(text('{\n "a": 1}'), structuredContent={"a": 1}), ['"a": 1']),
    "structured_wrapped": (holding(text("x"), text("2"), structuredContent={"result": ["x", 2]}), ["x", "2"]),
    "structured_with_more": (holding(text("Done"), structuredContent={"id": 7}), ["Done", '{"id":7}']),
    "structured_overlap": (holding(text(LONG), structuredContent={"a": LONG, "n": 1}), [LONG, '"[given above]","n":1']),
    "structured_under_any_key": (holding(text('[{"a": 1}]'), structuredContent={"rows": [{"a": 1}]}), ['"a": 1']),
    "structured_as_text": (holding(text('{"a": 1}'), structuredContent={"result": '{"a":1}'}), ['"a": 1']),
    "structured_twice_wrapped": (holding(text("Hi"), structuredContent={"result": {"content": [text("Hi")]}}), ["Hi"]),
    "structured_in_part": (
        holding(text("[1]"), structuredContent={"a": [1], "n": 1}),
        ["[1]", '"[given above]","n":1'],
    ),
    "structured_names_a_number": (holding(text("42"), structuredContent={"balance": 42}), ["42", '{"balance":42}']),
    "outside_content": ({"balance": 42, "_meta": {"a": 1}}, ['{"balance":42}']),
    "beside_content": (holding(text("Found"), rows=[7], note=None), ["Found", '{"rows":[7]}']),
    "link": (holding({"type": "resource_link", "uri": "file:///a", "name": "A"}), ['file:///a] {"name":"A"}']),
    "embedded_text": (holding(resource(text="Hello")), ["[Resource file:///a]\nHello"]),
    "embedded_json": (holding(resource(blob=encoded(b"[1]"), mimeType="application/json")), ["json]\n[1]"]),
    "embedded_image": (holding(resource(blob=PNG)), ["file:///a", "image/png"]),
    "embedded_pdf": (holding(resource(blob=encoded(picture("PDF")))), ["file:///a", "application/pdf"]),
    "embedded_archive": (holding(resource(blob=encoded(b"PK\3\4"))), ["file:///a (4 bytes) was left out"]),
    "audio": (holding({"type": "audio", "data": "AAAA", "mimeType": "audio/wav"}, text("Hi")), ["audio/wav", "Hi"]),
    "mislabelled_image": (holding(image(PNG, "image/jpeg")), ["image/png"]),
    "huge_image": (holding(image(encoded(picture(size=(8100, 50))))), ["image/png", "shrunk from 8100 to 1568"]),
    "data_url": (holding(image(f"data:image/png;base64,{PNG[:20]}\n{PNG[20:].rstrip('=')}")), ["image/png"]),
    "svg": (holding(image(encoded(b"<svg/>"), "image/svg+xml")), ["image/svg+xml (6 bytes) was left out"]),
    "broken_base64": (holding(image("not*base64")), ["not valid base64"]),
    "unknown_block": (holding({"type": "table", "rows": [1]}), ['"rows":[1]']),
    "bare_string": ({"content": "Hello"}, ["Hello"]),
}


def shown(blocks):
    return [block["text"] if block["type"] == "text" else block["source"]["media_type"] for block in blocks]


async def test_every_kind_of_result_reaches_claude_in_a_form_that_the_api_takes(api, home, start):
    tools = [tool(name, read_only=True) for name in KINDS]
    home.add_server(tools=tools, results={name: raw for name, (raw, _) in KINDS.items()})
    api.will([call(f"bank__{name}") for name in KINDS], "Done", "Again")
    host = await start()
    assert (await ask(host)).text == "Done"
    for (name, (raw, parts)), result in zip(KINDS.items(), api.results(), strict=True):
        got = shown(result["content"])
        assert len(got) == len(parts) and all(map(str.__contains__, got, parts, strict=True)), (name, got)
        assert result.get("is_error") == raw.get("isError"), name
    assert (await ask(await start("--continue"))).text == "Again"


def test_one_result_holds_a_limited_number_and_size_of_images(monkeypatch):
    *kept, note = shown(to_result(holding(*[image(PNG)] * 21)).content)
    assert kept == ["image/png"] * 20 and "can hold 20 images" in note
    monkeypatch.setattr(results, "MOST_MEDIA_BYTES", 2 * len(PNG))
    assert [block["type"] for block in to_result(holding(*[image(PNG)] * 3)).content] == ["image", "image", "text"]
    monkeypatch.setattr(results, "MOST_MEDIA_SECONDS", -1)
    assert "took too long" in text_of(to_result(holding(image(PNG))).content)


def test_resources_and_prompts_are_converted_in_the_same_way():
    assert shown(resource_blocks([])) == ["[The resource is empty.]"]
    assert shown(resource_blocks([{"uri": "a:b", "blob": PNG}])) == ["[Resource a:b]", "image/png"]
    assert shown(prompt_blocks([{"role": "user", "content": text(" ")}])) == ["[The prompt is empty.]"]
    dialogue = [{"role": "user", "content": text("Hi")}, {"role": "assistant", "content": text("I agree")}]
    assert text_of(prompt_blocks(dialogue), " ") == "[User:] Hi [Assistant:] I agree"


@pytest.mark.parametrize("failed", [False, True])
def test_any_json_in_a_results_place_gives_valid_blocks(failed):
    random = Random(0)
    kinds = ["text", "image", "audio", "resource", "resource_link", None]
    keys = ["text", "data", "blob", "uri", "mimeType", "resource", "name", "result", "content"]

    def junk(depth):
        match random.randrange(4) if depth else 0:
            case 0:
                return random.choice([None, True, 0, "", " ", "\ud800", "text/plain", "{}", PNG])
            case 1:
                return [junk(depth - 1) for _ in range(random.randrange(3))]
        return {"type": random.choice(kinds)} | {key: junk(depth - 1) for key in random.sample(keys, 3)}

    for _ in range(500):
        raw = {"content": junk(3), "structuredContent": junk(2), "isError": failed}
        block = {"type": "tool_result", "tool_use_id": "a", "content": to_result(raw).content, "is_error": failed}
        blocks = [block, *resource_blocks(junk(3)), *prompt_blocks(junk(3))]
        assert block["content"] and [fault for each in blocks for fault in contract.block_faults(each)] == [], raw
        json.dumps(blocks, ensure_ascii=False).encode()


def test_claude_learns_the_scale_of_a_shrunk_screenshot_and_a_program_still_gets_the_data():
    shots = [image(encoded(picture(size=size))) for size in [(40, 20), (3136, 20)]]
    result = to_result(holding({"type": "text", "text": '{"window": 7}'}, *shots))
    assert [block["type"] for block in result.content] == ["text", "image", "image", "text"]
    assert "2 of this result was shrunk from 3136 to 1568 pixels" in result.content[-1]["text"]
    assert result.structured == {"window": 7}


@pytest.mark.parametrize(
    ("raw", "value"),
    [
        (holding(), ""),
        (holding(text(" \n")), " \n"),
        (holding(resource(text="a,b\n", mimeType="text/csv")), "a,b\n"),
        (holding(text("[1]"), image(PNG)), "[1]"),
        (holding(text("One"), structuredContent={"n": 1}), '{"n":1}'),
    ],
)
def test_a_program_gets_the_servers_text_without_labels_or_notes(raw, value):
    assert to_result(raw).for_programs() == value


def test_a_program_gets_a_resource_as_it_is():
    assert results.resource_result([{"uri": "file:///a", "text": "{}"}]).for_programs() == "{}"
