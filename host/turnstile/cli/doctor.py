"""`turnstile doctor`. It builds each part by itself, so that one that fails leaves the others to be checked."""

import os
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import aclosing, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from turnstile.base import network
from turnstile.base.errors import TurnstileError
from turnstile.base.wire import shorten
from turnstile.claude.connecting import connect
from turnstile.claude.definitions import convert
from turnstile.claude.failures import ApiFailure
from turnstile.cli.flags import settings_for
from turnstile.cli.log import start_log
from turnstile.cli.unattended import decline
from turnstile.config import consent, keyring_store, project
from turnstile.config.paths import state_dir, user_config
from turnstile.config.settings import Settings
from turnstile.config.validation import nearest
from turnstile.core.gate.mistakes import find_mistakes
from turnstile.core.options import ModelOptions
from turnstile.core.tools.built_in import BUILT_IN_TOOLS
from turnstile.core.tools.catalog import Catalog, ToolSnapshot
from turnstile.core.tools.tool import ServerInfo
from turnstile.mcp_client.pool import ServerPool
from turnstile.privacy.secrets import redact
from turnstile.render.safe import one_line
from turnstile.store.conversations import Store

if TYPE_CHECKING:
    from turnstile.claude.api import Api

Mark = Literal["ok", "note", "FAIL"]


class Findings:
    """Prints each check as it is made, and counts the failures."""

    def __init__(self) -> None:
        self.failures = 0

    def add(self, mark: Mark, subject: str, text: str) -> None:
        self.failures += mark == "FAIL"
        print(f"{mark:4}  {one_line(subject):16}  {one_line(redact(text))}", flush=True)

    @contextmanager
    def checking(self, subject: str) -> Iterator[None]:
        """An error's own message gives the fix."""
        try:
            yield
        except TurnstileError as error:
            self.add("FAIL", subject, str(error))


async def doctor(args: Namespace) -> int:
    print(one_line(f"Your config: {user_config()}{'' if user_config().exists() else ' (not written yet)'}") + "\n")
    findings = Findings()
    settings = _check_config(findings, args)
    _check_state(findings)
    await _check_keyring(findings)
    _check_certificates(findings)
    if settings:
        start_log(settings.privacy)
        pool = ServerPool(decline)
        try:
            pool.apply(settings.servers, settings.broken_servers)
            await _check_model(findings, settings.model)
            await pool.settle()
            _check_servers(findings, settings, pool.infos(), Catalog(pool, convert, BUILT_IN_TOOLS).snapshot())
        finally:
            await pool.close()
    else:
        findings.add("note", "the rest", "The key, the endpoint and the servers depend on the config. Fix it first.")
    print(f"\nFailed checks: {findings.failures}." if findings.failures else "\nAll is well.")
    return 1 if findings.failures else 0


def _check_config(findings: Findings, args: Namespace) -> Settings | None:
    with findings.checking("config"):
        here = project.find(Path.cwd())
        settings = settings_for(args, here.path if here and here.consented else None)
        findings.add("ok", "config", f"permission mode {settings.permissions.mode}")
        for machine in settings.machine:
            findings.add("ok", "machine policy", machine.source)
            for term in (*machine.terms, *map(str, machine.rules)):
                findings.add("ok", "", term)
        for path in settings.guidance.instructions:
            findings.add("ok", "instructions", str(path))
        if settings.guidance.skills:
            findings.add("ok", "skills", ", ".join(settings.guidance.skills))
        for problem in settings.guidance.problems:
            findings.add("note", "skills", problem)
        for name in found.names if (found := consent.unconsented(Path.cwd())) else ():
            findings.add("note", name, "It waits for your consent. Start the chat here to see it.")
        return settings
    return None


def _check_state(findings: Findings) -> None:
    with findings.checking("state"), closing(Store(state_dir())) as store:
        _require_writable(state_dir())
        findings.add("ok", "state", f"{state_dir()}, conversations: {len(store.list())}")


def _require_writable(folder: Path) -> None:
    advice = "Mend that, or set TURNSTILE_HOME to another folder."
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"probe")
    except OSError as error:
        raise TurnstileError(f"Cannot write to {folder}: {error.strerror}. {advice}") from error
    for path in folder.iterdir():
        if path != user_config() and not os.access(path, os.W_OK):
            raise TurnstileError(f"Cannot write to {path}: it is read-only. {advice}")


async def _check_keyring(findings: Findings) -> None:
    with findings.checking("keyring"):
        try:
            findings.add("ok", "keyring", await keyring_store.describe())
        except keyring_store.KeyringMissing as error:
            advice = "Keep secrets in environment variables, or run a Secret Service such as gnome-keyring."
            findings.add("note", "keyring", f"{error} {advice}")


def _check_certificates(findings: Findings) -> None:
    try:
        network.certificates()
    except network.ConnectFailed as error:
        findings.add("FAIL", "certificates", str(error))


async def _check_model(findings: Findings, model: ModelOptions) -> None:
    with findings.checking("key"):
        async with aclosing(await connect(model)) as api:
            api.require_credentials()
            if api.provider.credentials:
                findings.add("ok", "key", f"from {api.provider.credentials}")
            else:
                findings.add("note", "key", f"{api.provider.sign_in} A local endpoint may need none.")
            with findings.checking("endpoint"):
                await _check_endpoint(findings, api, model.name)


async def _check_endpoint(findings: Findings, api: Api, name: str) -> None:
    """Asks only for the list of models, which costs nothing."""
    place = api.describe_route()
    if cloud := api.provider.cloud:
        asked_for = api.provider.model_id(name)
        findings.add("note", "endpoint", f"{cloud} at {place} lists no models, so key and {asked_for} are untried.")
        return
    try:
        names = await api.model_names()
    except ApiFailure as failure:
        raise TurnstileError(f"{failure} The address comes from model.base_url or ANTHROPIC_BASE_URL.") from failure
    if not names:
        findings.add("note", "endpoint", f"{place} lists no models, so key and model are untried.")
        return
    findings.add("ok", "endpoint", place)
    # An alias is not in the list, but can be looked up.
    if name in names or (await api.model(name)).get("id") in names:
        findings.add("ok", "model", name)
    else:
        choice = nearest(name, names) or shorten(", ".join(names), 200)
        findings.add("FAIL", "model", f"The endpoint does not list {name}. For model.name, try {choice}.")


def _check_servers(findings: Findings, settings: Settings, infos: list[ServerInfo], snapshot: ToolSnapshot) -> None:
    for info in infos:
        subject = f"server {info.name}"
        if info.state == "ready":
            findings.add("ok", subject, f"tools: {info.tool_count}, protocol {info.protocol}")
            if info.warning:
                findings.add("note", subject, info.warning)
        elif info.state == "off":
            findings.add("note", subject, "switched off")
        else:
            findings.add("FAIL", subject, info.error)
    for (server, tool), why in snapshot.withheld.items():
        advice = "Tell the server's author, or list it in disabled_tools."
        findings.add("FAIL", f"tool {server}.{tool}", f"It is withheld from Claude: {why.rstrip('.')}. {advice}")
    tools = list(snapshot.tools.values())
    mistakes = {found.rule: found for found in find_mistakes(settings.rules, infos, tools)}
    machine_rules = [rule for machine in settings.machine for rule in machine.rules]
    for unsafe in (found for found in find_mistakes(machine_rules, infos, tools) if found.unsafe):
        findings.add("FAIL", "rule", str(unsafe))
    for rule in settings.rules:
        if mistake := mistakes.get(rule):
            findings.add("note" if mistake.server_absent else "FAIL", "rule", str(mistake))
        else:
            findings.add("ok", "rule", f"'{rule}' ({rule.source})")
