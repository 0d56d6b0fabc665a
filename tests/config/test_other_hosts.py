import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnstile.base.errors import UsageError
from turnstile.config import other_hosts, project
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
        ({"url": URL, "transport": {"type": "http"}}, {"url": URL, "transport": "http"}),
        ({"transport": {"type": "sse", "url": URL, "headers": ["A: b"]}}, {"transport": "sse", "headers": {"A": "b"}}),
        ({"command": {"path": "uvx", "args": ["x"]}}, {"command": "uvx", "args": ("x",)}),
        (GIT | {"env": ["A=b=c", "D", {"name": "E", "value": 1}]}, {"env": {"A": "b=c", "D": "${D:-}", "E": "1"}}),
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


def test_claude_codes_project_folder_is_that_of_its_file():
    Path("repo").mkdir()
    entry = {"command": "${CLAUDE_PROJECT_DIR}/serve", "args": ["${CLAUDE_PROJECT_DIR:-.}"]}
    server = load_settings(mcp_configs=[write({"x": entry}, "repo/.mcp.json")]).servers["x"]
    assert (server.command, server.args) == (f"{Path.cwd() / 'repo'}/serve", (str(Path.cwd() / "repo"),))


def test_opencodes_file_loads_with_what_it_switches_off():
    local = {"type": "local", "command": ["uvx", "mcp-server-git"], "environment": {"A": "{env:B}"}}
    remote = {"type": "remote", "url": URL, "oauth": False}
    servers = {"git": local, "far": remote, "wide": local, "filed": remote | {"headers": {"A": "{file:~/key}"}}}
    switches = {"git_push": False, "git_log": True, "far*": False, "wide_write*": False}
    (path := Path("opencode.json")).write_text(json.dumps({"model": "x", "mcp": servers, "tools": switches}))
    settings = load_settings(mcp_configs=[path])
    git, far = settings.servers["git"], settings.servers["far"]
    assert (git.args, git.env, git.disabled_tools) == (("mcp-server-git",), {"A": "${B}"}, ("push",))
    assert (far.url, far.enabled) == (URL, False)
    assert "by a pattern" in settings.broken_servers["wide"]
    assert "{file:...}" in settings.broken_servers["filed"]


def test_codexs_file_loads():
    (path := Path("codex.toml")).write_text(f"""
        model = "x"
        [mcp_servers.git]
        command = "uvx"
        env = {{ A = "b" }}
        env_vars = ["C"]
        enabled_tools = ["log"]
        [mcp_servers.far]
        url = "{URL}"
        bearer_token_env_var = "T"
        http_headers = {{ Region = "north" }}
        env_http_headers = {{ Team = "TEAM" }}
        enabled = false
    """)
    servers = load_settings(mcp_configs=[path]).servers
    assert (servers["git"].env, servers["git"].tools) == ({"A": "b", "C": "${C:-}"}, ("log",))
    assert servers["far"].headers == {"Authorization": "Bearer ${T}", "Region": "north", "Team": "${TEAM}"}
    assert not servers["far"].enabled


def test_each_hosts_usual_file_is_found_on_macos_and_from_an_msix_package(monkeypatch, tmp_path):
    for variable, folder in {"HOME": "", "USERPROFILE": "", "XDG_CONFIG_HOME": "xdg", "LOCALAPPDATA": "local"}.items():
        monkeypatch.setenv(variable, str(tmp_path / folder))
    monkeypatch.delenv("CODEX_HOME", raising=False)
    monkeypatch.setattr(other_hosts, "sys", SimpleNamespace(platform="darwin"))
    paths = [
        tmp_path / "local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json",
        tmp_path / "Library/Application Support/Claude/claude_desktop_config.json",
        tmp_path / ".codex/config.toml",
        tmp_path / "xdg/opencode/opencode.jsonc",
    ]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.touch()
    assert other_hosts.usual_files() == paths
