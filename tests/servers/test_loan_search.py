import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client

from tests.servers.support import call, refused, sql
from turnstile_servers.common.database import Database
from turnstile_servers.loans.schema import FORMAT
from turnstile_servers.loans.search import Filters, search
from turnstile_servers.loans.seed import seed


def ids(page):
    return [found["application_id"] for found in page["applications"]]


async def all_pages(client, **arguments):
    page = await call(client, "search_applications", **arguments)
    total, found = page["total"], ids(page)
    while "next_cursor" in page:
        page = await call(client, "search_applications", **arguments, cursor=page["next_cursor"])
        found += ids(page)
    assert total == len(found)
    return found


@pytest.mark.parametrize("query", ["", "ltd"])
@pytest.mark.parametrize(
    ("order", "order_by"),
    [
        ("newest", "submitted DESC, number DESC"),
        ("oldest", "submitted, number"),
        ("largest", "amount DESC, number DESC"),
        ("smallest", "amount, number"),
    ],
)
async def test_pages_hold_each_match_once_and_in_order(loans, book, query, order, order_by):
    expected = sql(
        book,
        "SELECT printf('APP-%06d', number) FROM applications WHERE status = 'approved'"
        " AND amount BETWEEN 1000000 AND 6000000 AND submitted BETWEEN '2026-01-01' AND '2026-08-31'"
        f" ORDER BY {order_by}",
    )
    filters = {"min_amount": 10000, "max_amount": 60000, "since": "2026-01-01", "until": "2026-08-31"}
    async with Client(loans) as client:
        found = await all_pages(client, query=query, status="approved", order=order, limit=17, **filters)
    assert len(found) > 34
    assert found == [application_id for (application_id,) in expected]


async def test_deciding_one_page_does_not_shift_the_next(loans):
    async with Client(loans) as client:
        both = ids(await call(client, "search_applications", status="in_review", limit=4))
        first = await call(client, "search_applications", status="in_review", limit=2)
        for application_id in ids(first):
            await call(client, "record_decision", application_id=application_id, decision="decline", reason="Thin")
        second = await call(client, "search_applications", status="in_review", limit=2, cursor=first["next_cursor"])
    assert ids(first) + ids(second) == both


@pytest.mark.parametrize(
    "query", ["APP-000123", "deck ovens", '"deck" (OVEN*', "-deck +oven:", "ines.doyle/deck@bakery"]
)
async def test_words_match_whatever_their_case_ending_or_punctuation(loans, query):
    assert ids(await call(loans, "search_applications", query=query, sector="food")) == ["APP-000123"]


@pytest.mark.parametrize(
    "query", ["oven OR van", "oven NOT van", "NEAR(deck oven)", "text:oven", "ov*", '"', "%", "\0"]
)
async def test_operators_are_only_text(loans, query):
    assert await call(loans, "search_applications", query=query) == {"total": 0, "applications": []}


async def test_accents_match_however_they_are_written(loans):
    pages = [await call(loans, "search_applications", query=query) for query in ("café", "cafe\u0301", "CAFE")]
    assert pages[0]["total"] > 0
    assert pages[0] == pages[1] == pages[2]


@given(st.text() | st.lists(st.sampled_from([*"\"'*^:(){}+-, ", " AND ", " NOT ", "NEAR", "oven"])).map("".join))
def test_added_text_can_only_narrow_a_search(seeded_book, text):
    with seeded_book.read() as db:
        page = search(db, Filters(query=f"deck {text}"), "newest", 10, None)
    assert {found.application_id for found in page.applications} <= {"APP-000123"}


@given(st.data())
def test_common_words_find_what_the_text_index_alone_would(seeded_book, data):
    with seeded_book.read() as db:
        [text] = db.execute("SELECT text FROM searchable WHERE number = ?", [data.draw(st.integers(1, 500))]).fetchone()
        words = data.draw(st.lists(st.sampled_from(re.findall(r"\w+", text)), min_size=1, max_size=5))
        plain = db.execute("SELECT count(*) FROM words WHERE words MATCH ?", [" ".join(f'"{word}"' for word in words)])
        assert search(db, Filters(query=" ".join(words)), "newest", 1, None).total == plain.fetchone()[0]


async def test_a_note_can_add_a_common_word(loans, book):
    assert sql(book, "SELECT count(*) FROM common_words WHERE common_words MATCH 'turnover'") == [(1,)]
    assert ids(await call(loans, "search_applications", query="deck turnover")) == []
    await call(loans, "add_note", application_id="APP-000123", text="Turnovers sell best")
    assert ids(await call(loans, "search_applications", query="deck turnover")) == ["APP-000123"]


async def test_documents_and_new_notes_are_searched(loans):
    assert ids(await call(loans, "search_applications", query="pre-cleared")) == ["APP-000077"]
    for text in ("Keeps bees", "Sells honey"):
        await call(loans, "add_note", application_id="APP-000123", text=text)
    assert ids(await call(loans, "search_applications", query="bees honey oven")) == ["APP-000123"]


def test_a_count_that_stops_early_says_so(tmp_path):
    book = Database(tmp_path / "loans.db", FORMAT)
    book.prepare(lambda db: seed(db, 1001))
    with book.read() as db:
        page = search(db, Filters(), "newest", 10, None)
    assert (page.total, page.total_over) == (None, 1000)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"limit": 0}, "from 1 to 50"),
        ({"limit": 51}, "from 1 to 50"),
        ({"cursor": "2"}, "next_cursor"),
        ({"status": "open"}, "in_review"),
        ({"since": 0}, "since"),
        ({"until": "last week"}, "until"),
        ({"min_amount": -1}, "not an amount"),
    ],
)
async def test_bad_filters_are_explained(loans, arguments, message):
    assert message in await refused(loans, "search_applications", **arguments)
