"""The root as one plain object: the API takes no union there.

What an object cannot say goes into its description, and the gate checks a call against the original.
"""

from functools import cache

from turnstile.base.errors import Unconvertible
from turnstile.base.wire import Json, dumps, shorten
from turnstile.schema.dialects import as_object
from turnstile.schema.walking import ANNOTATIONS, UNIONS, Schema, noted, references, target, types

LONGEST_NOTE = 8000
LONGEST_WRITTEN_OUT = 2_000_000
COMBINING = ("$ref", "allOf", *UNIONS)
MERGED = ("type", "properties", "required")


def flattened(schema: Json) -> Json:
    defs = schema.get("$defs", {})
    own = {key: value for key, value in schema.items() if key != "$defs"}

    @cache
    def length(name: str) -> int:
        return len(dumps(defs[name])) + sum(map(length, references(defs[name], COMBINING)))

    if sum(map(length, references(own, COMBINING))) > LONGEST_WRITTEN_OUT:
        raise Unconvertible(f"its schema's references multiply to more than {LONGEST_WRITTEN_OUT:,} characters")
    if (root := _flat(own, defs)) is None:
        raise Unconvertible("its schema accepts no JSON object, and a tool's arguments are always one")
    root = {"type": "object"} | root | {"type": "object", "properties": root.get("properties", {})}
    return root | {"$defs": defs} if defs else root


def _flat(schema: Schema, defs: Json) -> Json | None:
    """Nothing, if no object can fit."""
    node = as_object(schema)
    if "object" not in (types(node) or ["object"]) or node.get("not") in ({}, True):
        return None
    own = {key: value for key, value in node.items() if key not in COMBINING}
    members = [*([defs[target(node)]] if "$ref" in node else []), *node.get("allOf", ())]
    parts = [_flat(member, defs) for member in members]
    parts += [_either(node[key], key, defs) for key in UNIONS if key in node]
    possible = [part for part in parts if part is not None]
    if len(possible) < len(parts):
        return None
    if len(possible) == 1 and own.keys() <= {"type", *ANNOTATIONS}:
        return noted(possible[0] | own, possible[0].get("description", ""))
    return _all(own, possible) if possible else own


def _all(own: Json, parts: list[Json]) -> Json:
    notes = [part.get("description", "") for part in parts]
    for part in parts:
        if rules := {key: value for key, value in part.items() if key not in MERGED and key not in ANNOTATIONS}:
            notes.append(shorten(f"The arguments must also fit {dumps(rules)}", LONGEST_NOTE))
            own.pop("unevaluatedProperties", None)  # It would refuse the keys that those rules let in.
    required = list(dict.fromkeys(name for part in (own, *parts) for name in part.get("required", ())))
    return noted(own | _object(_properties([own, *parts], "allOf"), required), *notes)


def _either(members: list[Schema], keyword: str, defs: Json) -> Json | None:
    forms = [form for member in members if (form := _flat(member, defs)) is not None]
    if len(forms) <= 1:
        return forms[0] if forms else None
    properties = _properties([*forms, {"properties": dict.fromkeys(_untyped(forms), True)}], "anyOf")
    always = set.intersection(*(set(form.get("required", ())) for form in forms))
    merged = _object(properties, [name for name in forms[0].get("required", ()) if name in always])
    heading = f"The arguments must fit {'exactly' if keyword == 'oneOf' else 'at least'} one of these forms:"
    lines = [heading, *(f"- {_outline(form, properties)}" for form in forms)]
    return noted(merged, shorten("\n".join(lines), LONGEST_NOTE))


def _untyped(forms: list[Json]) -> set[str]:
    """The keys that one form describes and another takes with any value. A key that it merely ignores is not one."""
    described = {name for form in forms for name in form.get("properties", ())}
    untyped: set[str] = set()
    for form in forms:
        is_map = form.get("additionalProperties", False) is not False or "patternProperties" in form
        taken = described if is_map else described.intersection(form.get("required", ()))
        untyped |= taken.difference(form.get("properties", ()))
    return untyped


def _object(properties: Json, required: list[str]) -> Json:
    return {"properties": properties} | ({"required": required} if required else {})


def _properties(parts: list[Json], keyword: str) -> Json:
    variants: dict[str, dict[str, Schema]] = {}
    for part in parts:
        for name, child in part.get("properties", {}).items():
            variants.setdefault(name, {})[dumps(child, sort_keys=True)] = child
    return {name: _combined(list(found.values()), keyword) for name, found in variants.items()}


def _combined(variants: list[Schema], keyword: str) -> Schema:
    if len(variants) == 1:
        return variants[0]
    objects = list(map(as_object, variants))
    if keyword == "anyOf" and all(isinstance(v.get("const"), str) and v.keys() <= {"const", "type"} for v in objects):
        return {"type": "string", "enum": list(dict.fromkeys(variant["const"] for variant in objects))}
    kinds = [variant.get("type") for variant in objects]
    return ({"type": kinds[0]} if kinds[0] and kinds.count(kinds[0]) == len(kinds) else {}) | {keyword: variants}


def _outline(form: Json, merged: Json) -> str:
    """A form, less what the merged properties already say."""
    own, required = form.get("properties", {}), set(form.get("required", ()))
    narrower = {name: child for name, child in own.items() if child != merged[name]}
    outline = {
        "required": form.get("required"),
        "optional": [name for name in own if name not in required and own[name] is not False],
        "properties": {name: _rules(child) for name, child in narrower.items()},
    }
    rest = {key: value for key, value in form.items() if key not in MERGED}
    return dumps({key: value for key, value in outline.items() if value} | rest)


def _rules(schema: Schema) -> Schema:
    return {k: v for k, v in schema.items() if k not in ANNOTATIONS} if isinstance(schema, dict) else schema
