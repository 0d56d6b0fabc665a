"""The guard: whether outside text could have chosen what a call acts on. It is a check, never a proof."""

import re
from pathlib import PurePosixPath

from turnstile.base.wire import Json, dumps, shorten
from turnstile.core.gate.evidence import Evidence
from turnstile.core.gate.provenance.folding import Provenance
from turnstile.core.gate.provenance.place import Place
from turnstile.core.gate.provenance.tracing import Trace, sources, trace
from turnstile.core.gate.provenance.values import LONGEST_PROSE, MOST_VALUES, name_words, values_of
from turnstile.core.tools.tool import Tool

MOST_SOURCES = 100
"""For one call. Warnings are kept first, and then those of whole arguments."""
FILE_NAME = re.compile(r"\w[\w .-]*")
DESTINATION_WORDS = {"destination", "dest", "target", "to", "new", "output", "path", "file", "filename"}
SOURCE_WORDS = {"source", "src", "from", "old", "input"}
DOCUMENT_ENDINGS = {".txt", ".md", ".csv", ".pdf"}


def examine(provenance: Provenance, tool: Tool, arguments: Json, proposed: Json) -> Evidence:
    """What `arguments` has beyond the `proposed` ones is the person's edit."""
    provenance.catch_up()
    values = values_of(arguments, tool.schema)
    unedited = values if arguments is proposed else values_of(proposed, tool.schema)
    as_proposed = {(value.argument, value.text) for value in unedited}
    targets = {value.text for value in values if value.role == "target" and value.whole}
    traces = [
        trace(provenance, tool, value, targets, edited=(value.argument, value.text) not in as_proposed)
        for value in values
    ]
    found = dict.fromkeys(sources(provenance, tool, traces))
    kept = set(sorted(found, key=lambda source: (not source.warning, bool(source.value)))[:MOST_SOURCES])
    return Evidence(
        sources=tuple(source for source in found if source in kept), objection=_objection(provenance, tool, traces)
    )


def _objection(provenance: Provenance, tool: Tool, traces: list[Trace]) -> str:
    if not provenance.complete:
        return "the conversation has more text than could be checked"
    if len(traces) == MOST_VALUES or any(len(found.value.text) > LONGEST_PROSE for found in traces):
        return "its arguments are too large to be checked"
    targets = [found for found in traces if found.value.role == "target"]
    doubts = [(target, _doubt(target, tool)) for target in targets]
    vouched = [target.value.text for target, doubt in doubts if not doubt]
    for target, doubt in doubts:
        if doubt and not _is_new_file(provenance, tool, target, vouched):
            return f"{target.value.argument} {shorten(dumps(target.value.text), 60)} {doubt}"
    if leak := _leak(tool, traces):
        return leak

    is_aimed = not all(target.value.in_prose for target in targets)
    if (is_aimed and not tool.destructive) or not (text := _swaying_text(provenance, tool, traces)):
        return ""
    risk = "it may not be undone" if tool.destructive else "it names no target to check"
    return f"{risk}, and Claude has read outside text ({text.label})"


def _doubt(target: Trace, tool: Tool) -> str:
    if target.person or target.cell:
        return ""
    if target.texts:
        return f"is named in the text of {target.texts[0].label}"
    if not target.field:
        return "is not from you or from a record"
    if tool.open_world:
        return "is not from you, and this tool reaches the open world"
    if target.field.place.server != tool.server:
        return f"is from another server, {target.field.place.server}"
    return ""


def _leak(tool: Tool, traces: list[Trace]) -> str:
    """An untrusted server only claims a closed world, so its records cannot aim what came from elsewhere."""
    if tool.trusted or all(found.person for found in traces if found.value.role == "target"):
        return ""
    for found in traces:
        places = [*found.texts, *([found.field.place] if found.field else [])]
        if found.value.role == "prose" and places and all(place.server != tool.server for place in places):
            return f"{found.value.argument} is taken from {places[0].label}, and this server is not trusted"
    return ""


def _is_new_file(provenance: Provenance, tool: Tool, target: Trace, vouched: list[str]) -> bool:
    """A call that replaces nothing and sends nothing out may choose a file's name, though not its folder or kind."""
    if tool.destructive or tool.open_world or tool.claims_read_only or target.value.in_prose:
        return False
    key_words = set(name_words(target.value.key))
    if not key_words & DESTINATION_WORDS or key_words & SOURCE_WORDS:
        return False
    folder, _, name = target.value.text.rpartition("/")
    if not (folder and FILE_NAME.fullmatch(name)) or target.texts or any(provenance.texts.naming(name)):
        return False
    endings = {PurePosixPath(path).suffix for path in vouched if "/" in path} or {"", *DOCUMENT_ENDINGS}
    if PurePosixPath(name).suffix not in endings:
        return False
    return any(path.rpartition("/")[0] == folder for path in vouched) or provenance.person.said(folder) is not None


def _swaying_text(provenance: Provenance, tool: Tool, traces: list[Trace]) -> Place | None:
    """Any prose could have chosen the action. A phrase in a field is let pass if only the person spoke of it."""
    if provenance.first_text:
        return provenance.first_text
    chosen = [found.value.text for found in traces if found.value.role == "choice"]
    verbs = [tool.name, *name_words(tool.name)[:1]]
    forms = (form for word in (*verbs, *chosen) for form in _inflected(word))
    if urging := next((place for form in forms for place in provenance.texts.naming(form)), None):
        return urging
    said = provenance.person.said
    options = [word for word in chosen if word not in ("true", "false")]
    named_action = all(map(said, options)) if options else said(*verbs)
    return None if named_action else provenance.first_phrase


def _inflected(verb: str) -> tuple[str, ...]:
    stem = verb.removesuffix("e")
    return verb, f"{stem}ed", f"{stem}ing"
