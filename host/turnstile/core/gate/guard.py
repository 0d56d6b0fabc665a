"""The guard: whether outside text could have chosen what a call acts on. It is a check, never a proof."""

from turnstile.base.wire import Json, dumps, shorten
from turnstile.core.gate.evidence import Evidence
from turnstile.core.gate.provenance.folding import Provenance
from turnstile.core.gate.provenance.tracing import Trace, sources, trace
from turnstile.core.gate.provenance.values import values_of
from turnstile.core.tools.tool import Tool

MOST_SOURCES = 100
"""For one call, besides those with a warning."""


def examine(provenance: Provenance, tool: Tool, arguments: Json, proposed: Json) -> Evidence:
    """What `arguments` has beyond the `proposed` ones is the person's edit."""
    provenance.catch_up()
    values = list(values_of(arguments, tool.schema))
    unedited = values if arguments is proposed else values_of(proposed, tool.schema)
    as_proposed = {(value.argument, value.text) for value in unedited}
    traces = [trace(provenance, tool, v, edited=(v.argument, v.text) not in as_proposed) for v in values]
    found = dict.fromkeys(sources(provenance, tool, traces))
    kept = tuple(source for number, source in enumerate(found) if number < MOST_SOURCES or source.warning)
    return Evidence(sources=kept, objection=_objection(provenance, tool, traces))


def _objection(provenance: Provenance, tool: Tool, traces: list[Trace]) -> str:
    if not provenance.complete:
        return "the conversation has more text than could be checked"
    targets = [found for found in traces if found.value.role == "target"]
    for target in targets:
        if doubt := _doubt(target, tool):
            return f"{target.value.argument} {shorten(dumps(target.value.text), 60)} {doubt}"
    if not (text := provenance.first_text):
        return ""
    if tool.destructive:
        return f"it may not be undone, and Claude has read outside text ({text.label})"
    if all(target.value.in_prose for target in targets):
        return f"it names no target to check, and Claude has read outside text ({text.label})"
    return ""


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
