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
