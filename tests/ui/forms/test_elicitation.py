import json
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from tests.fakes import api as fakes
from tests.fakes.api import call
from tests.ui.forms.frames import frame
from turnstile.ui.widgets.dialog import UnaskedDialog

SERVER = str(Path(fakes.__file__).with_name("faulty_server.py"))
FIELDS = {
    "name": {"type": "string", "title": "Full name"},
    "age": {"type": "integer", "minimum": 18},
    "plan": {"type": "string", "oneOf": [{"const": "s", "title": "Small"}, {"const": "l", "title": "Large"}]},
    "news": {"type": "boolean", "default": False},
}
FORM = {"message": "Who signs [/x]?\x1b[2J", "requestedSchema": {"type": "object", "properties": FIELDS}}
FORM["requestedSchema"]["required"] = ["name"]
URL = "https://bank.example.com@example.org/connect"
VISIT = {"mode": "url", "elicitationId": "1", "message": "Connect your account.", "url": URL}


@pytest.fixture
def asked(open_chat, api, home, tmp_path):
    @asynccontextmanager
    async def asked(params, sign="Esc cancel"):
        home.configure(servers={"odd": {"command": sys.executable, "args": ["-S", SERVER, str(tmp_path / "record")]}})
        api.will([call("odd__ask", method="elicitation/create", params=params)], "Done.")
        async with open_chat("--allow", "odd.ask") as user:
            await user.send("Go")
            await user.sees("The server odd asks", sign)
            yield user

    return asked


async def response(user, api):
    await user.sees("Done.")
    return json.loads(api.results()[0]["text"])


async def test_a_form_is_sent_only_when_it_is_valid(asked, api, snapshot):
    async with asked(FORM) as user:
        await user.press("ctrl+s")
        await user.sees("✗ required")
        snapshot(await frame(user))
        await user.press("A", "l", "enter", "4", "0", "enter", "right", "right", "ctrl+s")
        content = {"name": "Al", "age": 40, "plan": "l", "news": False}
        assert await response(user, api) == {"action": "accept", "content": content}


@pytest.mark.parametrize(("keys", "action"), [(["escape"], "cancel"), (["tab"] * 5 + ["enter"], "decline")])
async def test_a_refused_form_sends_none_of_what_was_typed(asked, api, keys, action):
    async with asked(FORM) as user:
        await user.press("A", *keys)
        assert await response(user, api) == {"action": action}


async def test_keys_typed_ahead_stay_in_the_draft(asked, api, monkeypatch):
    monkeypatch.setattr(UnaskedDialog, "PAUSE", 600)
    async with asked(FORM, "waiting for a pause") as user:
        await user.type("my secret")
        await user.paste(" plan")
        await user.press("enter", "ctrl+s")
        await user.until(lambda: user.prompt.text == "my secret plan")
        await user.sees("The server odd asks")
        assert len(api.bodies) == 1


async def test_a_question_goes_when_its_server_does(asked):
    async with asked(FORM) as user:
        user.host.servers.restart("odd")
        await user.sees_no("The server odd asks")
        await user.sees("Done.")


@pytest.mark.parametrize(("keys", "action", "opened"), [([], "decline", []), (["left", "left"], "accept", [URL])])
async def test_an_address_opens_only_after_consent(asked, api, monkeypatch, keys, action, opened):
    visits = []
    monkeypatch.setattr("webbrowser.open", lambda url: not visits.append(url))
    async with asked(VISIT) as user:
        await user.sees("host      example.org", "before the @ is not the host", URL)
        await user.press(*keys, "enter")
        assert (await response(user, api), visits) == ({"action": action}, opened)


async def test_with_no_browser_the_address_is_copied(asked, api, monkeypatch):
    monkeypatch.setattr("webbrowser.open", lambda url: False)
    async with asked(VISIT) as user:
        await user.press("left", "left", "enter")
        await user.sees("No browser could be started")
        await user.press("enter")
        assert (await response(user, api), user.app.clipboard) == ({"action": "accept"}, URL)
