"""Where each value of a call came from."""

import re
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from itertools import islice

from turnstile.base.wire import shorten
from turnstile.core.gate.evidence import Origin, Source
from turnstile.core.gate.provenance.folding import Provenance
from turnstile.core.gate.provenance.place import Place
from turnstile.core.gate.provenance.records import Field
from turnstile.core.gate.provenance.texts import FEWEST_COPIED
from turnstile.core.gate.provenance.values import Value, name_words
from turnstile.core.tools.tool import Tool

LONGEST_SHOWN = 200
MOST_PLACES = 30
SHORTEST_TELLING = {"target": 0, "quantity": 3, "prose": 10}
"""In characters. A shorter number or phrase turns up in any text."""
CONTENT_WORDS = {"content", "contents", "text", "body", "description", "old", "new", "patch", "diff"}
FILE = re.compile(r"[\w./ -]*[./][\w-]+")
EDIT = Place(label="your edit")


@dataclass(frozen=True, kw_only=True)
class Trace:
    """All that is known of one value."""

    value: Value
    person: Place | None = None
    cell: Place | None = None
    field: Field | None = None
    """One of the call's own server if there is any."""
    texts: tuple[Place, ...] = ()
    rewritten: Place | None = None
    """A text that has it too, but is the very one that the call changes."""
    copied: str = ""
    record: str = ""

    @property
    def strangers(self) -> list[Place]:
        """The texts, less those that only repeat what their call was given, or list a file by its name."""
        text = self.value.text
        is_file = self.value.role == "target" and bool(FILE.fullmatch(text))
        repeats = (place for place in self.texts if f"/{place.target}".endswith(f"/{text}"))
        harmless = {*repeats, *(place for place in self.texts if is_file and place.lists_names)}
        return [place for place in self.texts if place not in harmless]


def trace(provenance: Provenance, tool: Tool, value: Value, targets: Container[str], *, edited: bool) -> Trace:
    """`targets` are those of the whole call."""
    fields = [] if value.role == "choice" else provenance.records.holding(value)
    fields.sort(key=lambda field: field.place.server != tool.server)
    record = _record_name(fields, tool) if value.role == "target" else ""
    if person := EDIT if edited else provenance.person.gave(value):
        return Trace(value=value, person=person, record=record)
    if value.role == "choice":
        return Trace(value=value)

    is_content = tool.destructive and not CONTENT_WORDS.isdisjoint(name_words(value.key))

    def is_being_rewritten(place: Place) -> bool:
        return is_content and place.server == tool.server and place.target in targets

    texts, copied = _texts(provenance, value, is_being_rewritten)
    own_texts, _ = _texts(provenance, value, lambda place: not is_being_rewritten(place)) if is_content else ((), "")
    # A subagent or a program that passes on what its own calls found is no second voice.
    callers = {field.place.parent for field in fields}
    return Trace(
        value=value,
        cell=None if tool.open_world and value.role == "target" else provenance.cells.get(value.spellings[0]),
        field=next((field for field in fields if not field.echo), None),
        texts=tuple(place for place in texts if not (place.relayed and place.call_id in callers)),
        rewritten=next(iter(own_texts), None),
        copied=copied,
        record=record,
    )


def sources(provenance: Provenance, tool: Tool, traces: list[Trace]) -> tuple[Source, ...]:
    """Common words and figures are in any text, so they warn only if that text is suspect on other grounds."""
    suspects = {found.strangers[0] for found in traces if _is_suspect(found)}
    if len(name_words(tool.name)) > 1 and any(found.texts for found in traces):
        suspects.update(islice(provenance.texts.naming(tool.name), MOST_PLACES))
    return tuple(_source(found, suspects) for found in traces)


def _texts(provenance: Provenance, value: Value, is_left_out: Callable[[Place], bool]) -> tuple[Iterable[Place], str]:
    """The places that have the value or some of its wording, and that wording."""
    is_long = value.role == "prose" and len(value.text.split(maxsplit=FEWEST_COPIED)) >= FEWEST_COPIED
    if is_long or len(value.text) > LONGEST_SHOWN * 10:
        copy = provenance.texts.copied(value.text, is_left_out)
        return ([copy[0]], copy[1]) if copy else ([], "")
    namings = (provenance.texts.naming(text, thorough=value.role == "target") for text in value.spellings)
    places = [place for naming in namings for place in islice(naming, MOST_PLACES) if not is_left_out(place)]
    return dict.fromkeys(places), value.text if places and value.role == "prose" else ""


def _record_name(fields: list[Field], tool: Tool) -> str:
    named = [field for field in fields if field.record and field.place.server == tool.server]
    return named[0].record if named else ""


def _is_suspect(found: Trace) -> bool:
    value = found.value
    if not found.strangers or found.cell:
        return False
    if value.role == "target":
        return True
    return not found.field and not found.strangers[0].relayed and len(value.text) >= SHORTEST_TELLING[value.role]


def _source(found: Trace, suspects: set[Place]) -> Source:
    value, field = found.value, found.field
    warned = next((place for place in found.strangers if place in suspects), None)
    if found.cell or (value.role == "quantity" and len(value.text) < SHORTEST_TELLING["quantity"]):
        warned = None

    origin: Origin
    place: Place | None
    if place := found.person:
        origin, note = "person", f"from {place.label}"
    elif place := found.cell:
        origin, note = "field", f"from {place.label}"
    elif place := warned:
        verb = "copied from" if found.copied else "also in" if field else "from"
        origin, note = "text", f"{verb} the text of {place.label}"
    elif field:
        origin, place = "field", field.place
        note = f"from {place.server}.{place.tool}"
    elif found.texts and len(value.text) >= SHORTEST_TELLING[value.role]:
        origin, place = "text", found.texts[0]
        note = f"from the text of {place.label}"
    elif place := found.rewritten:
        origin, note = "text", f"based on the text of {place.label}"
    else:
        origin, note = "claude", "Claude's own"
    return Source(
        argument=value.argument,
        value="" if value.whole else shorten(value.text, LONGEST_SHOWN),
        origin=origin,
        note=note,
        warning=warned is not None,
        record=found.record,
        copied=found.copied if origin == "text" else "",
        named_by={place.target_key: place.target} if place and place.target and origin == "text" else {},
        call_id=place.call_id if place else None,
        prompt=place.prompt if place else None,
    )
