"""Rules that do not say what their author meant."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from turnstile.core.gate import patterns
from turnstile.core.gate.policy import Rule
from turnstile.core.gate.provenance.values import name_words
from turnstile.core.gate.readings import clauses
from turnstile.core.tools.tool import ServerInfo, Tool
from turnstile.schema.parts import Parts, choices

# Scripts for Claude Code deny its own tools, such as Write or Bash(rm:*), which are nobody's here.
CLAUDE_CODE_TOOL = re.compile(r"(LS|([A-Z][a-z]+)+)(\(.*\))?")
ARGUMENT = re.compile(
    r"""\bargs((?:\.\w+\b(?!\s*\()|\[\s*["'][^"']*["']\s*\])+)|["']([^"']*)["']\s+in\s+args\b(?![.\[])"""
)
STEP = re.compile(r"""\.(\w+)|["']([^"']*)["']""")
SHORT_NAME, LONG_NAME = 5, 9


@dataclass(frozen=True)
class Mistake:
    """What is amiss with one rule."""

    rule: Rule
    problem: str
    """The rest of a sentence that starts with the rule."""
    meant: tuple[Tool, ...] = ()
    """If it is plainly a misspelling: the tools that the rule was written for."""
    server_absent: bool = False
    """It may well be right, but its server's tools are not known."""

    @property
    def unsafe(self) -> bool:
        """Whether calls that should be held back would get past it."""
        return bool(self.meant) and self.rule.action != "allow"

    def __str__(self) -> str:
        return f"The rule '{self.rule}' ({self.rule.source}) {self.problem}"


def find_mistakes(rules: Iterable[Rule], servers: Sequence[ServerInfo], tools: Sequence[Tool]) -> list[Mistake]:
    """`tools` are those that can be called now. A rule for a tool that is switched off is no mistake."""
    known = [*tools, *(tool for server in servers for tool in server.disabled_tools)]
    absent = [server.name for server in servers if not server.tools]
    mistakes: list[Mistake] = []
    for rule in rules:
        if covered := [tool for tool in known if rule.covers(tool)]:
            mistakes += _in_condition(rule, covered)
        elif patterns.parts(rule.tool)[0] in absent or rule.tool.removeprefix(patterns.CLAUDE_CODE) in absent:
            mistakes.append(Mistake(rule, "matches no tool: its server is not running.", server_absent=True))
        else:
            mistakes.append(_in_pattern(rule, tools))
    return mistakes


def _in_pattern(rule: Rule, tools: Sequence[Tool]) -> Mistake:
    server, name = patterns.parts(rule.tool)
    servers = {tool.server for tool in tools}
    if server:
        near = [server] if server in servers else [other for other in servers if _close(server, other)]
        candidates = [tool for tool in tools if tool.server in near]
        meant = _closest(name, candidates) or [tool for tool in candidates if _is_word_of(name, tool.name)]
    elif CLAUDE_CODE_TOOL.fullmatch(name):
        meant = [tool for tool in tools if tool.server.casefold() == name.casefold()]
    elif whole_server := next((other for other in servers if _close(name, other)), None):
        meant = [tool for tool in tools if tool.server == whole_server]
    else:
        meant = _closest(name, tools) or [tool for tool in tools if _close(name, tool.id)]
    if not meant:
        return Mistake(rule, "matches no tool.")
    suggestion = " or ".join(tool.id for tool in meant[:3]) + (", and the like" if meant[3:] else "")
    return Mistake(rule, f"matches no tool. Did you mean {suggestion}?", tuple(meant))


def _closest(name: str, tools: Sequence[Tool]) -> list[Tool]:
    same = [tool for tool in tools if _letters(tool.name) == _letters(name)]
    return same or [tool for tool in tools if _close(name, tool.name)]


def _in_condition(rule: Rule, tools: list[Tool]) -> Iterator[Mistake]:
    for match in ARGUMENT.finditer(rule.when or ""):
        path = [dotted or quoted for dotted, quoted in STEP.findall(match[1])] if match[1] else [match[2]]
        if mistake := _in_argument(rule, tools, path):
            yield mistake
            return


def _in_argument(rule: Rule, tools: list[Tool], path: list[str]) -> Mistake | None:
    places = [(tool, parts, parts.root) for tool in tools for parts in [Parts(tool.schema)]]
    for step in path:
        names = [(tool, name) for tool, parts, schemas in places for name in parts.names(schemas)]
        if not names:
            return None
        if step not in (name for _, name in names):
            close = {tool.id: (tool, name) for tool, name in names if _close(step, name) or _is_word_of(step, name)}
            advice = "".join(f" Did you mean {name}?" for _, name in list(close.values())[:1])
            meant = tuple(tool for tool, _ in close.values())
            return Mistake(rule, f"tests the argument {step}, which its tool does not have.{advice}", meant)
        places = [(tool, parts, parts.of_property(schemas, step)) for tool, parts, schemas in places]
    listed = [value for _, _, schemas in places for value in choices(schemas) if isinstance(value, str)]
    for written in _compared_with(rule.when or "", path):
        value = next((value for value in listed if _close(written, value)), None)
        if value and written not in listed:
            return Mistake(
                rule, f'tests for "{written}", which {path[-1]} cannot be. Did you mean "{value}"?', (*tools,)
            )
    return None


def _compared_with(condition: str, path: list[str]) -> Iterator[str]:
    """The texts in clauses that do nothing but compare that argument."""
    for clause in clauses(condition):
        if path[-1] in clause.names and clause.names <= {"args", "in", *path}:
            yield from (literal for literal in clause.literals if isinstance(literal, str))


def _close(written: str, name: str) -> bool:
    """Whether a slip of the fingers explains the difference. Case and punctuation do not count, and digits do."""
    import regex

    if not set(re.findall(r"\d+", written)) <= set(re.findall(r"\d+", name)):
        return False
    written, name = _letters(written), _letters(name)
    swaps = (written[:at] + written[at + 1] + written[at] + written[at + 2 :] for at in range(len(written) - 1))
    if any(re.fullmatch(form.replace("*", ".*"), name) for form in (written, *swaps)):
        return True
    length = len(written.replace("*", ""))
    if length < SHORT_NAME and ("*" in written or written[:1] != name[:1]):  # As "set" and "get".
        return False
    if written.replace("un", "") == name.replace("un", ""):  # As "lock" and "unlock".
        return False
    slips = 1 if length < LONG_NAME or "*" in written else 2
    return bool(regex.fullmatch(f"(?:{written.replace('*', '.*')}){{e<={slips}}}", name))


def _is_word_of(written: str, name: str) -> bool:
    """As "decision" is of "record_decision", and "decision_record" too."""
    words, its_words = ({*name_words(text), *re.findall(r"\d+", text)} for text in (written, name))
    return bool(words) and (words == its_words or (len(words) == 1 and words <= its_words))


def _letters(name: str) -> str:
    return re.sub(r"[^\w*]|_", "", name.casefold())
