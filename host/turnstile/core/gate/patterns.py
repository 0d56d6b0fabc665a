"""The `tool` of a rule: SERVER.TOOL, or Claude Code's mcp__SERVER__TOOL, with * for any run of characters."""

import re

CLAUDE_CODE = "mcp__"


def covers(pattern: str, server: str, tool: str, *, strictly: bool) -> bool:
    """`strictly` is for allowing: "a.*" must not reach into a server that is called "a.b"."""
    if _matches(pattern, server, ".", tool, strictly):
        return True
    if not pattern.startswith(CLAUDE_CODE):
        return False
    pattern, server, tool = map(_as_in_claude_code, (pattern.removeprefix(CLAUDE_CODE), server, tool))
    return pattern == server or _matches(pattern, server, "__", tool, strictly)


def parts(pattern: str) -> tuple[str, str]:
    """The server and the tool that it seems to name, also if something else stands between them."""
    *server, tool = re.split(r"__|[./:]+", re.sub(r"^mcp(__|[_.:/])", "", pattern), maxsplit=1)
    return (server[0] if server else ""), tool


def _matches(pattern: str, server: str, separator: str, tool: str, strictly: bool) -> bool:
    head, separated, _ = pattern.partition(separator)
    if strictly and separated and "*" not in head and not pattern.startswith(server + separator):
        return False
    expression = ".*".join(map(re.escape, pattern.split("*")))
    return bool(re.fullmatch(expression, server + separator + tool, re.DOTALL))


def _as_in_claude_code(name: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_*-]", "_", name)
