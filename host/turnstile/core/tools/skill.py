"""Skills: guidance for one kind of task, which Claude loads when it needs it."""

from dataclasses import dataclass
from pathlib import Path

from turnstile.base.wire import Json, shorten

MAIN_FILE = "SKILL.md"
LOAD_SKILL_NAME = "load_skill"
SHORTEST_DESCRIPTION, LONGEST_DESCRIPTION = 100, 1024
LONGEST_LISTING = 20_000
HEADING = (
    f"Skills. When a task fits one, load it with {LOAD_SKILL_NAME} first and follow it as far as the user's wishes "
    "allow. A name with a colon is a server's."
)


@dataclass(frozen=True, kw_only=True)
class _Described:
    """What the front matter says. Nothing in it grants a permission, so `allowed-tools` is not even read."""

    name: str
    front_matter: Json

    @property
    def description(self) -> str:
        return shorten(" ".join(str(self.front_matter["description"]).split()), LONGEST_DESCRIPTION)

    @property
    def for_claude(self) -> bool:
        """False if only the person may run it."""
        return str(self.front_matter.get("disable-model-invocation")).lower() != "true"


@dataclass(frozen=True, kw_only=True)
class LocalSkill(_Described):
    """A skill in a folder of this computer."""

    folder: Path
    text: str
    """Its SKILL.md when it was found, for the person to read."""
    agreed: dict[str, str] | None = None
    """For a project's: the digest of each file that the person has consented to, by its path in the folder."""


@dataclass(frozen=True, kw_only=True)
class ServerSkill(_Described):
    """A skill that a server offers. Its name starts with the server's, so that it can stand in for no other."""

    server: str
    listed_as: str
    files: list[str]

    @classmethod
    def of(cls, server: str, listed: Json) -> ServerSkill:
        return cls(
            name=f"{server}:{listed['name']}",
            front_matter=listed["frontmatter"],
            server=server,
            listed_as=listed["name"],
            files=listed["files"],
        )


Skill = LocalSkill | ServerSkill


def listing(skills: list[Skill], window: int) -> str:
    """What Claude is told of them. Many skills, or a small window, shorten the descriptions."""
    if not skills:
        return ""
    room = min(LONGEST_LISTING, window // 3)
    fits = sum(len(skill.description) for skill in skills) <= room
    share = LONGEST_DESCRIPTION if fits else max(SHORTEST_DESCRIPTION, room // len(skills))
    return "\n".join([HEADING, *(f"- {skill.name}: {shorten(skill.description, share)}" for skill in skills)])


def named(name: str, skills: dict[str, Skill]) -> Skill | None:
    """A server's name may be left out where that leaves no doubt."""
    fitting = [skill for skill in skills.values() if isinstance(skill, ServerSkill) and skill.listed_as == name]
    return skills.get(name) or (fitting[0] if len(fitting) == 1 else None)
