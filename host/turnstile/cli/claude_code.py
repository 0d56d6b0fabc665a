"""Claude Code's command line, respelled as ours before it is parsed: its scripts work, and our help stays short."""

import re
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from turnstile.base.errors import UsageError

TOOL_LISTS = {
    "--allowedTools": "--allow",
    "--allowed-tools": "--allow",
    "--disallowedTools": "--deny",
    "--disallowed-tools": "--deny",
}
RESPELLED = {
    "--dangerously-skip-permissions": ["--permission-mode=allow-all"],
    "--include-partial-messages": [],  # Our stream always has them.
    "--no-chrome": [],
}
MODES = {"manual": "default", "plan": "read-only", "bypassPermissions": "allow-all"}
NEAREST_MODES = {
    "acceptEdits": "the default mode, with --allow for the tools that edit files",
    "auto": "the default mode, with --allow-guarded for the tools that may run unasked",
    "dontAsk": "the default mode, in which a job stops with status 4 at a call that needs asking; "
    "read-only refuses such calls and goes on",
}
NEAREST = {
    flag: nearest
    for flags, nearest in {
        "--add-dir": "a server's `roots`, or a file server that is given that folder",
        "--agent --agents": "--system-prompt; Claude can hand work to a read-only subagent by itself",
        "--allow-dangerously-skip-permissions": "Shift+Tab in the chat, which always offers allow-all",
        "--autocompact": "context.compact_tokens in the configuration",
        "--bare --safe-mode --restricted": "--strict-mcp-config",
        "--bg --background": "-p, with `turnstile pending` for what it leaves waiting",
        "-d --debug --debug-file": "--verbose, and the log that `turnstile doctor` names",
        "--file": "@FILE in the prompt",
        "--forward-subagent-text --include-hook-events --replay-user-messages": "--output-format stream-json",
        "--input-format": "piped text with --resume for each further prompt, or the Python library",
        "-n --name": "--session-id",
        "--permission-prompt-tool --permission-prompts": "hooks.on_waiting with `turnstile approve`",
        "--plugin-dir --plugin-url": "--mcp-config for servers, and the skills folder",
        "--settings --setting-sources": "--config, with a TOML file",
        "--tools": "--disallowedTools, or a server's `tools`; there are no built-in file or shell tools",
        "--allow-account-switch --ax-screen-reader --betas --brief --chrome --cloud --desktop --disable-slash-commands "
        "--environment --exclude-dynamic-system-prompt-sections --from-pr --ide --prompt-suggestions --remote-control "
        "--remote-control-session-name-prefix --system-prompt-snapshot --teleport --tmux -w --worktree": (
            "to leave it out"
        ),
    }.items()
    for flag in flags.split()
}
TOOL = re.compile(r"[^\s,(]+(?:\([^)]*\))?")
TOOL_SHAPE = re.compile(r"mcp__\S+|[A-Z]\w+(\(.*\))?|\S+\.[\w*-]+|\*")
BUILT_IN_TOOL = re.compile(r"(?P<name>[A-Z][A-Za-z]*)(\(.*\))?")
OUR_TOOLS = {"Task": "turnstile.delegate", "Agent": "turnstile.delegate"}
SERVER_TOOLS = {"WebSearch": "web_search", "WebFetch": "web_fetch"}


def respelled(words: Sequence[str]) -> list[str]:
    queue = deque(["--version"] if list(words) == ["-v"] else words)
    ours: list[str] = []
    while queue:
        word = queue.popleft()
        flag, equals, value = word.partition("=")
        if flag in (*TOOL_LISTS, "--mcp-config", "--permission-mode", "--input-format", "--model"):
            if not equals and (not queue or queue[0].startswith("-")):
                raise UsageError(f"{flag} needs a value. See `turnstile --help`.")
            ours += _with_value(flag, value if equals else queue.popleft(), queue)
        else:
            ours += RESPELLED.get(word, [word])
    return ours


def refuse_if_theirs(option: str) -> None:
    """For an option that we do not know."""
    flag = option.partition("=")[0]
    if flag in NEAREST:
        raise _no_equivalent(flag, NEAREST[flag])


def _with_value(flag: str, value: str, queue: deque[str]) -> list[str]:
    match flag:
        case "--permission-mode" if value in NEAREST_MODES:
            raise _no_equivalent(f"{flag} {value}", NEAREST_MODES[value])
        case "--permission-mode":
            return [f"{flag}={MODES.get(value, value)}"]
        case "--input-format" if value != "text":
            raise _no_equivalent(f"{flag} {value}", NEAREST[flag])
        case "--input-format":
            return []
        case "--model" if value == "opusplan":
            raise _no_equivalent(f"{flag} {value}", "--model opus")
        case "--model":
            return [f"{flag}={value}"]
        case "--mcp-config":
            return [f"{flag}={config}" for config in (value, *_further(queue, _is_mcp_config))]
    names = TOOL.findall(" ".join([value, *_further(queue, _is_tool_list)]))
    return [word for name in names for word in _rule(TOOL_LISTS[flag], name)]


def _further(queue: deque[str], belongs: Callable[[str], bool]) -> Iterator[str]:
    """Claude Code takes all words up to the next option. Taking only what fits lets a prompt or a command follow."""
    while queue and not queue[0].startswith("-") and belongs(queue[0]):
        yield queue.popleft()


def _is_mcp_config(word: str) -> bool:
    return word.lstrip().startswith("{") or (word.endswith(".json") and (" " not in word or Path(word).is_file()))


def _is_tool_list(word: str) -> bool:
    return all(map(TOOL_SHAPE.fullmatch, TOOL.findall(word)))


def _rule(flag: str, name: str) -> list[str]:
    if not (built_in := BUILT_IN_TOOL.fullmatch(name)):
        return [f"{flag}={name}"]
    if built_in["name"] in OUR_TOOLS and flag == "--deny":
        return [f"{flag}={OUR_TOOLS[built_in['name']]}"]
    if built_in["name"] in SERVER_TOOLS and flag == "--deny":
        return [f"--without-server-tool={SERVER_TOOLS[built_in['name']]}"]
    print(f"Claude Code's own tool {built_in['name']} does not exist here, so it is passed over.", file=sys.stderr)
    return []


def _no_equivalent(what: str, nearest: str) -> UsageError:
    return UsageError(f"Claude Code's {what} has no equivalent here. The nearest is {nearest}.")
