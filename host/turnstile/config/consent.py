"""What a folder offers that needs the person's consent: its servers, and its instructions and skills."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from turnstile.base.errors import UsageError
from turnstile.base.reading import read_file
from turnstile.base.wire import dumps
from turnstile.config import files, guidance, project
from turnstile.config.guidance import Guidance
from turnstile.config.project import ProjectServers
from turnstile.core.tools import skill_files
from turnstile.core.tools.skill import LocalSkill

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")
SKILL_FOLDERS = (".agents/skills", ".claude/skills")


@dataclass(frozen=True, kw_only=True)
class ProjectGuidance:
    """A folder's instructions and skills. They are read only when needed, and then once."""

    folder: Path
    instruction_files: list[Path]
    skill_folders: list[Path]

    @property
    def names(self) -> list[str]:
        paths = [*self.instruction_files[:1], *self.skill_folders]
        return [path.relative_to(self.folder).as_posix() for path in paths]

    @cached_property
    def content(self) -> Guidance:
        found = Guidance()
        # Where there are both, CLAUDE.md is as a rule a copy of AGENTS.md, or points to it.
        for path in self.instruction_files[:1]:
            try:
                found.instructions = guidance.read_instructions(path)
            except UsageError as error:
                found.problems.append(f"The project's instructions are left out. {error}")
        found.add_skills_in(self.skill_folders)
        found.skills = {name: _with_digests(skill) for name, skill in found.skills.items()}
        return found

    @property
    def consented(self) -> bool:
        return self._record.is_file() and files.read_bytes(self._record) == self._digest()

    def consent(self) -> None:
        files.replace(self._record, self._digest())

    @property
    def _record(self) -> Path:
        return project.record(self.folder).with_suffix(".guidance")

    def _digest(self) -> bytes:
        skills = {name: [skill.text, skill.agreed] for name, skill in self.content.skills.items()}
        return skill_files.digest(dumps([*self.content.instructions.values(), skills]).encode()).encode()


@dataclass(frozen=True, kw_only=True)
class Unconsented:
    """What the person is asked about. A change to one part does not end the consent to the other."""

    servers: ProjectServers | None
    guidance: ProjectGuidance | None

    @property
    def names(self) -> list[str]:
        return [*([self.servers.path.name] if self.servers else []), *(self.guidance.names if self.guidance else [])]

    def consent(self) -> None:
        if self.servers:
            project.consent(self.servers)
        if self.guidance:
            self.guidance.consent()


def unconsented(folder: Path) -> Unconsented | None:
    servers, found = project.find(folder), project_guidance(folder)
    servers = servers if servers and not servers.consented else None
    found = found if found and not found.consented else None
    return Unconsented(servers=servers, guidance=found) if servers or found else None


def project_guidance(folder: Path) -> ProjectGuidance | None:
    """In the home or the configuration folder, the user's own files are no project's."""
    own = [guidance.user_instructions(), *guidance.user_skill_folders()]
    paths = [folder / name for name in INSTRUCTION_FILES if folder / name not in own]
    folders = [folder / name for name in SKILL_FOLDERS if folder / name not in own]
    paths = list(filter(guidance.exists, paths))
    folders = [each for each in folders if guidance.skill_paths(each)]
    return ProjectGuidance(folder=folder, instruction_files=paths, skill_folders=folders) if paths or folders else None


def guidance_for(folder: Path, *, trusted: bool) -> Guidance:
    """The user's, and then the project's if it is trusted or consented to. A project takes over no skill's name."""
    found, here = guidance.of_user(), project_guidance(folder)
    if here and (trusted or here.consented):
        found.instructions |= here.content.instructions
        found.problems += here.content.problems
        for skill in here.content.skills.values():
            found.add_skill(skill)
    return found


def _with_digests(skill: LocalSkill) -> LocalSkill:
    digests = {}
    for path in skill_files.files_in(skill.folder):
        with suppress(UsageError):  # What cannot be read now is not offered later.
            digests[path] = skill_files.digest(read_file(skill.folder / path))
    return replace(skill, agreed=digests)
