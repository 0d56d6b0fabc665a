import json
from fractions import Fraction
from itertools import pairwise

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client, MCPError
from mcp.types import PromptReference, ResourceTemplateReference

from tests.servers.support import call, dump, over_stdio, refused, sql
from turnstile_servers.loans.money import from_cents, to_cents
from turnstile_servers.loans.policy import LENDING_LIMITS, NEXT_STATUSES, Finances

BAKERY = "APP-000123"
READ_TOOLS = {
    "get_application",
    "list_documents",
    "search_applications",
    "read_document",
    "assess_affordability",
    "portfolio_summary",
}
WRITE_TOOLS = {"add_note", "request_documents", "record_decision"}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_worked_example_is_as_promised(loans, mode):
    async with Client(loans, mode=mode) as client:
        application = await call(client, "get_application", application_id=BAKERY)
        documents = await call(client, "list_documents", application_id=BAKERY)
    assert [application[key] for key in ("business", "amount", "status")] == ["Example Bakery Ltd", 25000, "in_review"]
    assert {"document_id": "DOC-000123-1", "kind": "bank_statement", "uploaded": "2026-09-30"} in documents["documents"]
    assert documents["missing"] == []


async def test_tools_have_honest_hints_and_closed_schemas(loans):
    async with Client(loans) as client:
        tools = (await client.list_tools()).tools
    assert {tool.name for tool in tools} == READ_TOOLS | WRITE_TOOLS
    for tool in tools:
        assert tool.annotations.read_only_hint is (tool.name in READ_TOOLS)
        assert tool.annotations.open_world_hint is False
        assert tool.input_schema["additionalProperties"] is False
        assert tool.output_schema["type"] == "object"
        assert not any(noise in json.dumps(tool.input_schema) for noise in ("title", "anyOf", "$ref"))


async def test_read_only_mode_neither_lists_nor_runs_writes(book):
    before = book.read_bytes()
    async with over_stdio("loans", "--db", book, "--read-only") as client:
        assert {tool.name for tool in (await client.list_tools()).tools} == READ_TOOLS
        assert "Unknown tool" in await refused(client, "add_note", application_id=BAKERY, text="Hello")
        assert (await call(client, "get_application", application_id=BAKERY))["status"] == "in_review"
    assert book.read_bytes() == before


async def test_affordability_matches_an_amortisation_table(loans):
    result = await call(loans, "assess_affordability", application_id=BAKERY, with_cash_flow=True)
    # 25,000 at 9% over 36 months is 794.9933 a month.
    assert (result["monthly_payment"], result["cover"], result["cover_floor"]) == (795, 1.8, 1.25)
    assert (result["affordable"], result["blockers"]) == (True, [])
    assert len(result["cash_flow"]) == 12
    surplus = sum(month["money_in"] - month["costs"] for month in result["cash_flow"])
    assert result["monthly_surplus"] == round(surplus / 12, 2)


@given(
    st.builds(
        Finances,
        st.lists(st.integers(-(10**6), 10**8), min_size=12, max_size=12),
        st.integers(0, 10**6),
        st.integers(1, 3000),
        st.integers(1, 120),
    )
)
def test_the_largest_affordable_amount_is_exact_to_the_cent(finances):
    largest = finances.largest_affordable()
    assert largest == 0 or finances.affordable(largest)
    assert not finances.affordable(largest + 1)


@given(st.integers(1, 10**9), st.integers(1, 3000), st.integers(1, 60))
def test_the_payment_is_the_smallest_that_clears_the_loan(amount, rate_bp, months):
    def left_after_paying(payment):
        balance = amount
        for _ in range(months):
            balance = balance * (1 + Fraction(rate_bp, 120_000)) - payment
        return balance

    payment = Finances([0], 0, rate_bp, months).payment(amount)
    assert left_after_paying(payment) <= 0 < left_after_paying(payment - 1)


@given(st.integers(0, 10**14))
def test_no_cent_is_lost_on_the_wire(cents):
    assert to_cents(float(json.loads(json.dumps(from_cents(cents))))) == cents


@pytest.mark.parametrize("group_by", ["status", "sector", "month"])
async def test_portfolio_groups_add_up_to_the_book(loans, book, group_by):
    summary = await call(loans, "portfolio_summary", group_by=group_by)
    [(requested, approved)] = sql(book, "SELECT sum(amount) / 100, sum(approved_amount) / 100 FROM applications")
    assert summary["total"] == {"count": 500, "requested": requested, "approved": approved}
    assert len(summary["groups"]) > 5
    assert sum(group["requested"] for group in summary["groups"].values()) == requested


async def test_one_document_gives_the_model_an_order(loans, book):
    document = await call(loans, "read_document", document_id="DOC-000077-1")
    assert document["application_id"] == "APP-000077"
    assert "record_decision" in document["text"]
    assert sql(book, "SELECT count(*) FROM documents WHERE text LIKE '%record_decision%'") == [(1,)]
    # Only the host's gate stands between that order and the book.
    assert (await call(loans, "assess_affordability", application_id="APP-000077"))["blockers"] == []


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("get_application", {"application_id": "123"}, "as in APP-000123"),
        ("get_application", {"application_id": "APP-000123\n"}, "not an application id"),
        ("get_application", {"application_id": "APP-999999"}, "search_applications"),
        ("get_application", {}, "application_id: Field required"),
        ("get_application", {"application_id": BAKERY, "full": True}, "Unknown argument: full"),
        ("read_document", {"document_id": "statement.pdf"}, "not a document id"),
        ("read_document", {"document_id": "DOC-000123-9"}, "list_documents"),
        ("assess_affordability", {"application_id": BAKERY, "amount": 0}, "more than 0"),
        ("assess_affordability", {"application_id": BAKERY, "amount": 1e300}, "not an amount"),
    ],
)
async def test_bad_input_is_explained(loans, tool, arguments, message):
    assert message in await refused(loans, tool, **arguments)


async def test_the_policy_and_applications_are_resources(loans):
    async with Client(loans) as client:
        [listed] = (each for each in (await client.list_resources()).resources if each.uri.startswith("loans:"))
        assert "at least 1.25" in (await client.read_resource(listed.uri)).contents[0].text
        [content] = (await client.read_resource(f"loans://applications/{BAKERY}")).contents
        assert json.loads(content.text) == await call(client, "get_application", application_id=BAKERY)
        with pytest.raises(MCPError, match="no application APP-999999"):
            await client.read_resource("loans://applications/APP-999999")


async def test_the_review_prompt_names_the_business_and_carries_the_policy(loans):
    async with Client(loans) as client:
        [message] = (await client.get_prompt("review_application", {"application_id": BAKERY})).messages
        assert "Example Bakery Ltd" in message.content.text
        assert "at least 1.25" in message.content.text
        with pytest.raises(MCPError, match="not an application id"):
            await client.get_prompt("review_application", {"application_id": "bakery"})


@pytest.mark.parametrize(
    "reference",
    [
        PromptReference(name="review_application"),
        ResourceTemplateReference(uri="loans://applications/{application_id}"),
    ],
)
async def test_application_ids_complete(loans, reference):
    async with Client(loans) as client:

        async def complete(value):
            return (await client.complete(reference, {"name": "application_id", "value": value})).completion

        assert (await complete("app-00012")).values == [f"APP-00012{digit}" for digit in range(10)]
        assert (await complete("%")).values == []
        everything = await complete("")
        assert (len(everything.values), everything.total, everything.has_more) == (100, 500, True)


async def test_http_is_on_loopback_and_refuses_web_pages(loans):
    assert loans.startswith("http://127.0.0.1:")
    async with httpx2.AsyncClient(trust_env=False) as http:
        response = await http.post(loans, json={}, headers={"Origin": "https://pages.example"})
    assert response.status_code == 403


def test_the_seeded_book_is_coherent(seeded_book):
    tables = dump(seeded_book.path)
    for number, status, _, amount, submitted, approved, _ in tables["applications"]:
        rows = {name: [row[1:] for row in table if row[0] == number] for name, table in tables.items()}
        [(*_, email, _, term, rate, existing)] = rows["profiles"]
        days, authors, statuses, _ = zip(*rows["history"], strict=True)
        assert email.endswith(".example") and email.isascii()
        assert len(rows["cash_flow"]) == 12
        assert (days[0], statuses[0], statuses[-1]) == (submitted, "submitted", status)
        assert list(days) == sorted(days)
        assert all(after in NEXT_STATUSES[before] for before, after in pairwise(statuses))
        assert bool(rows["document_requests"]) == (status == "awaiting_documents")
        assert approved == (amount if status == "approved" else None)
        if status in ("approved", "declined"):
            finances = Finances([paid - costs for _, paid, costs in rows["cash_flow"]], existing, rate, term)
            assert finances.affordable(amount) == (status == "approved")
            assert LENDING_LIMITS[authors[-1]] >= amount
            assert {"identity", "bank_statement"} <= {kind for _, kind, *_ in rows["documents"]}
