import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnstile.base.errors import UsageError
from turnstile.config.editing import add_server, remove_server, set_values
from turnstile.config.entries import server_entry
from turnstile.config.load import load_settings

COMMENTED = """# Mine.
[servers.old]
command = "old"   # since May
[servers.old.env]
TOKEN = "${TOKEN}"

# Keep it cheap.
[limits]
usd = 1.0   # a day's coffee
"""
LAYOUTS = [
    "",
    "# only a comment",
    COMMENTED,
    'servers = { old = { command = "old" } }\n',
    'servers.old.command = "old"\nlimits.usd = 1.0\n',
    '[servers]\nold = { command = "old" }\n',
    '[servers]\nold.command = "old"\nold.args = ["a"]\n',
    '[servers.old]\ncommand = "old"\n[limits]\nusd = 1.0\n[servers.two]\ncommand = "two"\n[servers.old.env]\nA = "b"\n',
]


def test_comments_and_references_stay_as_written(config, monkeypatch):
    monkeypatch.setenv("TOKEN", "the-real-value")
    config.write_text(COMMENTED)
    add_server("new", {"command": "x"})
    assert config.read_text() == COMMENTED + '\n[servers.new]\ncommand = "x"\n'
    set_values({("limits", "usd"): 2.0})
    remove_server("old")
    remove_server("new")
    assert config.read_text().strip() == "# Mine.\n# Keep it cheap.\n[limits]\nusd = 2.0   # a day's coffee"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_can_be_edited(config, layout):
    config.write_text(layout)
    add_server("my.new", {"command": "x", "env": {"A": "b"}})
    set_values({("limits", "turns"): 3, ("servers", "my.new", "disabled_tools"): ("a",)})
    remove_server("loans")
    if "old" in layout:
        set_values({("servers", "old", "enabled"): False})
        remove_server("old")
    settings = load_settings()
    assert (settings.limits.turns, settings.servers["loans"].enabled, settings.broken_servers) == (3, False, {})
    assert (settings.servers["my.new"].env, settings.servers["my.new"].disabled_tools) == ({"A": "b"}, ("a",))
    assert "old" not in settings.servers


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and modes")
def test_link_mode_and_line_ends_are_kept(config):
    (real := Path("dotfile.toml").absolute()).write_bytes(b"\xef\xbb\xbf# mine\r\n")
    real.chmod(0o640)
    config.unlink()
    config.symlink_to(real)
    set_values({("limits", "turns"): 3})
    assert config.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640
    assert real.read_bytes() == b"\xef\xbb\xbf# mine\r\n\r\n[limits]\r\nturns = 3\r\n"
    assert list(Path.cwd().iterdir()) == [real]


@pytest.mark.parametrize(
    ("text", "change", "said"),
    [
        ("[oops", lambda: add_server("a", {"command": "x"}), "not valid TOML"),
        (COMMENTED, lambda: set_values({("limits", "turns"): 3, ("model", "base_url"): "x"}), "base_url"),
        (COMMENTED, lambda: set_values({("servers", "old", "timeout"): -1}), "more than 0"),
        (COMMENTED, lambda: add_server("old", {"command": "x"}), "already"),
        (COMMENTED, lambda: add_server("turnstile", {"command": "x"}), "own tools"),
        (COMMENTED, lambda: add_server("a", {"command": "x", "env": {"API_KEY": "abc"}}), "holds a secret"),
        (COMMENTED, lambda: remove_server("olde"), "Did you mean 'old'"),
    ],
)
def test_a_refused_change_leaves_the_file_alone(config, text, change, said):
    config.write_text(text)
    with pytest.raises(UsageError, match=said):
        change()
    assert config.read_text() == text


def test_a_broken_server_blocks_nothing_and_can_be_removed(config):
    config.write_text('[servers.bad]\ncomand = "x"\n')
    add_server("good", {"command": "x"})
    remove_server("bad")
    assert tomllib.loads(config.read_text()) == {"servers": {"good": {"command": "x"}}}


def test_a_server_added_under_a_bundled_name_is_on_and_not_trusted():
    add_server("loans", {"command": "other"})
    assert (load_settings().servers["loans"].enabled, load_settings().servers["loans"].trusted) == (True, False)


def test_adding_a_server_keeps_the_restrictions_set_for_its_name(home):
    home.configure(servers={"loans": {"disabled_tools": ["add_note"]}})
    add_server("loans", server_entry(["turnstile-loans --read-only"]))
    loans = load_settings().servers["loans"]
    assert (loans.args, loans.disabled_tools) == (("--read-only",), ("add_note",))


def test_writers_at_the_same_time_lose_nothing(config):
    names = [f"s{number}" for number in range(12)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: add_server(name, {"command": name}), names))
    assert tomllib.loads(config.read_text())["servers"].keys() == set(names)


def test_a_relative_path_keeps_its_meaning_in_other_folders():
    Path("server.py").touch()
    assert server_entry(["./server.py"]) == {"command": str(Path.cwd() / "server.py")}
    assert server_entry(["python", "server.py"])["cwd"] == str(Path.cwd())
    assert server_entry(["uvx", "git", "."]) == {"command": "uvx", "args": ["git", "."]}


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8) | st.just("a\r\n# b\x1b'''\"\\")


@given(st.lists(TEXT, max_size=3), st.sampled_from(LAYOUTS))
def test_any_arguments_come_back_unchanged(config, args, layout):
    config.write_text(layout)
    add_server("new", {"command": "x", "args": args})
    assert load_settings().servers["new"].args == tuple(args)
