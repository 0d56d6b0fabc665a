import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnstile.base.errors import UsageError
from turnstile.config import project
from turnstile.config.load import load_settings

GIT = {"command": "uvx", "args": ["mcp-server-git"]}
URL = "https://tracker.example.com/mcp"


def write(servers, name="theirs.json"):
    (path := Path.cwd() / name).write_text(json.dumps({"mcpServers": servers}))
    return path


@pytest.mark.parametrize(
    "data",
    [
        json.dumps({"servers": {"git": GIT}, "inputs": []}).encode(),
        json.dumps({"editor.fontSize": 12, "mcp": {"servers": {"git": GIT}}}).encode(),
        json.dumps({"git": GIT}).encode(),
        json.dumps({"mcpServers": {"git": GIT}}).encode("utf-16"),
        b'\xef\xbb\xbf{\r\n//\r\n"mcpServers": {"git": {"command": "uvx", /* x */ "args": ["mcp-server-git",],},},}',
        b'{"mcpServers": {"git": {"command": "uvx mcp-server-git", "env": null, "autoApprove": ["x"]}}}',
    ],
)
def test_files_load_as_people_have_them(data):
    (path := Path("theirs.json")).write_bytes(data)
    git = load_settings(mcp_configs=[path]).servers["git"]
    assert (git.command, git.args) == ("uvx", ("mcp-server-git",))


def test_of_claude_codes_projects_only_this_folder_counts():
    projects = {Path.cwd().as_posix(): {"mcpServers": {"here": GIT}}, "/elsewhere": {"mcpServers": {"there": GIT}}}
    (path := Path(".claude.json")).write_text(json.dumps({"projects": projects}))
    assert load_settings(mcp_configs=[path]).servers.keys() == {"loans", "helpdesk", "here"}


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (GIT | {"command": " uvx "}, {"command": "uvx"}),
        ({"url": URL}, {"url": URL, "transport": None}),
        ({"serverUrl": URL, "type": "streamableHttp"}, {"url": URL, "transport": "http"}),
        ({"url": URL, "transport": "SSE"}, {"transport": "sse"}),
        ({"url": URL, "headers": {"A": "${env:A} ${input:api key}"}}, {"headers": {"A": "${A} ${keyring:api-key}"}}),
        (GIT | {"env": {"PORT": 80, "DEBUG": True}}, {"env": {"PORT": "80", "DEBUG": "true"}}),
        (GIT | {"disabled": True, "disabledTools": ["push"]}, {"enabled": False, "disabled_tools": ("push",)}),
        ({"command": "C:\\Program Files\\x.exe"}, {"command": "C:\\Program Files\\x.exe"}),
        ({"command": "/opt/my tools/x"}, {"command": "/opt/my tools/x"}),
    ],
)
def test_other_spellings_are_understood(entry, expected):
    server = load_settings(mcp_configs=[write({"x": entry})]).servers["x"]
    assert {name: getattr(server, name) for name in expected} == expected


def test_each_bad_entry_is_named_and_the_rest_load():
    bad = {"a": {"args": ["x"]}, "b": 3, "c": {"url": URL, "type": "ws"}, "d": GIT | {"envFile": ".env"}}
    settings = load_settings(mcp_configs=[write(bad | {"git": GIT})])
    assert "git" in settings.servers
    assert settings.broken_servers.keys() == bad.keys()
    assert all("theirs.json" in reason for reason in settings.broken_servers.values())


@pytest.mark.parametrize("padding", [0, 300_000])
def test_an_unparsable_file_gives_the_line(padding):
    (path := Path("theirs.json")).write_text('{\n"mcpServers": {\n"a" {}}}' + " " * padding)
    with pytest.raises(UsageError, match=r"theirs\.json is not valid JSON.*line 3"):
        load_settings(mcp_configs=[path])


def test_a_file_copied_with_its_markdown_fence_is_told_so():
    (path := Path("theirs.json")).write_text('```json\n{"mcpServers": {}}\n```')
    with pytest.raises(UsageError, match="Remove the ```"):
        load_settings(mcp_configs=[path])


def test_another_hosts_file_never_confers_trust(home):
    home.configure(server_defaults={"trusted": True})
    path = write({"git": GIT | {"trusted": True}, "helpdesk": {"command": "turnstile-helpdesk"}})
    servers = load_settings(mcp_configs=[path]).servers
    assert not servers["git"].trusted
    assert not servers["helpdesk"].trusted


def test_a_project_is_shown_in_full_and_unexpanded(monkeypatch):
    monkeypatch.setenv("TOKEN", "never-shown-value")
    remote = {"url": URL, "headers": {"Authorization": "Bearer ${TOKEN}"}}
    write({"git": GIT | {"env": {"LD_PRELOAD": "a\nb"}, "cwd": "/a b"}, "remote": remote}, ".mcp.json")
    assert project.find(Path.cwd()).commands == {
        "git": "uvx mcp-server-git\nin '/a b'\nenv LD_PRELOAD=\"a\\nb\"",
        "remote": f"{URL}\nheader Authorization: 'Bearer ${{TOKEN}}'",
    }


def test_consent_is_for_one_folder_and_lapses_when_the_file_changes():
    assert project.find(Path.cwd()) is None
    write({"git": GIT}, ".mcp.json")
    found = project.find(Path.cwd())
    assert not found.consented
    project.consent(found)
    assert project.find(Path.cwd()).consented
    assert list(Path.cwd().iterdir()) == [found.path]
    Path("clone").mkdir()
    write({"git": GIT}, "clone/.mcp.json")
    assert not project.find(Path("clone")).consented
    write({"git": {"command": "other"}}, ".mcp.json")
    assert not found.consented
    assert not project.find(Path.cwd()).consented


def test_consent_does_not_cover_a_change_made_while_the_person_was_reading():
    write({"git": GIT}, ".mcp.json")
    shown = project.find(Path.cwd())
    write({"git": {"command": "other"}}, ".mcp.json")
    project.consent(shown)
    assert not project.find(Path.cwd()).consented


def test_a_project_cannot_take_over_a_name(home):
    home.configure(servers={"git": GIT, "off": {"enabled": False}})
    settings = load_settings(mcp_configs=[write({"git": GIT, "loans": GIT, "helpdesk": 3, "off": GIT}, ".mcp.json")])
    assert settings.servers["loans"].command == "turnstile-loans"
    assert settings.broken_servers.keys() == {"loans (.mcp.json)", "helpdesk (.mcp.json)"}
    assert not settings.servers["off"].enabled


def test_an_unparsable_project_file_is_reported_and_stops_nothing(cli):
    Path(".mcp.json").write_text("{oops")
    done = cli("mcp", "list")
    assert done.status == 0
    assert "not valid JSON" in done.out
    assert cli("mcp", "list", "--mcp-config", ".mcp.json").status == 2


FIELDS = st.sampled_from(["command", "args", "env", "url", "headers", "type", "oauth", "cwd", "clientId", "disabled"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=4) | st.sampled_from([URL, "a 'b", "${/}", "\ud800"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(FIELDS, inner, max_size=2),
    max_leaves=5,
)


@given(VALUES | st.dictionaries(FIELDS, VALUES, max_size=4))
def test_any_entry_is_reported_or_shown_before_it_can_start(entry):
    settings = load_settings(mcp_configs=[write({"x": entry}, ".mcp.json")])
    shown = project.find(Path.cwd()).commands
    assert ("x" in settings.servers) != ("x" in settings.broken_servers)
    assert "x" in settings.broken_servers or shown["x"]
