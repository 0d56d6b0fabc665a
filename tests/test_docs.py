"""The manual's commands run, its config examples load and its links lead somewhere."""

import json
import re
import shlex
from argparse import Namespace
from pathlib import Path

import pytest

from tests.fakes.api import Reply, call, text
from tests.fakes.world import tool
from turnstile.cli.parser import parse
from turnstile.config.load import load_settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
NEED_A_PERSON = ("replay:replay", "server_login:login", "server_login:logout", "auth:login", "auth:secret")
APPROVE_ID = re.compile(r"\b\w{8}-[0-9a-f]{10}\b")


def blocks(language, holding=""):
    return [
        pytest.param(block, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, block in enumerate(
            re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
        )
        if re.search(holding, block)
    ]


def write_files(commands):
    for text_of_file, name in re.findall(r"printf '(.*)' > (\S+)", commands):
        Path(name).write_text(text_of_file.replace("\\n", "\n"))


def without_ids(output):
    return re.sub(r"toolu_\w+", "CALL", APPROVE_ID.sub("ID", output))


@pytest.mark.parametrize("block", blocks("toml"))
def test_a_config_example_loads(block, tmp_path):
    (file := tmp_path / "example.toml").write_text(block)
    assert not load_settings(file).broken_servers


@pytest.mark.parametrize("block", blocks("sh", holding=r"\bturnstile\s"))
def test_the_commands_of_an_example_run(block, cli, api, home, monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    monkeypatch.setenv("PATH", "")  # So that no example fetches a server.
    for other_host in (".cursor", ".vscode"):
        Path(other_host).mkdir()
        Path(other_host, "mcp.json").write_text(json.dumps({"servers": {other_host[1:]: {"command": "a-server"}}}))
    tools = [tool("get_application", read_only=True), tool("add_note"), tool("record_decision")]
    home.add_server("loans", tools)

    write_files(block)

    for line in re.findall(r"\bturnstile(?![-\w/])([^>\n]*)", re.sub(r"#.*", "", block)):
        words = shlex.split(line)
        parse(words, args := Namespace())
        if args.run in NEED_A_PERSON or not (args.run or args.print):
            continue
        if "ID" in words:
            api.script = lambda _: Reply([call("loans__add_note")], "tool_use")
            job = json.loads(cli("-p", "Add a note", "--output-format", "json").out)
            real = {"ID": job["session_id"], "CALL": job["pending_calls"][0]["tool_use_id"]}
            words = [real.get(word, word) for word in words]
        api.script = lambda _: Reply([text("Done")])
        done = cli(*words)
        assert done.status == 0, (line, done.err)


def test_the_walkthroughs_commands_print_what_it_quotes(cli):
    page = (ROOT / "docs/walkthrough.md").read_text(encoding="utf-8")
    shown = "".join(re.findall(r"```console\n(.*?)```", page, re.DOTALL))
    printed = ""
    for step in shown.split("$ ")[1:]:
        command, *quoted = step.splitlines()
        if command.startswith("printf"):
            write_files(command)
            continue
        if real_id := APPROVE_ID.search(printed):
            command = APPROVE_ID.sub(real_id[0], command)
        done = cli(*shlex.split(command)[1:])
        printed = done.err + done.out
        for line in quoted:
            assert without_ids(line).rstrip("… ") in without_ids(printed)
    assert len(json.loads(cli("pending", "--json").out)) == 4


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
