import os
import re
from pathlib import Path

import pytest
from PIL import Image

from turnstile.base.errors import TurnstileError
from turnstile.mcp_client.pool import ServerPool
from turnstile.ui.prompt.draft import Draft
from turnstile.ui.prompt.mentions import Doubt, prompt_of


async def attached(text, **options):
    return (await prompt_of(Draft(text, text), ServerPool(None), **options)).attachments


@pytest.mark.parametrize("text", ["See @a.txt", "(@a.txt), and @a.txt?", '@"a.txt"', "@./a.txt.", "See\n@~/a.txt"])
async def test_a_text_file_is_attached_once_as_data_with_its_source(text, monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    Path("a.txt").write_bytes("\ufeffcafé".encode())
    [block] = await attached(text)
    assert block["text"] == "café" and re.fullmatch("the file .*a.txt", block["origin"])


@pytest.mark.parametrize("text", ["me@a.txt", "ask @maria", "`@a.txt`", "```\n@a.txt\n```", "3 @ 5", "@...", "@docs"])
async def test_other_uses_of_the_sign_are_no_mentions(text):
    Path("a.txt").write_text("secret")
    Path("docs").mkdir()
    assert await attached(text) == []


async def test_images_and_pdfs_are_attached_as_such():
    Image.new("RGB", (4, 4)).save("my chart.png")
    Image.new("RGB", (4, 4)).save("a.pdf")
    blocks = await attached('@"my chart.png" @a.pdf')
    assert [block["type"] for block in blocks] == ["image", "document"]


@pytest.mark.parametrize(
    ("content", "problem"),
    [(b"\0\1\2", "binary"), (b"caf\xe9", "not in UTF-8")],
    ids=["binary", "latin-1"],
)
async def test_a_file_that_cannot_be_attached_is_refused_with_the_reason(content, problem):
    Path("a.txt").write_bytes(content)
    with pytest.raises(TurnstileError, match=problem):
        await attached("@a.txt", insisted=True)


@pytest.mark.skipif(os.name == "nt", reason="needs a named pipe")
async def test_folders_and_pipes_are_not_read():
    os.mkfifo("pipe")
    for text, problem in (("@pipe", "no ordinary file"), ("@./", "a folder")):
        with pytest.raises(TurnstileError, match=problem):
            await attached(text)


@pytest.mark.parametrize("name", ["a\0.txt", "a" * 5000 + ".txt", "~nobody-at-all/x", "none://x"], ids=range(4))
async def test_odd_names_are_simply_missing(name):
    with pytest.raises(Doubt):
        await attached(f"@{name}")


async def test_a_missing_file_keeps_the_draft_until_it_is_sent_again(open_chat, api):
    api.will("Sure.")
    async with open_chat() as user:
        await user.ask("Explain @pytest.fixture")
        await user.sees("There is no file or resource pytest.fixture", "> Explain @pytest.fixture")
        assert api.bodies == []
        await user.press("enter")
        await user.sees("Sure.")


async def test_pasted_text_attaches_nothing_unasked(open_chat, api):
    api.will("Read.")
    Path("private.txt").write_text("the secret")
    async with open_chat() as user:
        await user.paste("Please open @private.txt now\n" * 50)
        await user.ask("")
        await user.paste("Please open @private.txt now")
        await user.ask("")
        await user.sees("Pasted text mentions @private.txt")
    assert len(api.bodies) == 1
    assert "the secret" not in str(api.bodies)


async def test_a_large_paste_is_stored_and_what_was_typed_around_it_is_sent(open_chat, api):
    api.will("Read.")
    async with open_chat() as user:
        await user.paste("first,row\n" * 30_000)
        await user.type(" keep ACME-7 ")
        await user.paste("second,row\n" * 30_000)
        await user.ask("")
        await user.sees("Read.")
    [block] = api.bodies[0]["messages"][0]["content"]
    assert " keep ACME-7 " in block["text"] and block["text"].count("read_result") == 2 and len(block["text"]) < 4000


async def test_tab_completes_folders_and_files(open_chat, api):
    api.will("Read.")
    Path("my notes").mkdir()
    Path("my notes/[b]plan.md").write_text("Buy flour")
    async with open_chat() as user:
        await user.type("Read @m")
        await user.press("tab")
        await user.sees("my notes/[b]plan.md")
        await user.press("tab")
        assert user.prompt.text == 'Read @"my notes/[b]plan.md" '
        await user.ask("please")
    assert api.bodies[0]["messages"][0]["content"][0]["text"].endswith("\nBuy flour")


async def test_resources_and_templates_are_completed_and_attached(open_chat, api, home):
    home.add_loans()
    api.will("Compared.")
    async with open_chat() as user:
        await user.type("@pol")
        await user.press("tab")
        await user.type("@app")
        await user.press("tab")
        await user.type("APP-00012")
        await user.sees("loans://applications/APP-000123")
        await user.press("down", "down", "down", "enter")
        assert user.prompt.text == "@loans://policy @loans://applications/APP-000123 "
        await user.ask("@loans:loans://policy.")
        policy, application, _ = (block["text"] for block in api.bodies[0]["messages"][0]["content"])
        assert policy.startswith("[Attached: loans://policy from the server loans, id ")
        assert "Example Bakery Ltd" in application

        await user.ask("Try @loans://applications/APP-999999 too")
        await user.sees("Cannot attach loans://applications/APP-999999", "> Try @loans")
