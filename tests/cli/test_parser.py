import subprocess
import sys
from argparse import Namespace

import pytest

from tests.fakes.world import turnstile
from turnstile.cli.parser import parse


def parsed(*argv):
    parse(argv, args := Namespace())
    return args


def test_options_work_before_and_after_a_command():
    args = parsed("--deny", "a.*", "sessions", "--model", "m", "export", "ID", "--deny", "b.*", "--format", "trace")
    assert (args.run, args.id, args.deny, args.model) == ("sessions:export", "ID", ["a.*", "b.*"], "m")


def test_a_servers_own_flags_are_left_alone():
    args = parsed("mcp", "add", "x", "--", "npx", "-p", "--config", "y")
    assert (args.after_dashes, args.print, args.config) == (["npx", "-p", "--config", "y"], False, None)


@pytest.mark.parametrize(
    ("argv", "prompt"),
    [
        (["-p", "tools"], "tools"),
        (["what", "is", "new"], "what is new"),
        (["--", "-x"], "-x"),
        (["-p", "- a list"], "- a list"),
    ],
)
def test_words_that_are_no_command_are_the_prompt(argv, prompt):
    assert (parsed(*argv).run, parsed(*argv).prompt) == (None, prompt)


@pytest.mark.parametrize(
    ("argv", "words"),
    [
        (["sesions", "list"], "turnstile sessions"),
        (["--modle", "x"], "--modle"),
        (["mcp"], "mcp --help"),
        (["mcp", "add", "git", "uvx", "mcp-server-git"], "Put -- before"),
        (["-p"], "needs a prompt"),
    ],
)
def test_a_wrong_command_line_names_the_way_out(cli, argv, words):
    done = cli(*argv)
    assert done.status == 2 and words in done.err


def test_help_version_and_completion(cli):
    assert "examples:" in turnstile("--help").stdout
    assert cli("--version").out.startswith("turnstile 0.")
    script = cli("completion", "bash").out
    assert "--permission-mode" in script and subprocess.run(["bash", "-n"], input=script, text=True).returncode == 0


@pytest.mark.parametrize("argv", [["--version"], ["sessions", "list"], ["mcp", "list"]])
def test_a_command_that_needs_no_sdk_loads_none(argv):
    program = f"import sys; from turnstile.cli.main import run; run({argv}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not {"anthropic", "mcp", "textual", "pydantic", "keyring"} & set(modules)
