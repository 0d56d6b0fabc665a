"""The built-in tool with which Claude loads a skill. It is offered only while there is one."""

from turnstile.base.errors import TurnstileError
from turnstile.core.gate.gate import BuiltIn, Invocation
from turnstile.core.tools import skill_files
from turnstile.core.tools.skill import LOAD_SKILL_NAME, MAIN_FILE, named
from turnstile.core.tools.tool import Result, host_tool


async def _load(invocation: Invocation) -> Result:
    run, name = invocation.gate.run, invocation.arguments["skill"]
    path = invocation.arguments.get("file") or MAIN_FILE
    skills = run.ports.catalog.snapshot().skills
    skill = named(name, skills)
    # A skill that only the person may run still needs its other files, once they have run it.
    if not skill or not (skill.for_claude or path != MAIN_FILE):
        names = ", ".join(name for name, skill in skills.items() if skill.for_claude)
        return Result.of(f"There is no skill {name} for you to load. There are: {names or 'none'}.", "failed")
    try:
        if path == MAIN_FILE:
            return Result([await skill_files.instructions(skill, run.ports.servers)])
        return Result(await skill_files.other_file(skill, path, run.ports.servers))
    except TurnstileError as error:
        return Result.of(str(error), "failed")


LOAD_SKILL = BuiltIn(
    tool=host_tool(
        LOAD_SKILL_NAME,
        "Load a skill's instructions, or one of its files.",
        required=["skill"],
        skill={"type": "string", "description": "Its name"},
        file={"type": "string", "description": "A path within the skill"},
    ),
    run=_load,
)
