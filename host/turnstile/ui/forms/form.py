"""A form built from a JSON schema. Only what the person touches differs from the values that it was given."""

import dataclasses
from collections.abc import Callable
from typing import ClassVar

from rich.cells import cell_len
from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.content import Content
from textual.message import Message
from textual.widgets import Select, Static

from turnstile.base.wire import Json
from turnstile.render import safe
from turnstile.schema.validation import Problem, problems
from turnstile.ui.forms.fields import LONGEST_EDITABLE, Field, field_for, parse_json
from turnstile.ui.forms.schema import field_specs, with_value
from turnstile.ui.widgets.chooser import Chooser
from turnstile.ui.widgets.dialog import Dialog, prose
from turnstile.ui.widgets.symbols import as_json, reveal_line
from turnstile.ui.widgets.text_box import TextBox

WIDEST_LABEL = 26
MOST_FIELDS = 60
"""More take seconds to draw, so they are edited as JSON."""
TOO_LONG = "✗ These values are too long to edit as JSON."
KEYS = (("Tab", "next"), ("F2", "JSON"))

Objection = Callable[[Json], str]
"""Why values that fit the schema will not do all the same; empty if they will."""


def no_objection(_: Json) -> str:
    return ""


@dataclasses.dataclass
class Reading:
    """What a form holds now, and what is wrong with it."""

    values: Json
    field_faults: dict[Field, str] = dataclasses.field(default_factory=dict)
    general_fault: str = ""

    @property
    def faulty(self) -> bool:
        return bool(self.field_faults or self.general_fault)


class Form(VerticalGroup):
    """A field for each value, or one box of JSON, checked as the person types."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("f2", "switch_view", "Form or JSON", show=False)]
    DEFAULT_CSS = """
    Form {
        & > Field { margin-top: 1; }
        & > TextBox { max-height: 50vh; margin-top: 1; }
        & > .faults { color: $text-error; }
    }
    """

    class Entered(Message):
        """Enter was pressed in a field."""

    def __init__(
        self, schema: Json, values: Json, *, titles: bool = False, objection: Objection = no_objection
    ) -> None:
        """With `titles`, a field is labelled with its title instead of its key."""
        super().__init__()
        self._schema = schema
        self._given = values
        self._titles = titles
        self._objection = objection
        self._faults = Static(classes="faults")
        self._tried = False
        self._build(whole=False)

    def _build(self, *, whole: bool) -> None:
        specs = [] if whole else field_specs(self._schema, self._given)
        self.fields = [field_for(spec) for spec in specs] if len(specs) <= MOST_FIELDS else []
        text = as_json(self._given, indent=2) if not self.fields else ""
        self._whole = TextBox(text, lines="\n" in text) if 0 < len(text) <= LONGEST_EDITABLE else None

    def compose(self) -> ComposeResult:
        labels = [self._label(field) for field in self.fields]
        width = min(WIDEST_LABEL, max(map(cell_len, labels), default=0) + 2)
        for field, label in zip(self.fields, labels, strict=True):
            field.label.update(Content(label))
            field.label.styles.width = width
            yield field
        if self._whole:
            yield self._whole
        elif not self.fields:
            yield prose(TOO_LONG, "problem")
        self._faults = Static(classes="faults")
        yield self._faults

    def _label(self, field: Field) -> str:
        name = field.spec.title if self._titles and field.spec.title else ".".join(field.spec.path)
        return reveal_line(f"{name} *" if field.spec.required else name)

    def _read(self) -> Reading:
        """Its faults are what cannot be read as a value at all."""
        reading = Reading(self._given)
        for field in self.fields:
            try:
                if field.touched:
                    reading.values = with_value(reading.values, field.spec.path, field.read())
            except ValueError as error:
                reading.field_faults[field] = str(error)
        if self._whole and self._whole.value != as_json(self._given, indent=2):
            try:
                typed = parse_json(self._whole.value)
            except ValueError as error:
                return Reading(self._given, general_fault=str(error))
            if not isinstance(typed, dict):
                return Reading(self._given, general_fault="not a JSON object: start it with {")
            reading.values = typed
        return reading

    def submit(self) -> Json | None:
        """The values if they are valid. If not, it shows all faults and goes to the first."""
        self._tried = True
        reading = self._check()
        if first := next((field for field in self.fields if field in reading.field_faults), None):
            first.editor.focus()
        elif reading.faulty:
            self._faults.scroll_visible(animate=False)
        return None if reading.faulty else reading.values

    def focus_first(self) -> None:
        if editor := next((field.editor for field in self.fields if field.editor.focusable), self._whole):
            self.screen.set_focus(editor)

    def _check(self) -> Reading:
        reading = self._read()
        if not reading.general_fault:
            for problem in problems(self._schema, reading.values):
                # That a value fits none of its options helps less than why it does not fit the first.
                self._blame(problem.options[0] if problem.options else problem, reading)
        for field in self.fields:
            field.show_fault(reading.field_faults.get(field, "") if self._tried or field.touched else "")
        shown = reading.general_fault if self._tried or self._whole else ""
        objection = "" if reading.faulty else self._objection(reading.values)
        self._faults.update(Content(f"✗ {safe.one_line(shown or objection)}" if shown or objection else ""))
        reading.general_fault = reading.general_fault or objection
        return reading

    def _blame(self, problem: Problem, reading: Reading) -> None:
        """Puts the problem down to the fields that it is about, or else to the whole."""
        blamed = {}
        for field in self.fields:
            path = field.spec.path
            if problem.path == path[:-1] and path[-1] in problem.missing:
                blamed[field] = "required"
            elif problem.path[: len(path)] == path:
                blamed[field] = problem.message if problem.path == path else str(problem)
        reading.field_faults = blamed | reading.field_faults
        if not blamed and not reading.general_fault:
            reading.general_fault = str(problem)

    @on(TextBox.Changed)
    @on(Chooser.Changed)
    @on(Select.Changed)
    def _changed(self, event: Message) -> None:
        event.stop()
        self._check()

    def on_text_box_submitted(self, event: TextBox.Submitted) -> None:
        event.stop()
        self.post_message(self.Entered())

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter" and isinstance(self.screen.focused, Chooser):
            event.stop()
            self.post_message(self.Entered())

    async def action_switch_view(self) -> None:
        """All values as JSON, for what the fields cannot say, and back."""
        reading = self._read()
        if reading.faulty:
            self.submit()
        elif len(as_json(reading.values, indent=2)) > LONGEST_EDITABLE:
            self._faults.update(TOO_LONG)
        else:
            self._given = reading.values
            self._build(whole=not self._whole)
            await self.recompose()
            self.focus_first()


class FormDialog(Dialog[Json]):
    """A form in a frame. It dismisses with valid values, or with None."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "submit", "Submit", show=False)]

    def __init__(
        self,
        title: str,
        schema: Json,
        values: Json,
        verb: str = "done",
        about: str = "",
        *,
        objection: Objection = no_objection,
    ) -> None:
        super().__init__(title)
        self.form = Form(schema, values, objection=objection)
        self._verb = verb
        self._about = about

    def contents(self) -> ComposeResult:
        if self._about:
            yield prose(self._about, "muted")
        yield self.form

    def on_descendant_focus(self) -> None:
        takes_enter = isinstance(self.focused, Select) or (isinstance(self.focused, TextBox) and self.focused.lines)
        self.show_keys(("Ctrl+S" if takes_enter else "Enter", self._verb), *KEYS, ("Esc", "back"))

    @on(Form.Entered)
    def action_submit(self) -> None:
        if (values := self.form.submit()) is not None:
            self.close(values)
