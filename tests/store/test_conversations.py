import math
import random
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.store.samples import exchange, paid, reply, save, started, use
from turnstile.base.errors import TurnstileError, UsageError
from turnstile.base.wire import well_formed
from turnstile.core.events import CallDecided, CallProposed, CallWaiting, Noticed, PromptSent, RunStarted
from turnstile.core.gate.policy import Grant
from turnstile.store.conversations import Store
from turnstile.store.journal import Busy

ANY_TEXT = st.text(st.characters(exclude_categories=()) | st.sampled_from("\"'*^:()-%_\0\ud800 "))


def ids(summaries):
    return [summary.id for summary in summaries]


def test_events_come_back_as_they_were_saved(store):
    events = exchange(between=paid("c1", amount=1.5, to=["ü", None]))
    assert store.events(save(store, events)) == events


def test_a_conversation_exists_from_its_first_event(store):
    with closing(store.create()) as journal:
        with pytest.raises(UsageError, match="no conversation"):
            store.resolve(journal.id)
        journal.append(PromptSent("Hello"), durable=True)
        assert store.resolve(journal.id[:3].upper()) == journal.id


@settings(max_examples=50)
@given(ANY_TEXT)
def test_any_text_can_be_saved_and_searched_for(store, text):
    with closing(store.create()) as journal:
        journal.append(PromptSent(f"{text} needle"))
        journal.store_result(text, text)
        assert journal.result(text) == well_formed(text)
    assert store.events(journal.id)[0].text == well_formed(f"{text} needle")
    assert journal.id in ids(store.list(f"{text} needle"))


@pytest.mark.parametrize("prefix", ["", "%", "_", "*", "\ud800", "' OR 1 --"])
def test_an_id_is_not_a_pattern(store, prefix):
    save(store, exchange())
    with pytest.raises(UsageError, match="sessions list"):
        store.resolve(prefix)


def test_an_ambiguous_id_names_its_candidates(store):
    saved = [save(store, [PromptSent("Hello")]) for _ in range(33)]
    firsts = [id[0] for id in saved]
    shared = max(firsts, key=firsts.count)
    with pytest.raises(UsageError, match=min(id for id in saved if id[0] == shared)):
        store.resolve(shared)


def test_the_list_sums_up_each_conversation_newest_first(store):
    first = save(store, exchange("  Pay\nthe bakery ", between=paid("c1")) + exchange("Thanks"))
    second = save(store, [PromptSent("Local"), reply("Yes", cost=None), reply("Yes")])
    newer, older = store.list()
    assert (newer.id, newer.cost) == (second, None)
    assert (older.id, older.title, older.prompts, older.cost) == (first, "Pay the bakery", 2, pytest.approx(0.03))
    assert ids(store.list(limit=1)) == [second]


def test_notices_are_not_listed_and_direct_calls_are_not_continued(store):
    with pytest.raises(UsageError, match="no conversation to continue"):
        store.latest("")
    chat = save(store, exchange())
    save(store, [Noticed("A server failed.")])
    direct = save(store, [CallProposed("direct_1", "bank", "pay", {})])
    assert {summary.id: summary.title for summary in store.list()} == {chat: "Hello", direct: "call bank.pay"}
    assert store.latest("") == chat


def test_the_list_shows_a_wait_until_the_last_call_is_answered(store):
    with closing(store.create()) as journal:
        for event in (started(), PromptSent("Pay"), reply(use("a"), use("b"))):
            journal.append(event)
        states = []
        for event in (*(CallWaiting(id, "") for id in "aba"), *(CallDecided(id, True, "person", "") for id in "ab")):
            journal.append(event)
            states.append(store.list()[0].waiting)
    assert states == [True, True, True, True, False]


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("BAKERY", True),
        ("bak", True),
        ("cafe", True),
        ("CAFE\u0301", True),
        ("akery", False),
        ("affordable bakery florist", False),
        ("bakery - affordable", True),
        ("APP-000123", True),
        ('"bakery', True),
        ("天気", True),
        ("APP-000124", False),
        ("bakery OR florist", False),
        ("hidden", False),
        ("*", False),
    ],
)
def test_search_finds_all_words_across_prompts_and_answers(store, words, found):
    save(store, exchange("A florist", "No."))
    id = save(store, exchange("The bakery café, APP-000123?", "Affordable. 今日の天気は晴れ", paid("c", "hidden")))
    assert ids(store.list(words)) == [id] * found


def test_the_prompt_history_is_the_persons_own_without_repeats(store):
    first = save(store, [PromptSent("one"), PromptSent("a task", parent="c1"), PromptSent("two")])
    save(store, [PromptSent("one"), PromptSent(" "), PromptSent("three")])
    store.fork(first, None)
    assert store.prompt_history(10) == ["three", "one", "two"]
    assert store.prompt_history(1) == ["three"]


def test_a_result_is_the_stored_text_or_else_what_claude_got(store):
    with closing(store.create()) as journal:
        journal.store_result("large", "whole")
        for event in (*paid("small", "short"), *paid("large", "preview", stored=True)):
            journal.append(event)
        assert [journal.result(id) for id in ("small", "large", "other")] == ["short", "whole", None]
    assert store.result(save(store, exchange()), "large") is None


def test_a_conversation_has_one_writer(store, home):
    journal = store.create()
    journal.append(PromptSent("Hello"))
    with closing(Store(home.path)) as other:
        with pytest.raises(Busy, match="--fork-session"):
            other.open(journal.id)
        with pytest.raises(Busy, match="then delete"):
            other.delete(journal.id)
        assert other.events(other.fork(journal.id, None))[:-1] == store.events(journal.id)
        journal.close()
        other.open(journal.id).close()
    with pytest.raises(TurnstileError, match="closed"):
        journal.append(PromptSent("Too late"))


def test_a_killed_writer_leaves_its_events_and_no_lock(store, home):
    script = (
        "import sys, pathlib; from turnstile.store.conversations import Store\n"
        "from turnstile.core.events import PromptSent\n"
        "journal = Store(pathlib.Path(sys.argv[1])).create(); journal.append(PromptSent('Hello'))\n"
        "print(journal.id, flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script, home.path], stdin=-1, stdout=-1, text=True) as writer:
        id = writer.stdout.readline().strip()
        with pytest.raises(Busy):
            store.open(id)
        writer.kill()
    store.open(id).close()
    assert store.events(id)[0].text == "Hello"


def test_a_thread_can_search_while_events_are_saved(store):
    with ThreadPoolExecutor(2) as pool:
        searches = [pool.submit(store.list, "hello") for _ in range(50)]
        saved = {save(store, exchange()) for _ in range(20)}
    assert all(set(ids(search.result())) <= saved for search in searches)


def marked_conversations(store, chance, names):
    """Interleaved, with rows of many sizes. Each has its own marker wherever text is kept."""
    journals = {f"zq{name}marker": store.create(f"id{name}id") for name in names}
    for step in range(30 * len(journals)):
        marker, journal = chance.choice(list(journals.items()))
        words = f"{marker} " * chance.choices([1, 5, 20, 100, 600], weights=[9, 9, 9, 3, 1])[0]
        journal.store_result(f"c{chance.randrange(20)}", words)
        for event in (RunStarted("model", None, {"cwd": words[:900]}), PromptSent(words), reply(words)):
            journal.append(event)
        store.grants.add(Grant("bank", words[:900], {"step": step}, journal.id))
    for journal in journals.values():
        journal.close()
    return {marker: journal.id for marker, journal in journals.items()}


@pytest.mark.parametrize("sizes", [["small"], ["large"], ["small", "large", "large"]], ids="-".join)
def test_deleting_leaves_no_byte_of_the_conversation_in_any_file(store, home, monkeypatch, sizes):
    chance, ids_by_marker = random.Random(1), {}
    for turn in range(24):
        if turn in (0, 4):
            ids_by_marker |= marked_conversations(store, chance, [f"{turn}x{n:02}" for n in range(12)])
        is_small = sizes[turn % len(sizes)] == "small"
        monkeypatch.setattr("turnstile.store.database.SMALL_FILE_BYTES", math.inf if is_small else 0)
        id = ids_by_marker.pop(marker := chance.choice(list(ids_by_marker)))
        assert ids(store.list(marker)) == [id]
        store.delete(id)
        assert store.list(marker) == [] and marker not in "".join(store.prompt_history(1000))
        everything = b"".join(file.read_bytes() for file in home.path.glob("conversations.db*"))
        assert everything.count(marker[2:].encode()) == 0
        assert not is_small or everything.count(id.encode()) == 0
    assert list((home.path / "locks").glob("id*")) == []


def test_deleting_leaves_the_others_whole_and_the_id_free(store):
    events = exchange(between=paid("c1"))
    first, second = save(store, events), save(store, exchange("Gone", between=paid("c2")))
    store.grants.add(grant := Grant("bank", "pay", {}, first))
    kept = store.list("hello")
    store.delete(second)
    assert (store.list(), store.events(first), store.grants.list(first)) == (kept, events, [grant])
    assert [decision.conversation for decision in store.decisions(since=0, until=math.inf, with_reads=True)] == [first]
    assert store.events(store.fork(first, copy_id=second))[:-1] == events


def test_a_delete_that_a_reader_keeps_from_emptying_the_log_says_so(store, home, monkeypatch):
    monkeypatch.setattr("turnstile.store.database.BUSY_SECONDS", 0.01)
    id = save(store, exchange())
    with closing(sqlite3.connect(home.path / "conversations.db")) as reader:
        reader.executescript("BEGIN; SELECT * FROM events")
        with pytest.raises(TurnstileError, match="scraps of it may stay"):
            store.delete(id)
    assert store.list() == []


def test_grants_are_shared_by_instances_and_kept_to_their_conversation(store, home):
    for_good, here = Grant("bank", "pay", {"b": 1, "a": 2}, None), Grant("bank", "pay", {}, "one", arguments={"n": 1})
    for grant in (here, for_good, here, for_good):
        store.grants.add(grant)
    with closing(Store(home.path)) as other:
        assert (other.grants.list("one"), other.grants.list("two")) == ([here, for_good], [for_good])
        other.grants.revoke(other.grants.list("two")[0])
    assert store.grants.list("one") == [here]
