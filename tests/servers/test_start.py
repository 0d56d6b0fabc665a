import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.servers.support import call, command, dump, refused, run, sql

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX file modes and signals")

# Stops once the unfinished transaction has spilled into the file, and waits there to be killed.
STALLED_SEEDING = """
import sys
from pathlib import Path
from turnstile_servers.common.database import Database
from turnstile_servers.loans.schema import FORMAT
from turnstile_servers.loans.seed import seed

def stall(db):
    db.execute("PRAGMA cache_size = 5")
    seed(db, 300)
    print("stalled", flush=True)
    sys.stdin.read()

Database(Path(sys.argv[1]), FORMAT).prepare(stall, reset=True)
"""


def size_of(path):
    return sql(path, "SELECT count(*) FROM applications")[0][0]


def kill_while_seeding(path):
    arguments = [sys.executable, "-c", STALLED_SEEDING, path]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "stalled\n"
        process.kill()
    assert path.stat().st_size > 0


@posix_only
def test_the_first_start_seeds_a_private_file_in_the_home_folder(tmp_path, seeded_book):
    folder = tmp_path / "new home #1?"
    result = run("loans", env={**os.environ, "TURNSTILE_HOME": str(folder)})
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert [path.name for path in folder.iterdir()] == ["loans.db"]
    assert (folder.stat().st_mode & 0o777, (folder / "loans.db").stat().st_mode & 0o777) == (0o700, 0o600)
    assert dump(folder / "loans.db") == dump(seeded_book.path)


def test_only_reset_discards_changes(book):
    sql(book, "UPDATE applications SET status = 'declined' WHERE number = 123")
    assert "Add --reset for 5" in run("loans", "--db", book, "--size", 5).stderr
    assert size_of(book) == 500
    assert run("loans", "--db", book, "--size", 5, "--reset").returncode == 0
    assert sql(book, "SELECT number FROM applications ORDER BY 1") == [(1,), (2,), (3,), (77,), (123,)]
    assert sql(book, "SELECT status FROM applications WHERE number = 123") == [("in_review",)]


async def test_two_servers_starting_at_once_share_one_book(tmp_path):
    arguments = command("loans", "--db", tmp_path / "loans.db", "--size", 1500, "--http", 0)
    with ExitStack() as stack:
        servers = [stack.enter_context(subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True)) for _ in "ab"]
        for server in servers:
            stack.callback(server.kill)
        first, second = (server.stderr.readline().split()[-1] for server in servers)
        await call(first, "add_note", application_id="APP-000123", text="Seen by both")
        assert (await call(second, "get_application", application_id="APP-000123"))["notes"][-1][
            "text"
        ] == "Seen by both"
    assert size_of(tmp_path / "loans.db") == 1500


def test_a_kill_during_seeding_leaves_no_half_book(tmp_path, seeded_book):
    kill_while_seeding(path := tmp_path / "loans.db")
    assert run("loans", "--db", path).returncode == 0
    assert dump(path) == dump(seeded_book.path)


async def test_a_kill_during_a_reset_keeps_the_old_book(loans, book):
    await call(loans, "add_note", application_id="APP-000123", text="Keeps bees")
    kill_while_seeding(book)
    assert (await call(loans, "search_applications", query="bees"))["total"] == 1
    assert size_of(book) == 500


def overwrite_middle(path):
    with path.open("r+b") as file:
        file.seek(4096 * 50)
        file.write(b"\xff" * 4096 * 20)


def another_programs(path):
    path.unlink()
    sql(path, "CREATE TABLE recipes (name)")


@pytest.mark.parametrize("flags", [[], ["--reset"]])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: sql(path, "PRAGMA user_version = 2"), "newer version"),
        (lambda path: os.truncate(path, 40_960), "is damaged"),
        (overwrite_middle, "is damaged"),
        (another_programs, "not a loan database"),
        (lambda path: path.write_text("shopping list\n" * 50), "not a loan database"),
        (lambda path: path.write_text("x"), "not a loan database"),
    ],
)
def test_a_file_that_is_not_a_sound_book_is_never_overwritten(tmp_path, seeded_book, spoil, message, flags):
    spoil(path := shutil.copyfile(seeded_book.path, tmp_path / "loans.db"))
    before = path.read_bytes()
    result = run("loans", "--db", path, *flags)
    assert result.returncode == 2
    [line] = result.stderr.splitlines()
    assert message in line and "--db" in line
    assert path.read_bytes() == before


async def test_damage_found_while_serving_is_explained(loans, book):
    os.truncate(book, 40_960)
    assert "is damaged" in await refused(loans, "portfolio_summary")


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("loans", ["--size", "0"], "from 2 to 999999"),
        ("loans", ["--http", "0.0.0.0:80"], "from 0 to 65535"),
        ("loans", ["--underwriter", "nobody"], "casey"),
        ("loans", ["--db", "."], "is not a file"),
        ("loans", ["--db", f"{__file__}/loans.db"], "Cannot use"),
        ("helpdesk", ["--operator", " "], "printable name"),
    ],
)
def test_bad_flags_are_explained(name, flags, message):
    result = run(name, *flags)
    assert result.returncode == 2
    assert message in result.stderr and "Traceback" not in result.stderr


def test_a_busy_port_is_explained_before_anything_is_reset(book):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        result = run("loans", "--db", book, "--reset", "--size", 5, "--http", busy.getsockname()[1])
    assert result.returncode == 2
    assert "--http 0" in result.stderr
    assert size_of(book) == 500


@posix_only
async def test_ctrl_c_ends_a_server_quietly():
    with subprocess.Popen(command("helpdesk", "--http", 0), stderr=subprocess.PIPE, text=True) as server:
        try:
            await call(server.stderr.readline().split()[-1], "lookup_user", query="Dana")
        finally:
            server.send_signal(signal.SIGINT)
        assert server.stderr.read() == ""


@pytest.mark.parametrize("name", ["loans", "helpdesk"])
def test_help_does_not_load_the_sdk(name):
    result = run(name, "--help", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "--read-only" in result.stdout
    assert "argparse" in loaded and not loaded & {"mcp", "pydantic"}
