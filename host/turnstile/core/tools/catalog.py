"""The tools there are right now, each with the form in which Claude can get it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from turnstile.base.errors import Unconvertible
from turnstile.core.ports import Servers
from turnstile.core.tools.skill import LOAD_SKILL_NAME, ServerSkill, Skill
from turnstile.core.tools.tool import Converted, Route, ServerInfo, Tool

Key = tuple[str, str]


@dataclass(frozen=True)
class Entry:
    """A tool that can be offered, with the form in which Claude gets it."""

    tool: Tool
    converted: Converted

    @property
    def route(self) -> Route:
        return Route(self.tool.server, self.tool.name, self.tool.fingerprint)


@dataclass(frozen=True, kw_only=True)
class ToolSnapshot:
    """All tools and skills at one moment. It stays the same object until a server's list changes."""

    tools: dict[Key, Tool]
    entries: dict[Key, Entry]
    withheld: dict[Key, str]
    instructions: dict[str, str]
    starting: frozenset[str]
    skills: dict[str, Skill] = field(default_factory=dict)


class Catalog:
    """Follows the servers' lists of tools and skills, and adds those of the host."""

    def __init__(self, servers: Servers, convert: Callable[[Tool], Converted], built_in: Sequence[Tool]) -> None:
        self._servers = servers
        self._convert = convert
        self._built_in = built_in
        self._conversions: dict[str, Converted | str] = {}
        self._listed: object = None
        self._snapshot = ToolSnapshot(tools={}, entries={}, withheld={}, instructions={}, starting=frozenset())
        self._local_skills: list[Skill] = []
        self._disabled_skills: Sequence[str] = ()

    def use_skills(self, local: Iterable[Skill], *, disabled: Sequence[str] = ()) -> None:
        self._local_skills = list(local)
        self._disabled_skills = disabled
        self._listed = None

    def snapshot(self) -> ToolSnapshot:
        infos = self._servers.infos()
        listed = [
            (info.name, info.tools, info.malformed, info.instructions, info.skills, info.state == "starting")
            for info in infos
        ]
        if listed != self._listed:
            self._listed = listed
            skills = self._skills(infos)
            built_in = [tool for tool in self._built_in if skills or tool.name != LOAD_SKILL_NAME]
            tools = {(t.server, t.name): t for t in (*(tool for info in infos for tool in info.tools), *built_in)}
            conversions = {key: self._conversion(tools[key]) for key in sorted(tools)}
            self._snapshot = ToolSnapshot(
                tools=tools,
                entries={key: Entry(tools[key], c) for key, c in conversions.items() if isinstance(c, Converted)},
                withheld={(info.name, name): why for info in infos for name, why in info.malformed.items()}
                | {key: c for key, c in conversions.items() if isinstance(c, str)},
                instructions={info.name: info.instructions for info in infos if info.instructions.strip()},
                starting=frozenset(info.name for info in infos if info.state == "starting"),
                skills=skills,
            )
        return self._snapshot

    def _skills(self, infos: list[ServerInfo]) -> dict[str, Skill]:
        offered = [ServerSkill.of(info.name, listed) for info in infos for listed in info.skills]
        return {
            skill.name: skill
            for skill in (*self._local_skills, *offered)
            if not any(fnmatchcase(skill.name, pattern) for pattern in self._disabled_skills)
        }

    def _conversion(self, tool: Tool) -> Converted | str:
        if tool.fingerprint not in self._conversions:
            try:
                self._conversions[tool.fingerprint] = self._convert(tool)
            except Unconvertible as error:
                self._conversions[tool.fingerprint] = str(error)
        return self._conversions[tool.fingerprint]
