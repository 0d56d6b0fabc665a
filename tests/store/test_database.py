import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.fakes.world import ask
from tests.store.samples import exchange, save
from turnstile.audit.exports import FORMATS, export
from turnstile.base.errors import TurnstileError
from turnstile.base.wire import dumps
from turnstile.config.settings import Privacy
from turnstile.core.conversation import Conversation
from turnstile.core.events import CallProposed, PromptSent
from turnstile.store.conversations import Store

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="file modes")


@pytest.fixture
def path(home):
    return home.path / "conversations.db"


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def fill(path):
    with closing(Store(path.parent)) as store:
        return [save(store, exchange("word " * 500)) for _ in range(10)]


def as_text(path):
    path.write_text("These are my notes.\n" * 50)


def as_foreign(path):
    run_sql(path, "CREATE TABLE recipes (name)")


def as_newer(path):
    fill(path)
    run_sql(path, "PRAGMA user_version = 99")


def as_cut_short(path):
    fill(path)
    path.write_bytes(path.read_bytes()[:30_000])


def as_overwritten(path):
    fill(path)
    data = path.read_bytes()
    path.write_bytes(data[:4096] + b"\xff" * (len(data) - 4096))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (as_text, "damaged"),
        (as_foreign, "another program"),
        (as_newer, "newer Turnstile"),
        (as_cut_short, "damaged"),
        (as_overwritten, "damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_explained_and_left_alone(path, spoil, cause):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(TurnstileError, match=cause) as raised, closing(Store(path.parent)) as store:
        save(store, exchange())
    assert str(path) in str(raised.value)
    assert path.read_bytes() == before


@pytest.mark.parametrize("text", ['{"type":"from_the_future"}', '{"type":"prompt_se', '{"type":"noticed"}', "7"])
def test_an_unreadable_event_spoils_only_its_own_conversation(path, text):
    first, second, *_ = fill(path)
    run_sql(path, f"UPDATE events SET json = '{text}' WHERE number = 2")
    with closing(Store(path.parent)) as store:
        with pytest.raises(TurnstileError, match="damaged, or a newer"):
            store.events(first)
        assert len(store.events(second)) == 4
        store.delete(first)


def test_a_folder_in_the_files_place_is_explained(path):
    path.mkdir()
    with pytest.raises(TurnstileError, match="TURNSTILE_HOME"):
        Store(path.parent)


@posix_only
def test_all_files_are_the_users_alone_even_after_a_restore(path):
    for _ in ("new", "restored"):
        with closing(Store(path.parent)) as store, closing(store.create()) as journal:
            journal.append(PromptSent("Hello"))
            files = [*path.parent.glob("conversations.db*"), *path.parent.glob("locks/*"), path.parent / "locks"]
            assert len(files) >= 5
            assert [file for file in files if file.stat().st_mode & 0o077] == []
        path.chmod(0o644)


def test_instances_can_all_make_the_first_start_at_once(tmp_path):
    script = (
        "import pathlib, sys; from turnstile.store.conversations import Store; from tests.store.samples import *\n"
        "for folder in sys.stdin:\n"
        "    store = Store(pathlib.Path(folder.strip())); save(store, exchange()); store.close(); print(flush=True)"
    )
    root = Path(__file__).parents[2]
    instances = [subprocess.Popen([sys.executable, "-c", script], stdin=-1, stdout=-1, cwd=root) for _ in range(3)]
    for attempt in range(10):
        (folder := tmp_path / str(attempt)).mkdir()
        for instance in instances:
            instance.stdin.write(f"{folder}\n".encode())
            instance.stdin.flush()
        assert all(instance.stdout.readline() for instance in instances)
        with closing(Store(folder)) as store:
            assert len(store.list("hello")) == 3
    for instance in instances:
        instance.communicate()


@pytest.fixture
def version_1(path):
    """It stands for what users have on their disks: once released, never change it to make a test pass."""
    run_sql(path, Path(__file__).with_name("version_1.sql").read_text(encoding="utf-8"))


def query(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return [value for (value,) in connection.execute(sql)]


def layout(path):
    columns = "SELECT m.name || '.' || c.name || ' ' || c.type FROM sqlite_master m, pragma_table_info(m.name) c"
    return {*query(path, columns), *query(path, "SELECT name FROM sqlite_master"), *query(path, "PRAGMA user_version")}


def test_a_migrated_database_is_laid_out_like_a_new_one(path, version_1, tmp_path):
    Store(tmp_path).close()
    Store(path.parent).close()
    assert layout(path) == layout(tmp_path / path.name)


def test_a_migration_that_fails_leaves_the_file_as_it_was(path, version_1):
    run_sql(path, "CREATE INDEX events_by_call ON prompts (text)")
    before = layout(path)
    with pytest.raises(TurnstileError, match="already exists"):
        Store(path.parent)
    assert layout(path) == before


def test_a_conversation_of_version_1_is_deleted_from_a_large_file_with_no_byte_left(path, version_1, monkeypatch):
    monkeypatch.setattr("turnstile.store.database.SMALL_FILE_BYTES", 0)
    chance = random.Random(1)
    markers = [f"zq{number:02}marker" for number in range(20)]
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executemany("INSERT INTO conversations VALUES (?, ?, 0, 1, 0)", enumerate(markers))
        for step in range(2000):
            id = chance.randrange(20)
            words = f"{markers[id]} " * chance.choice([1, 5, 20, 100])
            event = dumps(CallProposed(f"toolu_{step:024}", "bank", "pay", {"to": words}, False, "f").to_json())
            number = connection.execute("INSERT INTO events VALUES (NULL, ?, NULL, ?)", (id, event)).lastrowid
            connection.execute("INSERT INTO search (rowid, text) VALUES (?, ?)", (number, words))
    with closing(Store(path.parent)) as store:
        for id, marker in enumerate(markers):
            assert [summary.id for summary in store.list(marker)] == [str(id)]
            store.delete(str(id))
            assert [
                file for file in path.parent.glob(f"{path.name}*") if marker[2:].encode() in file.read_bytes()
            ] == []


def test_a_job_that_waited_in_version_1_is_listed_with_its_call(path, version_1):
    with closing(Store(path.parent)) as store:
        [call] = store.waiting()["version1"]
    assert (call.proposal.arguments, call.waiting.why) == ({"amount": 9}, "changes data")
    assert call.waiting_since == 1790000025.0


async def test_a_version_1_conversation_with_a_crash_a_subagent_and_a_summary_goes_on(version_1, start, api):
    api.will("Carrying on.")
    host = await start("--resume", "crashed1", "--model", "claude-opus-5-5")
    assert (await ask(host)).status == "answered"
    assert [result["text"] for result in api.results()] == ["Denied.", "Outcome unknown.", "Not started."]
    assert "It was looked at." in str(api.bodies[0]["messages"])
    for format in FORMATS:
        assert "stock" in export(host.store.events("crashed1"), format, Privacy(True, (), ()), lambda id: None)


def test_a_version_1_database_opens_whole(path, version_1):
    with closing(Store(path.parent)) as store:
        [summary] = store.list("bakery")
        assert (summary.id, summary.title, summary.prompts, summary.waiting) == ("version1", "Pay the bakery", 3, True)
        assert store.prompt_history(9) == ["Pay again", "Refused words", "Pay the bakery", "Check the café"]
        assert store.result("version1", "c1") == "The whole receipt."
        assert [grant.when for grant in store.grants.list("version1")] == ["args.amount < 10", None]

        conversation, events = Conversation(), store.events("version1")
        for event in events:
            conversation.apply(event)
        assert [message["role"] for message in conversation.messages] == ["user", "assistant"] * 3
        assert [call.arguments for call in conversation.waiting_calls] == [{"amount": 9}]
        for format in FORMATS:
            assert "pay" in export(events, format, Privacy(True, (), ()), lambda id: store.result("version1", id))

        with closing(store.open("version1")) as journal:
            journal.append(PromptSent("And the florist"))
        assert len(store.list("bakery florist")) == 1
