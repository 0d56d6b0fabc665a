from tests.fakes.api import call


async def test_the_demo_shows_a_loan_review_with_placeholders_on(open_chat):
    async with open_chat("--demo", "--hide-from-model", size=(100, 40)) as user:
        await user.sees("placeholders", "F3")
        await user.send("Review APP-000123 and note whom to call.")
        await user.sees("Approve?", "Call Ines Doyle (ines.doyle@example-bakery.example).")
        await user.answer("y")
        await user.idle()
        await user.sees("I noted that Ines Doyle")
        await user.press("f3")
        await user.sees("As Claude got it", "I noted that [NAME_1] ([EMAIL_1])")
        await user.sees_no("Doyle")


async def test_the_card_shows_a_hidden_value_that_would_leave(open_chat, api, home):
    record = {"content": [{"type": "text", "text": '{"email": "ada@engine.example"}'}]}
    home.add_server(results={"lookup": record}, hide_from_model=True)
    home.add_server("mail")
    api.will([call("bank__lookup")], [call("mail__pay", amount=1, to="[EMAIL_1]")], "Done")
    async with open_chat("--allow", "mail.*") as user:
        await user.send("Pay her")
        await user.sees("Approve?", '"ada@engine.example"', "hidden value from bank would go to mail")
        assert "someone else wrote" not in user.screen
