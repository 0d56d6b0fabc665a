"""Which fields a JSON schema calls for. Any schema gives some form: what is not understood is edited as JSON."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from turnstile.base.wire import Json, shorten
from turnstile.ui.forms.symbols import as_json

Kind = Literal["text", "number", "choice", "choices", "json"]
Option = tuple[Any, str]
ABSENT = object()
MOST_LEVELS = 3
MOST_UNFOLDED = 20
MOST_CHECK_BOXES = 100
MOST_REFERENCES = 20
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


@dataclass(frozen=True)
class FieldSpec:
    path: tuple[str, ...]
    value: Any
    """As given, or ABSENT."""
    kind: Kind
    required: bool = False
    nullable: bool = False
    options: tuple[Option, ...] = ()
    title: str = ""
    description: str = ""
    hint: str = ""


def field_specs(schema: Json, values: Json) -> list[FieldSpec]:
    """One for each property, and for each value that the schema does not know."""
    return list(_specs(_plain(schema, schema)[0], schema, values, ()))


def defaults(schema: Json) -> Json:
    parts = {key: _plain(part, schema)[0] for key, part in _properties(_plain(schema, schema)[0]).items()}
    return {key: part["default"] for key, part in parts.items() if part.get("default") is not None}


def with_value(values: Json, path: tuple[str, ...], value: object) -> Json:
    """A copy; `values` is never changed."""
    key = path[0]
    if len(path) > 1:
        return {**values, key: with_value(values.get(key) or {}, path[1:], value)}
    return {name: kept for name, kept in {**values, key: value}.items() if kept is not ABSENT}


def _specs(schema: Json, root: Json, values: Json, path: tuple[str, ...]) -> Iterator[FieldSpec]:
    properties = _properties(schema)
    for key in {**properties, **values}:
        (part, nullable), value = _plain(properties.get(key), root), values.get(key, ABSENT)
        needed, here = key in _listed(schema, "required"), (*path, key)
        # An object that may be left out stays whole, so that it can be, and so that recursion ends.
        inner = {} if value is ABSENT and needed else value
        if isinstance(inner, dict) and 0 < len(_properties(part)) <= MOST_UNFOLDED and len(here) < MOST_LEVELS:
            yield from _specs(part, root, inner, here)
            continue
        kind, options = _kind(part, root, value, nullable)
        title, description = (str(part.get(name) or "") for name in ("title", "description"))
        yield FieldSpec(here, value, kind, needed, nullable, options, title, description, _hint(part, kind, value))


def _kind(schema: Json, root: Json, value: object, nullable: bool) -> tuple[Kind, tuple[Option, ...]]:
    empty, declared = value is ABSENT or (value is None and nullable), schema.get("type")
    if options := _options(schema, root):
        return ("choice", options) if empty or _among([value], options) else ("json", ())
    options = _options(_plain(schema.get("items"), root)[0], root)
    if declared == "array" and 0 < len(options) <= MOST_CHECK_BOXES:
        return ("choices", options) if empty or (isinstance(value, list) and _among(value, options)) else ("json", ())
    if declared == "string" and (empty or isinstance(value, str)):
        return "text", ()
    if declared in ("integer", "number") and (empty or type(value) in (int, float)):
        return "number", ()
    return "json", ()


def _among(values: list[Any], options: tuple[Option, ...]) -> bool:
    chosen = set(map(as_json, values))
    return len(chosen) == len(values) and chosen <= {as_json(value) for value, _ in options}


def _options(schema: Json, root: Json) -> tuple[Option, ...]:
    if values := [schema["const"]] if "const" in schema else _listed(schema, "enum"):
        names = _listed(schema, "enumNames")
        pairs = zip(values, names if len(names) == len(values) else values, strict=True)
        return tuple((value, _name(name)) for value, name in pairs)
    branches = [_plain(branch, root)[0] for branch in _listed(schema, "oneOf") or _listed(schema, "anyOf")]
    if branches and all("const" in branch for branch in branches):
        return tuple((branch["const"], _name(branch.get("title", branch["const"]))) for branch in branches)
    return ((True, "yes"), (False, "no")) if schema.get("type") == "boolean" else ()


def _name(value: object) -> str:
    return value if isinstance(value, str) and value.strip() else as_json(value)


def _hint(schema: Json, kind: Kind, value: object) -> str:
    """Stands in a field while it is empty."""
    if value is None:
        return "null"
    declared = str(schema.get("format") or schema.get("type") or "")
    words = [f"JSON {declared}".strip() if kind == "json" else declared.replace("string", "text")]
    words += [f"{sign} {schema[name]}" for name, sign in BOUNDS.items() if type(schema.get(name)) in (int, float)]
    if kind == "json" and (keys := _properties(schema)):
        words.append("with " + shorten(", ".join(keys), 100))
    if schema.get("default") is not None:
        words.append(f"(default {shorten(as_json(schema['default']), 60)})")
    return " ".join(words)


def _plain(schema: object, root: Json) -> tuple[Json, bool]:
    """The schema behind references and "or null", and whether null is allowed."""
    plain: Json = dict(schema) if isinstance(schema, dict) else {}
    nullable = False
    for _ in range(MOST_REFERENCES):
        if isinstance(reference := plain.pop("$ref", None), str):
            plain = _look_up(reference, root) | plain
            continue
        word = next((word for word in ("anyOf", "oneOf", "allOf") if _listed(plain, word)), "")
        branches = _listed(plain, word)
        others = [branch for branch in branches if not (isinstance(branch, dict) and branch.get("type") == "null")]
        nullable |= len(others) < len(branches)
        if len(others) != 1 or not isinstance(others[0], dict):
            plain |= {word: others} if word else {}
            break
        del plain[word]
        plain = others[0] | plain
    if types := _listed(plain, "type"):
        nullable |= "null" in types
        others = [name for name in types if name != "null"]
        plain["type"] = others[0] if len(others) == 1 else None
    return plain, nullable


def _look_up(reference: str, root: Json) -> Json:
    from referencing import Registry
    from referencing.jsonschema import DRAFT202012

    try:  # An empty registry fetches nothing.
        found = Registry().resolver_with_root(DRAFT202012.create_resource(root)).lookup(reference).contents
    except Exception:  # A server's schema can be wrong in any way.
        return {}
    return found if isinstance(found, dict) else {}


def _properties(schema: Json) -> Json:
    return found if isinstance(found := schema.get("properties"), dict) else {}


def _listed(schema: Json, word: str) -> list[Any]:
    return found if isinstance(found := schema.get(word), list) else []
