"""A skill that the person runs by its name, as in "/credit-review APP-000123"."""

import re

from turnstile.app.host import Host
from turnstile.core.events import PromptSent
from turnstile.core.tools import skill_files
from turnstile.core.tools.skill import named

COMMAND = re.compile(r"/([^\s/]+)(?:\s|\Z)")


async def with_skill(prompt: PromptSent, host: Host) -> PromptSent:
    """A prompt that does not start with a skill's name stays as it is."""
    if prompt.pasted or not (command := COMMAND.match(prompt.text)):
        return prompt
    await host.servers.settle()
    skill = named(command[1], host.catalog.snapshot().skills)
    return await skill_files.attached(skill, prompt, host.servers) if skill else prompt
