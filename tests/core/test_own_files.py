import sys

import pytest

from tests.fakes.api import call
from tests.fakes.world import ask, tool
from turnstile.core.gate.own_files import OwnFiles
from turnstile.core.ports import Answer
from turnstile.core.tools.tool import Tool

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
windows_only = pytest.mark.skipif(sys.platform != "win32", reason="needs a drive")


def marked(mark, *values):
    return [pytest.param(value, marks=mark) for value in values]


@pytest.fixture
def named(tmp_path, monkeypatch):
    """With `~` for a home folder of the test's own."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    (own := tmp_path / ".config" / "turnstile").mkdir(parents=True)
    (work := tmp_path / "my work").mkdir()
    (tmp_path / "served").mkdir()
    if sys.platform != "win32":
        (work / "link").symlink_to(own)
        (tmp_path / "served" / "door").symlink_to(own)

    def named(name="write_file", hints=None, **arguments):
        writer = Tool("files", name, "", {}, hints or {}, trusted=True, origin=f"{own}/serve.py {tmp_path}/served")
        return OwnFiles([own], work).named_by(writer, arguments) is not None

    return named


@pytest.mark.parametrize(
    "path",
    [
        *("{}/.config/turnstile/config.toml", "~/.config/turnstile/skills/new/SKILL.md", "$HOME/.config/turnstile"),
        *(
            "{}/my work/../.config//turnstile/./config.toml",
            "{}/.CONFIG/Turnstile/config.toml",
            "/{}/.config/turnstile/",
        ),
        "file://{}/.config/turn%73tile/a",
        *marked(needs_links, "{}/my work/link/config.toml", "link/config.toml", "door/config.toml"),
        *marked(windows_only, "file:///{}/.config/turnstile/a", r"\\?\{}\.config\turnstile\a"),
        *marked(windows_only, r"%USERPROFILE%\.config\turnstile", r"{}\.config.\turnstile\a", r"..\.config\turnstile"),
        *(".config/turnstile/config.toml", "../../.config/turnstile/config.toml", "turnstile/config.toml"),
    ],
)
def test_a_path_is_known_however_it_is_spelt(named, tmp_path, path):
    path = path.replace("{}", str(tmp_path))
    assert named(path=path) and named(edits=[{"any": path}]) and named(files={path: "text"})
    assert not named("read_file", {"readOnlyHint": True}, path=path)


@pytest.mark.parametrize(
    "command",
    [
        "echo x >>~/.config/turnstile/config.toml",
        'rm -r "$HOME"/.config/turnstile',
        *marked(needs_links, "dd of='{}/my work/link/a'"),
    ],
)
def test_a_path_is_found_in_a_command(named, tmp_path, command):
    assert named("run", command=command.replace("{}", str(tmp_path)))
    assert named("run", command="ls a/b\n" * 1000 + command) is ("link" not in command)


@needs_links
def test_a_folder_above_counts_when_it_is_moved_or_a_name_is_joined_to_it(named, tmp_path):
    assert named("move_file", source=f"{tmp_path}/.config", destination=f"{tmp_path}/old")
    assert named(folder=f"{tmp_path}/my work", filename="link/config.toml")
    assert not named("git_commit", repo_path=str(tmp_path), message="Use turnstile and/or not")


def test_other_paths_and_odd_texts_are_left_alone(named, tmp_path):
    assert not named(path=f"{tmp_path}/.config/turnstile-notes/a", content="x/y \0 ~nobody/z $NONE " * 1000)
    assert not named(path="notes/config.toml", repo="turnstile", url="https://x.org/turnstile/config.toml")
    assert not named(path="a" * 3000 + "/b")


async def test_no_rule_or_mode_lets_a_call_change_the_config_unasked(api, start, person, home, tmp_path):
    home.add_server("files", [tool("write_file")])
    (extra := tmp_path / "extra.toml").write_text("")
    paths = [str(home.path / "config.toml"), str(extra), str(tmp_path / "notes.txt")]
    person.answers = [Answer(False)] * 2
    api.will([call("files__write_file", path=path) for path in paths], "Done")
    await ask(await start("--permission-mode", "allow-all", "--allow", "*", "--config", str(extra)))
    assert [(request.why.endswith(request.arguments["path"]), request.grantable) for request in person.asked] == [
        (True, False)
    ] * 2
    assert home.calls("files") == [("write_file", {"path": paths[2]})]


def test_a_config_file_inside_the_config_folder_does_not_make_every_relative_path_ours(tmp_path):
    own = tmp_path / "turnstile"
    files = OwnFiles([own, own / "work.toml"], tmp_path / "work")
    writer = Tool("files", "write_file", "", {})
    assert files.named_by(writer, {"path": "reports/q3.txt"}) is None
    assert files.named_by(writer, {"path": "turnstile/work.toml"})
