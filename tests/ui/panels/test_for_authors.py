"""What the panel shows to someone who writes a server."""

from tests.fakes.world import LOOKUP, tool
from tests.ui.panels.test_servers import find_tool, open_panel


async def test_the_traffic_follows_a_call_and_masks_its_secrets(open_chat, home, monkeypatch):
    monkeypatch.setenv("BANK_TOKEN", secret := "s3cr3t-9f8e7d6c5b4a")
    results = {"lookup": {"content": [{"type": "text", "text": f"signed with {secret} [/x] \x1b[2J"}]}}
    home.add_server(tools=[LOOKUP], results=results, env={"API_TOKEN": "${BANK_TOKEN}"})
    async with open_chat() as user:
        await open_panel(user)
        await user.press("t")
        await user.sees("Traffic of bank", "→ sent      tools/list", "← received  result")
        await user.host.session.call(user.host.servers.infos()[0].tools[0], {"key": 7})
        await user.sees("tools/call", "signed with [secret] [/x]")
        await user.press("up")
        await user.sees('"key": 7')


async def test_a_tool_shows_its_output_schema(open_chat, home):
    home.add_server(tools=[tool("rates", outputSchema={"type": "object", "required": ["per_cent"]})])
    async with open_chat(size=(80, 60)) as user:
        await find_tool(user, "rates")
        await user.sees("outputSchema", '"per_cent"')


async def test_resources_templates_and_prompts_are_read_with_no_model(open_chat, api):
    async with open_chat("--demo", size=(100, 40)) as user:
        await open_panel(user)
        await user.press("b")
        await user.sees("resource  loans://policy", "prompt    review_application")
        await user.press("enter")
        await user.sees("Read loans://policy", "lending limit")

        await user.press("escape", "end", "up", "enter")
        await user.sees("application_id *")
        await user.send("APP-999999")
        await user.sees("There is no application APP-999999")
        await user.press("ctrl+u")
        await user.send("APP-000123")
        await user.sees('"status":"in_review"')

        await user.press("escape", "end", "enter")
        await user.sees("Such as APP-000123")
        await user.send("APP-000123")
        await user.sees("Review APP-000123 (Example Bakery Ltd)")
        assert not user.host.session.conversation.messages
