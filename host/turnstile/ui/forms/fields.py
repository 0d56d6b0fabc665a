"""One row of a form, for each kind of value."""

import json
import math
from collections.abc import Sequence
from typing import Any

from textual import events, on
from textual.app import ComposeResult
from textual.containers import HorizontalGroup, VerticalGroup
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Select, Static

from turnstile.base.wire import shorten
from turnstile.render import safe
from turnstile.ui.forms.schema import ABSENT, FieldSpec, Option
from turnstile.ui.widgets.chooser import Chooser
from turnstile.ui.widgets.dialog import prose
from turnstile.ui.widgets.symbols import as_json, reveal_line
from turnstile.ui.widgets.text_box import TextBox

LONGEST_EDITABLE = 100_000
"""In characters. The editor takes seconds to open much more."""
LONGEST_LINE_OF_JSON = 60
MOST_RADIO_BUTTONS = 8


def json_text(value: object) -> str:
    return text if len(text := as_json(value)) <= LONGEST_LINE_OF_JSON else as_json(value, indent=2)


def parse_json(text: str) -> Any:
    try:
        return json.loads(text, parse_float=_finite, parse_constant=_finite)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"not valid JSON: {error}") from None


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"JSON has no number {text}")
    return number


class Field(HorizontalGroup):
    """A label, an editor and room for a fault. This base class keeps its value as it is."""

    DEFAULT_CSS = """
    Field {
        & > .label { color: $foreground 65%; padding-right: 1; }
        &.-current > .label { color: $foreground; text-style: bold; }
        & .about { color: $foreground 55%; padding: 0 1; max-height: 2; }
        &.-current .about { max-height: 8; }
        & SelectCurrent { padding: 0 1 !important; background: $foreground 7%; }
        & Select:focus > SelectCurrent { background: $primary 20%; text-style: bold; }
        & Select > SelectOverlay { max-height: 8; padding: 0 1; background: $panel; scrollbar-size-vertical: 1; }
        & .fault { display: none; color: $text-error; padding: 0 1; }
    }
    """

    def __init__(self, spec: FieldSpec, editor: Widget) -> None:
        super().__init__()
        self.spec = spec
        self.editor = editor
        self.label = Static(classes="label")
        self._fault = Static(classes="fault")
        self._at_first = self.state()

    def compose(self) -> ComposeResult:
        yield self.label
        with VerticalGroup():
            yield self.editor
            yield self._fault
            if self.spec.description:
                yield prose(shorten(" ".join(self.spec.description.split()), 1000), "about")

    # Textual leaves the children of a :focus-within rule in their old style.
    @on(events.DescendantFocus)
    @on(events.DescendantBlur)
    def _mark_current(self) -> None:
        self.set_class(self.has_focus_within, "-current")

    @property
    def touched(self) -> bool:
        return self.state() != self._at_first

    def state(self) -> object:
        return None

    def read(self) -> Any:
        """The value, or ABSENT. Raises ValueError if what was typed is none."""
        return self.spec.value

    def show_fault(self, fault: str) -> None:
        if fault or self._fault.display:
            self._fault.display = bool(fault)
            self._fault.update(Content(f"✗ {safe.one_line(fault)}"))


class TypedField(Field):
    """Text, a number or JSON, typed into a box."""

    editor: TextBox

    def __init__(self, spec: FieldSpec, text: str) -> None:
        super().__init__(spec, TextBox(text, spec.hint, lines="\n" in text))

    def state(self) -> str:
        return self.editor.text

    def read(self) -> Any:
        kind = self.spec.kind
        text = self.editor.value if kind == "text" else self.editor.value.strip()
        if not text:
            return self._when_empty()
        if kind != "number":
            return text if kind == "text" else parse_json(text)
        try:
            return int(text) if text.lstrip("+-").isdecimal() else _finite(text)
        except ValueError:
            raise ValueError("not a number: write it like 25000 or 0.5") from None

    def _when_empty(self) -> Any:
        if not self.spec.required:
            return ABSENT
        if self.spec.nullable:
            return None
        return "" if self.spec.kind == "text" else ABSENT


class ChoiceField(Field):
    """One of several values."""

    editor: Chooser | Select[int]

    def __init__(self, spec: FieldSpec) -> None:
        self._options = list(spec.options)
        if spec.nullable and (spec.required or spec.value is None) and not _places([None], self._options):
            self._options.append(Option(None, "null"))
        chosen = [] if spec.value is ABSENT else _places([spec.value], self._options)
        if not spec.required:
            chosen = chosen or [len(self._options)]
            self._options.append(Option(ABSENT, "not set"))
        labels = [option.label for option in self._options]
        if len(labels) <= MOST_RADIO_BUTTONS:
            super().__init__(spec, Chooser(labels, chosen))
        else:
            options = [(Content(reveal_line(label)), place) for place, label in enumerate(labels)]
            self._first = chosen[0] if chosen else Select.NULL
            super().__init__(spec, Select(options, value=self._first, allow_blank=not chosen, compact=True))

    def state(self) -> int | None:
        if isinstance(self.editor, Chooser):
            return next(iter(self.editor.chosen), None)
        # A Select takes its value only once it is mounted.
        place = self.editor.value if self.editor.is_mounted else self._first
        return place if isinstance(place, int) else None

    def read(self) -> Any:
        return ABSENT if (place := self.state()) is None else self._options[place].value


class ChoicesField(Field):
    """Any number of several values."""

    editor: Chooser

    def __init__(self, spec: FieldSpec) -> None:
        chosen = _places(spec.value, spec.options) if isinstance(spec.value, list) else []
        super().__init__(spec, Chooser([option.label for option in spec.options], chosen, several=True))

    def state(self) -> list[int]:
        return list(self.editor.chosen)

    def read(self) -> Any:
        return [self.spec.options[place].value for place in self.editor.chosen]


def _places(values: list[Any], options: Sequence[Option]) -> list[int]:
    # Compared as text, because Python takes True for 1.
    places = {as_json(option.value): place for place, option in enumerate(options)}
    return [places[text] for text in map(as_json, values) if text in places]


def field_for(spec: FieldSpec) -> Field:
    if spec.kind == "choice":
        return ChoiceField(spec)
    if spec.kind == "choices":
        return ChoicesField(spec)
    if spec.value is ABSENT or (spec.value is None and spec.kind != "json"):
        return TypedField(spec, "")
    if (length := len(as_json(spec.value))) > LONGEST_EDITABLE:
        return Field(spec, prose(f"{length:,} characters: too long to edit here, so it stays as it is.", "about"))
    return TypedField(spec, spec.value if spec.kind == "text" else json_text(spec.value))
