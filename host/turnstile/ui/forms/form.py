"""A form built from a JSON schema. Only what the person touches differs from the values that it was given."""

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
from turnstile.schema.validation import problems
from turnstile.ui.forms.chooser import Chooser
from turnstile.ui.forms.dialog import Dialog, prose
from turnstile.ui.forms.fields import LONGEST_EDITABLE, Field, field_for, parse_json
from turnstile.ui.forms.schema import field_specs, with_value
from turnstile.ui.forms.symbols import as_json, reveal_line
from turnstile.ui.forms.text_box import TextBox

WIDEST_LABEL = 26
MOST_FIELDS = 60
"""More take seconds to draw, so they are edited as JSON."""
TOO_LONG = "✗ These values are too long to edit as JSON."
KEYS = (("Tab", "next"), ("F2", "JSON"))


class Form(VerticalGroup):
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

    def __init__(self, schema: Json, values: Json, *, titles: bool = False) -> None:
        """With `titles`, a field is labelled with its title instead of its key."""
        super().__init__()
        self._schema, self._given, self._titles = schema, values, titles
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
        return (
            reveal_line((self._titles and field.spec.title) or ".".join(field.spec.path)) + " *" * field.spec.required
        )

    def read(self) -> tuple[Json, dict[Field | None, str]]:
        """The values, and what cannot be read as one: by field, or under None."""
        values, faults = self._given, dict[Field | None, str]()
        for field in self.fields:
            try:
                values = with_value(values, field.spec.path, field.read()) if field.touched else values
            except ValueError as error:
                faults[field] = str(error)
        if self._whole and self._whole.value != as_json(values, indent=2):
            try:
                typed = parse_json(self._whole.value)
            except ValueError as error:
                return values, {None: str(error)}
            return (typed, {}) if isinstance(typed, dict) else (values, {None: "not a JSON object: start it with {"})
        return values, faults

    def submit(self) -> Json | None:
        """The values if they are valid. If not, it shows all faults and goes to the first."""
        self._tried = True
        values, faults = self._check()
        if first := next((field for field in self.fields if field in faults), None):
            first.editor.focus()
        elif faults:
            self._faults.scroll_visible(animate=False)
        return None if faults else values

    def focus_first(self) -> None:
        if editor := next((field.editor for field in self.fields if field.editor.focusable), self._whole):
            self.screen.set_focus(editor)

    def _check(self) -> tuple[Json, dict[Field | None, str]]:
        values, faults = self.read()
        found = [] if None in faults else problems(self._schema, values)
        # That a value fits none of its options helps less than why it does not fit the first.
        for path, message in sorted(found, key=lambda problem: problem[1].endswith("any of the given schemas")):
            field, said = self._blame(path, message.removeprefix("as one option, "))
            faults.setdefault(field, said)
        for field in self.fields:
            field.show_fault(faults.get(field, "") if self._tried or field.touched else "")
        general = faults.get(None) if self._tried or self._whole else None
        self._faults.update(Content(f"✗ {safe.one_line(general)}" if general else ""))
        return values, faults

    def _blame(self, path: str, message: str) -> tuple[Field | None, str]:
        for field in self.fields:
            *parents, key = field.spec.path
            own = ".".join(field.spec.path)
            if path == ".".join(parents) and message == f"{key!r} is a required property":
                return field, "required"
            if path == own or path.startswith(f"{own}."):
                return field, message if path == own else f"{path}: {message}"
        return None, f"{path}: {message}" if path else message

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
        values, faults = self.read()
        if faults:
            self.submit()
        elif len(as_json(values, indent=2)) > LONGEST_EDITABLE:
            self._faults.update(TOO_LONG)
        else:
            self._given = values
            self._build(whole=not self._whole)
            await self.recompose()
            self.focus_first()


class FormDialog(Dialog[Json]):
    """Dismisses with valid values, or with None."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "submit", "Submit", show=False)]

    def __init__(self, title: str, schema: Json, values: Json, verb: str = "done", about: str = "") -> None:
        super().__init__(title)
        self.form, self._verb, self._about = Form(schema, values), verb, about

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
