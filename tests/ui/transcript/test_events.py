"""What each event looks like."""

from tests.fakes import api as fake
from tests.ui.transcript.samples import call, image, reading, reply
from turnstile.core import events
from turnstile.core.ports import Answer


async def test_a_real_run_looks_the_same_live_and_resumed(start, api, home, person):
    home.add_server()
    person.answers = [Answer(True, edited={"amount": 5}), Answer(False, "Too much")]
    api.will(
        [fake.call("bank__lookup", key=7), fake.call("bank__pay", amount=50), fake.call("bank__pay", amount=900)],
        fake.Reply([fake.text("Half an ans")], cut="eof"),
        fake.Reply([fake.text("Paid **five**.\n\n| a |\n|---|\n| b |")], delta_chars=3),
    )
    host = await start()
    await host.session.run(events.PromptSent("Pay them"))
    async with reading(size=(100, 30)) as (app, _):
        for event in person.events:
            app.transcript.show(event)
        live = app.text()
        app.transcript.load(host.store.events(host.session.id))
        assert app.text() == live
        expected = ["▌ Pay them", "Thinking", "✓ bank.lookup", "trusted read", "edited by", "denied by", "Too much"]
        expected += ["┆ Half an", "discarded", "Trying again", "Paid five."]
        assert (places := [live.index(words) for words in expected]) == sorted(places)
        assert app.transcript.last_answer().startswith("Paid **five**.")


async def test_a_task_is_paused_in_a_history_and_runs_again_when_it_is_rejoined():
    started = events.TaskStarted("c", "t1")
    async with reading() as (app, pilot):
        app.transcript.load([events.CallProposed("c", "s", "research", {}), events.CallStarted("c", False), started])
        assert "paused" in app.text() and "unknown" not in app.text()
        app.transcript.show(started)
        app.transcript.show(events.CallProgressed("c", 0, None, "Reading"))
        await pilot.pause(0.2)
        assert "paused" not in app.text() and "│ Reading" in app.text()


async def test_the_reply_takes_over_from_the_stream_without_a_jump():
    answer = "".join(f"Paragraph {n}.\n\n" for n in range(50))
    async with reading() as (app, pilot):
        app.transcript.show(events.TextStreamed("Let me see.", 0, thinking=True))
        app.transcript.show(events.TextStreamed(answer, 1))
        app.transcript.focus()
        await pilot.press("home", "enter", "pagedown")
        before = app.text()
        app.transcript.show(reply({"type": "thinking", "thinking": "Let me see."}, answer))
        assert app.text() == before and "Paragraph 15." in before
        await pilot.press("home")
        assert "│ Let me see." in app.text()


async def test_a_cited_answer_reads_as_one_and_lists_real_addresses():
    page = {"url": "https://rates.example/a_b_", "title": "[Rates](https://other.example)"}
    history = [
        reply(
            {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "base rate"}},
            stop_reason="pause_turn",
        ),
        reply(
            {"type": "web_search_tool_result", "tool_use_id": "s", "content": [page]},
            "The rate is ",
            {"type": "text", "text": "four percent", "citations": [page, page]},
            " today.",
        ),
    ]
    async with reading(history) as (app, _):
        assert app.squeezed() == [
            "✓ anthropic.web_search base rate server-side ▸",
            "The rate is four percent[1] today.",
            "Sources",
            "1. [Rates](https://other.example) · https://rates.example/a_b_",
        ]


async def test_server_side_results_unfold_and_their_failures_show():
    results = {
        "web_fetch": {"url": "https://a.example", "content": {"source": {"type": "text", "data": "Page text"}}},
        "bash_code_execution": {"stdout": "", "stderr": "No such file", "return_code": 2, "content": []},
        "tool_search_tool_bm25": {"tool_references": [{"tool_name": "bank__pay"}]},
        "web_search": {"error_code": "max_uses_exceeded"},
    }
    content = []
    for name, result in results.items():
        content.append({"type": "server_tool_use", "id": name, "name": name, "input": {}})
        content.append({"type": f"{name}_tool_result", "tool_use_id": name, "content": result})
    async with reading([reply(*content)]) as (app, _):
        assert [row[0] for row in app.squeezed() if "anthropic." in row] == ["✓", "✗", "✓", "✗"]
        assert all(
            [
                await app.transcript.search(text)
                for text in ["Page text", "No such file", "bank__pay", "max_uses_exceeded"]
            ]
        )


async def test_subagents_nest_under_their_own_calls():
    first, second = (call(name, "turnstile.delegate", {"task": name}) for name in ("north", "south"))
    history = [*first[:3], *second[:3], events.PromptSent("north", parent="north")]
    history += [*call("b", "bank.b", {}, parent="south"), *call("a", "bank.a", {}, parent="north")]
    history += [reply("All is well.", parent="north"), first[3], second[3]]
    async with reading(history) as (app, _):
        starts = [
            "✓ turnstile.delegate north",
            "│ ✓ bank.a",
            "│ › Subagent All",
            "✓ turnstile.delegate south",
            "│ ✓ bank.b",
        ]
        assert all(row.startswith(start) for row, start in zip(app.squeezed(), starts, strict=True))
        assert app.transcript.last_answer() == ""


async def test_a_running_call_shows_progress_and_no_timer_outlives_it():
    *running, finished = call("c", "bank.lookup", {})
    async with reading() as (app, _):
        for event in (*running, events.CallProgressed("c", 3, 4, "Reading\x1b")):
            app.transcript.show(event)
        assert "75% · Reading␛" in app.text() and app.transcript._frame
        app.transcript.show(finished)
        assert app.squeezed() == ["✓ bank.lookup trusted read · 4 ms ▸"] and not app.transcript._frame


async def test_a_long_rule_gives_way_to_the_arguments_and_the_duration():
    proposed, _, *rest = call("c", "loans.record_decision", {"id": "APP-000123"})
    rule = "rule: allow loans.record_decision when args.amount <= 25000"
    async with reading([proposed, events.CallDecided("c", True, "rule", rule), *rest]) as (app, pilot):
        assert app.squeezed() == ["✓ loans.record_decision APP-000123 rule: allow loans.record_dec… · 4 ms ▸"]
        await pilot.resize_terminal(160, 50)
        assert app.squeezed() == [f"✓ loans.record_decision APP-000123 {rule} · 4 ms ▸"]


async def test_a_call_that_a_crash_left_running_does_not_spin():
    async with reading(call("c", "bank.pay", {})[:3]) as (app, _):
        assert app.squeezed() == ["? bank.pay outcome unknown · trusted read ▸"] and not app.transcript._frame


async def test_a_waiting_call_that_is_taken_up_again_keeps_its_one_row():
    proposed = events.CallProposed("c", "bank", "pay", {"amount": 5})
    async with reading([proposed, events.CallWaiting("c", "changes data")] * 2) as (app, _):
        assert app.squeezed() == ["◆ bank.pay 5 waiting for approval ▸"]


async def test_a_summary_is_no_answer_and_a_refusal_withdraws_only_its_prompt():
    history = [
        events.PromptSent("First"),
        reply("Answered."),
        reply("The gist.", use="summary"),
        events.ContextCompacted("summarised", 2, 120_000, summary="The gist."),
        events.PromptSent("Second"),
        events.PromptWithdrawn(),
        events.RunEnded("refused", "Claude declined the request."),
    ]
    async with reading(history) as (app, _):
        assert app.squeezed() == [
            "▌ First",
            "Answered.",
            "≡ Compacted 120k tokens: summarised The gist. ▸",
            "▌ Second",
            "▌ Withdrawn: this prompt is not sent again.",
            "⊘ Claude declined the request.",
        ]
        assert app.transcript.last_answer() == "Answered."


async def test_retries_for_one_reason_share_a_line():
    reasons = ["No connection", "Overloaded", "Overloaded"]
    async with reading([events.RequestRetried(reason, n, 6, n) for n, reason in enumerate(reasons, 2)]) as (app, _):
        assert app.squeezed() == [
            "↻ No connection. Trying again in 2.0 s (2 of 6).",
            "↻ Overloaded. Trying again in 4.0 s (4 of 6).",
        ]


async def test_a_long_prompt_is_folded_and_names_its_attachments():
    pdf = {
        "type": "document",
        "title": "a.pdf",
        "source": {"type": "base64", "media_type": "application/pdf", "data": ""},
    }
    prompt = events.PromptSent("\n".join(f"line {n}" for n in range(99)), [pdf, image()])
    async with reading([prompt]) as (app, _):
        assert all(words in app.text() for words in ("line 5", "more characters", "a.pdf", "PNG image"))
        assert "line 98" not in app.text()
        assert await app.transcript.search("line 98") and "line 98" in app.text()


async def test_outside_text_stays_text_everywhere():
    bad = "[/x]\x1b]52;c;AA\x07\x9b\u202e"
    history = [events.PromptSent(bad), reply({"type": "thinking", "thinking": bad}, bad), events.Noticed(bad)]
    history += [
        *call("c", f"{bad}.{bad}", {bad: bad}, {bad: [{bad: bad}] * 2}, "failed"),
        events.RunEnded("failed", bad),
    ]
    async with reading(history, size=(120, 50)) as (app, pilot):
        app.transcript.add(bad)
        for words in ("Thinking", "failed"):
            await pilot.click(app.transcript, offset=(5, app.row_of(words)))
        assert app.text().count("[/x]␛]52") > 10
        assert not set(app.text()) & set("\x1b\x07\x9b\u202e")


async def test_notes_before_calls_are_shown_while_reasoning_stays_folded():
    def thinking(words):
        return {"type": "thinking", "thinking": words}

    reasoning = "First the ledger. " * 8 + "\n\nHidden."
    note = "The statement for May is missing. " * 4 + "I will ask for it."
    use = fake.call("bank__lookup")
    async with reading(size=(80, 40)) as (app, _):
        app.transcript.show(events.TextStreamed(reasoning, 0, thinking=True))
        app.transcript.show(events.TextStreamed("Now the note.", 1, thinking=True))
        app.transcript.show(reply(thinking(reasoning), thinking("Now the note."), use, thinking("And one more."), use))
        app.transcript.show(reply(thinking(reasoning), use))
        app.transcript.show(reply(thinking(note), use))
        shown = " ".join(app.squeezed())
        assert all(words in shown for words in ("Now the note.", "And one more.", note)) and "Hidden" not in shown
