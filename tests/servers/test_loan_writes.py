import asyncio
import json

import pytest
from mcp import Client

from tests.servers.support import call, dump, over_stdio, refused, sql

BAKERY = {"application_id": "APP-000123"}
APPROVAL = {**BAKERY, "decision": "approve", "amount": 25000, "reason": "Cover of 1.8"}
DECLINE = {**BAKERY, "decision": "decline", "reason": "Too seasonal"}


@pytest.mark.parametrize("amount", [25000, 19999.99, 0.01])
async def test_an_approval_is_stored_with_its_author_and_reason(loans, amount):
    receipt = await call(loans, "record_decision", **{**APPROVAL, "amount": amount})
    after = await call(loans, "get_application", **BAKERY)
    assert (after["status"], after["amount"], after["approved_amount"]) == ("approved", 25000, amount)
    assert after["history"][-1] == {
        "at": receipt["at"],
        "author": "blake",
        "status": "approved",
        "text": "Cover of 1.8",
    }


@pytest.mark.parametrize("decision", [APPROVAL, DECLINE])
async def test_a_decision_is_final(loans, book, decision):
    status = (await call(loans, "record_decision", **decision))["status"]
    decided = dump(book)
    assert f"already {status}" in await refused(loans, "record_decision", **APPROVAL)
    assert f"already {status}" in await refused(loans, "record_decision", **DECLINE)
    assert f"already {status}" in await refused(loans, "request_documents", **BAKERY, kinds=["accounts"])
    assert dump(book) == decided


async def test_of_decisions_made_at_once_one_wins(loans, book):
    async with Client(loans) as client:
        results = await asyncio.gather(*(client.call_tool("record_decision", each) for each in [APPROVAL, DECLINE] * 4))
    assert sum(not result.is_error for result in results) == 1
    assert all("already" in result.content[0].text for result in results if result.is_error)
    assert sql(book, "SELECT count(*) FROM history WHERE number = 123") == [(3,)]


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("record_decision", {**APPROVAL, "amount": 25000.01}, "more than the 25,000 asked for"),
        ("record_decision", {**APPROVAL, "amount": 0}, "more than 0"),
        ("record_decision", {**APPROVAL, "amount": 10.001}, "two decimals"),
        ("record_decision", {**APPROVAL, "amount": True}, "valid number"),
        ("record_decision", {**APPROVAL, "amount": "25000"}, "valid number"),
        ("record_decision", {**DECLINE, "decision": "approve"}, "needs an amount"),
        ("record_decision", {**DECLINE, "amount": 1}, "takes no amount"),
        ("record_decision", {**APPROVAL, "reason": " "}, "not blank"),
        ("record_decision", {**APPROVAL, "underwriter": "casey"}, "Unknown argument: underwriter"),
        ("add_note", {**BAKERY, "text": "x" * 2001}, "2000 characters"),
        ("add_note", {"application_id": "APP-999999", "text": "Hello"}, "no application"),
        ("request_documents", {**BAKERY, "kinds": []}, "at least one"),
        ("request_documents", {**BAKERY, "kinds": ["selfie"]}, "bank_statement"),
    ],
)
async def test_a_bad_write_is_explained_and_changes_nothing(loans, book, tool, arguments, message):
    before = book.read_bytes()
    assert message in await refused(loans, tool, **arguments)
    assert book.read_bytes() == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("DELETE FROM documents WHERE number = 123 AND kind = 'identity'", "missing: identity"),
        ("UPDATE profiles SET existing_payments = 100000 WHERE number = 123", "under the floor of 1.25"),
        ("UPDATE applications SET status = 'submitted' WHERE number = 123", "can only become in_review"),
    ],
)
async def test_what_the_assessment_calls_a_blocker_blocks(loans, book, change, message):
    sql(book, change)
    [blocker] = (await call(loans, "assess_affordability", **BAKERY))["blockers"]
    assert message in blocker
    assert blocker in await refused(loans, "record_decision", **APPROVAL)


async def test_larger_loans_need_more_documents(loans, book):
    sql(book, "UPDATE applications SET amount = 6000000 WHERE number = 123")
    sql(book, "UPDATE cash_flow SET costs = 0 WHERE number = 123")
    assert "missing: accounts" in await refused(loans, "record_decision", **{**APPROVAL, "amount": 50000.01})
    assert (await call(loans, "record_decision", **{**APPROVAL, "amount": 50000}))["status"] == "approved"


async def test_the_lending_limit_is_that_of_whoever_the_server_was_started_for(book):
    async with over_stdio("loans", "--db", book, "--underwriter", "avery", mode="legacy") as client:
        assert "avery, lending limit 20,000" in client.instructions
        assert "limit is 20,000" in await refused(client, "record_decision", **{**APPROVAL, "amount": 20000.01})
        assert (await call(client, "record_decision", **{**APPROVAL, "amount": 20000}))["author"] == "avery"


async def test_requested_documents_add_up_until_a_decision(loans):
    await call(loans, "request_documents", **BAKERY, kinds=["accounts", "accounts"], reason="Check the dip")
    await call(loans, "request_documents", **BAKERY, kinds=["tax_return", "accounts"])
    application = await call(loans, "get_application", **BAKERY)
    assert application["status"] == "awaiting_documents"
    assert application["history"][-2]["text"] == "Requested accounts: Check the dip"
    await refused(loans, "record_decision", **{**APPROVAL, "amount": 30000})
    assert (await call(loans, "list_documents", **BAKERY))["requested"] == ["accounts", "tax_return"]
    await call(loans, "record_decision", **APPROVAL)
    assert "requested" not in await call(loans, "list_documents", **BAKERY)


async def test_a_write_that_fails_halfway_is_undone(loans, book):
    sql(book, "CREATE TRIGGER fail BEFORE INSERT ON history BEGIN SELECT RAISE(FAIL, 'no room'); END")
    before = dump(book)
    assert "no room" in await refused(loans, "record_decision", **APPROVAL)
    assert dump(book) == before


async def test_notes_are_kept_as_written_and_old_ones_move_to_the_resource(loans):
    texts = [f'{index}: "Zoë"\'; --\n中文' for index in range(11)]
    async with Client(loans) as client:
        for text in texts:
            await call(client, "add_note", **BAKERY, text=text)
        application = await call(client, "get_application", **BAKERY)
        whole = json.loads((await client.read_resource("loans://applications/APP-000123")).contents[0].text)
    assert [note["text"] for note in application["notes"]] == texts[1:]
    assert application["older_entries"] == 2
    assert [note["text"] for note in whole["notes"][1:]] == texts
