"""Which fields a JSON schema calls for. Any schema gives some form: what is not understood is edited as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from turnstile.base.errors import Unconvertible
from turnstile.base.wire import Json, shorten
from turnstile.schema.dialects import modern
from turnstile.schema.resolving import Resolved, resolve
from turnstile.ui.widgets.symbols import as_json

Kind = Literal["text", "number", "choice", "choices", "json"]
ABSENT = object()
MOST_LEVELS = 3
MOST_UNFOLDED = 20
MOST_CHECK_BOXES = 100
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


@dataclass(frozen=True)
class Option:
    """A value that can be chosen, and what it is called."""

    value: Any
    label: str


@dataclass(frozen=True, kw_only=True)
class FieldSpec:
    """All that a form needs to know to draw one field."""

    path: tuple[str, ...]
    value: Any
    """As given, or ABSENT."""
    kind: Kind
    required: bool
    nullable: bool
    options: Sequence[Option]
    title: str
    description: str
    hint: str


def field_specs(schema: Json, values: Json) -> list[FieldSpec]:
    """One for each property, and for each value that the schema does not know."""
    root = _readable(schema)
    return list(_specs(resolve(root, root), root, values, ()))


def defaults(schema: Json) -> Json:
    root = _readable(schema)
    found = {key: resolve(part, root).keywords.get("default") for key, part in resolve(root, root).properties.items()}
    return {key: default for key, default in found.items() if default is not None}


def with_value(values: Json, path: tuple[str, ...], value: object) -> Json:
    """A copy; `values` is never changed."""
    key = path[0]
    if len(path) > 1:
        return {**values, key: with_value(values.get(key) or {}, path[1:], value)}
    return {name: kept for name, kept in {**values, key: value}.items() if kept is not ABSENT}


def _readable(schema: Json) -> Json:
    try:
        return modern(schema)
    except Unconvertible:
        return {}


def _specs(parent: Resolved, root: Json, values: Json, parent_path: tuple[str, ...]) -> Iterator[FieldSpec]:
    properties = parent.properties
    for key in {**properties, **values}:
        part = resolve(properties.get(key, {}), root)
        value = values.get(key, ABSENT)
        required = key in parent.keywords.get("required", ())
        path = (*parent_path, key)
        # An object that may be left out stays whole, so that it can be, and so that recursion ends.
        inner = {} if value is ABSENT and required else value
        if isinstance(inner, dict) and 0 < len(part.properties) <= MOST_UNFOLDED and len(path) < MOST_LEVELS:
            yield from _specs(part, root, inner, path)
            continue
        kind, options = _kind(part, root, value)
        yield FieldSpec(
            path=path,
            value=value,
            kind=kind,
            required=required,
            nullable=part.nullable,
            options=options,
            title=part.keywords.get("title", ""),
            description=part.keywords.get("description", ""),
            hint=_hint(part, kind, value),
        )


def _kind(part: Resolved, root: Json, value: object) -> tuple[Kind, Sequence[Option]]:
    """A value that the fitting editor could not hold is edited as JSON."""
    empty = value is ABSENT or (value is None and part.nullable)
    if options := _options(part, root):
        return ("choice", options) if empty or _among([value], options) else ("json", ())
    if part.type == "array":
        options = _options(resolve(part.keywords.get("items", {}), root), root)
        fits = empty or (isinstance(value, list) and _among(value, options))
        if fits and 0 < len(options) <= MOST_CHECK_BOXES:
            return "choices", options
    if part.type == "string" and (empty or isinstance(value, str)):
        return "text", ()
    if part.type in ("integer", "number") and (empty or type(value) in (int, float)):
        return "number", ()
    return "json", ()


def _among(values: list[Any], options: Sequence[Option]) -> bool:
    chosen = set(map(as_json, values))
    return len(chosen) == len(values) and chosen <= {as_json(option.value) for option in options}


def _options(part: Resolved, root: Json) -> list[Option]:
    keywords = part.keywords
    if values := [keywords["const"]] if "const" in keywords else keywords.get("enum"):
        names = keywords.get("enumNames")
        if not (isinstance(names, list) and len(names) == len(values)):
            names = values
        return [Option(value, _label(name)) for value, name in zip(values, names, strict=True)]
    branches = [resolve(branch, root).keywords for branch in keywords.get("oneOf") or keywords.get("anyOf", ())]
    if branches and all("const" in branch for branch in branches):
        return [Option(branch["const"], _label(branch.get("title", branch["const"]))) for branch in branches]
    return [Option(True, "yes"), Option(False, "no")] if part.type == "boolean" else []


def _label(value: object) -> str:
    return value if isinstance(value, str) and value.strip() else as_json(value)


def _hint(part: Resolved, kind: Kind, value: object) -> str:
    """Stands in a field while it is empty."""
    if value is None:
        return "null"
    keywords = part.keywords
    declared = keywords.get("format") or part.type
    words = [f"JSON {declared}".strip() if kind == "json" else declared.replace("string", "text")]
    words += [f"{sign} {keywords[name]}" for name, sign in BOUNDS.items() if name in keywords]
    if kind == "json" and part.properties:
        words.append("with " + shorten(", ".join(part.properties), 100))
    if keywords.get("default") is not None:
        words.append(f"(default {shorten(as_json(keywords['default']), 60)})")
    return " ".join(words)
