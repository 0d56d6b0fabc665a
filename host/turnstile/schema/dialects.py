"""A schema of any draft, or as servers bend them, as valid draft 2020-12 that accepts the same values.

A keyword that makes no sense is dropped, and a reference that leads outside or nowhere accepts anything: the server
still checks its own input. What is left refers only to the `$defs` of the root, and uses all of them.
"""

import json
import math
import re
import warnings
from collections.abc import Iterator
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from urllib.parse import unquote

from turnstile.base.errors import Unconvertible
from turnstile.base.wire import Json, shorten
from turnstile.schema.walking import (
    ANNOTATIONS,
    DEFS,
    IN_PLACE,
    SCHEMA_LISTS,
    SCHEMA_MAPS,
    SINGLE_SCHEMAS,
    Schema,
    nodes,
    noted,
    references,
    types,
)

DEEPEST = 50
MOST_NODES = 20_000

TYPES = {name: name for name in ("object", "array", "string", "number", "integer", "boolean", "null")} | {
    "dict": "object",
    "list": "array",
    "str": "string",
    "float": "number",
    "double": "number",
    "int": "integer",
    "bool": "boolean",
}
BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
COUNTS = {f"{end}{what}" for end in ("min", "max") for what in ("Length", "Items", "Properties", "Contains")}
PLAIN = {
    **dict.fromkeys(("title", "description", "format", "pattern", "contentEncoding", "contentMediaType"), str),
    **dict.fromkeys(("uniqueItems", "deprecated", "readOnly", "writeOnly"), bool),
    **dict.fromkeys(("enum", "examples"), list),
    **dict.fromkeys(("const", "default"), object),
}
DROPPED = {"definitions", "components", "discriminator", "id", "nullable", "additionalItems", "dependencies"}
REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")


def modern(schema: Json) -> Json:
    """Raises Unconvertible for a schema that is past the limits or has no meaning."""
    return _Reader(schema).read()


def compiled(pattern: str) -> re.Pattern[str] | None:
    """Nothing, if Python cannot read the pattern."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(pattern)
    except re.error, OverflowError, RecursionError, ValueError:
        return None


class _Reader:
    def __init__(self, root: Json) -> None:
        self._root, self._nodes = root, 0
        self._old_draft = bool(re.search(r"draft-0[3-7]", str(root.get("$schema"))))
        self._names: dict[int, str] = {}
        self._targets: dict[str, object] = {}
        self._unread: list[tuple[str, Json]] = []

    def read(self) -> Json:
        root, defs = self._object(self._root, self._root, 0), {}
        for name, resource in self._unread:  # It grows as references turn up.
            defs[name] = as_object(self._schema(self._targets[name], resource, 0))
        if defs:
            _check_references(root, defs)
        return root | {"$defs": defs} if defs else root

    def _schema(self, raw: object, resource: Json, depth: int) -> Schema:
        self._nodes += 1
        if depth > DEEPEST:
            raise Unconvertible(f"its schema is nested more than {DEEPEST} levels deep")
        if self._nodes > MOST_NODES:
            raise Unconvertible(f"its schema has more than {MOST_NODES:,} parts")
        if isinstance(raw, dict):
            return self._object(raw, raw if _address(raw) else resource, depth)
        if isinstance(raw, str):  # Shorthand for a type or a description.
            return _type(raw) or {"description": raw}
        return raw if isinstance(raw, bool) else {}

    def _object(self, raw: Json, resource: Json, depth: int) -> Json:
        if self._old_draft and depth and "$ref" in raw:  # There, a reference overrides the rules beside it.
            raw = {key: value for key, value in raw.items() if key in ANNOTATIONS or key in ("$ref", "nullable")}
        node: Json = {}
        for key, value in _upgraded(raw).items():
            if key.startswith(("$", "x-")) or key in DROPPED:
                continue
            if key in SINGLE_SCHEMAS:
                if isinstance(value, dict | bool) or (key == "items" and isinstance(value, str)):
                    node[key] = self._schema(value, resource, depth + 1)
            elif key in SCHEMA_LISTS:
                if value and isinstance(value, list):
                    node[key] = [self._schema(item, resource, depth + 1) for item in value]
            elif key in SCHEMA_MAPS:
                if isinstance(value, dict):
                    node[key] = {name: self._schema(item, resource, depth + 1) for name, item in value.items()}
            else:
                node |= _keyword(key, value)
        if unreadable := [pattern for pattern in node.get("patternProperties", ()) if not compiled(pattern)]:
            node = noted(node, *(f"Keys may match the pattern {pattern}" for pattern in unreadable))
            node["patternProperties"] = {k: v for k, v in node["patternProperties"].items() if k not in unreadable}
            node.pop("additionalProperties", None)
            node.pop("unevaluatedProperties", None)
        if reference := next((raw[key] for key in REFERENCES if isinstance(raw.get(key), str)), None):
            name = self._define(reference, resource)
            node = node | {"$ref": DEFS + name} if name else noted(node, f"Defined by {shorten(reference, 200)}")
        return _or_null(node) if raw.get("nullable") is True or raw.get("x-nullable") is True else node

    def _define(self, reference: str, resource: Json) -> str | None:
        address, _, fragment = reference.partition("#")
        fragment = unquote(fragment)
        base = self._identified.get(_file_name(address)) if address else resource
        if base is None:
            return None
        if fragment and not fragment.startswith("/"):
            found: object = self._identified.get(f"#{fragment}")
        elif (found := _follow(base, fragment)) is None and not address:
            found, base = _follow(self._root, fragment), self._root
        if not isinstance(found, dict | bool):
            return None
        if id(found) not in self._names:
            name = re.sub(r"[^a-zA-Z0-9_-]", "_", _file_name(fragment or address))[:48] or "root"
            while name in self._targets:
                name += f"_{len(self._targets)}"
            self._names[id(found)], self._targets[name] = name, found
            self._unread.append((name, base))
        return self._names[id(found)]

    @cached_property
    def _identified(self) -> dict[str, Json]:
        """The parts that have an address or an anchor of their own."""
        found: dict[str, Json] = {}
        for part in _dicts(self._root):
            if address := _address(part):
                found.setdefault(_file_name(address), part)
            for key, prefix in (("$anchor", "#"), ("$dynamicAnchor", "#"), ("$id", ""), ("id", "")):
                if isinstance(name := part.get(key), str) and (prefix + name).startswith("#"):
                    found.setdefault(prefix + name, part)
        return found


def as_object(schema: Schema) -> Json:
    return schema if isinstance(schema, dict) else {} if schema else {"not": {}}


def _upgraded(raw: Json) -> Json:
    """The forms of drafts 3 to 7 in today's keywords. Many schemas use them without saying so."""
    node = dict(raw)
    if isinstance(raw.get("items"), list):
        node |= {"prefixItems": raw["items"], "items": raw.get("additionalItems")}
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if raw.get(exclusive) is True:
            node[exclusive] = node.pop(bound, None)
    if isinstance(needs := raw.get("dependencies"), dict):
        if names := {key: value for key, value in needs.items() if isinstance(value, list | str)}:
            node.setdefault("dependentRequired", names)
        if schemas := {key: value for key, value in needs.items() if key not in names}:
            node.setdefault("dependentSchemas", schemas)
    if isinstance(properties := raw.get("properties"), dict):
        marked = [name for name, item in properties.items() if isinstance(item, dict) and item.get("required") is True]
        node["required"] = [*_names(raw.get("required")), *marked]
    return node


def _keyword(key: str, value: object) -> Json:
    """A keyword that holds no schema: as it should be, or nothing."""
    if key == "type":
        return _type(value)
    if key == "required":
        return {key: names} if (names := _names(value)) else {}
    if key == "dependentRequired":
        return {key: {name: _names(needs) for name, needs in value.items()}} if isinstance(value, dict) else {}
    if key in BOUNDS or key in COUNTS or key == "multipleOf":
        if isinstance(value, bool) or not isinstance(value, int | float) or not -math.inf < value < math.inf:
            return {}
        if key in COUNTS:
            return {key: int(value)} if value >= 0 and value == int(value) else {}
        return {key: value} if key in BOUNDS or value > 0 else {}
    if not isinstance(value, PLAIN.get(key, object)):
        return {}
    try:
        text = "" if isinstance(value, str) else json.dumps(value, allow_nan=False)
    except ValueError:
        return {}
    # An unknown keyword may tell a reader something, unless it points at what is no longer there.
    return {key: value} if key in PLAIN or '"$ref"' not in text else {}


def _type(value: object) -> Json:
    listed = value if isinstance(value, list) else [value]
    names = list(dict.fromkeys(TYPES.get("null" if name is None else str(name).lower()) for name in listed))
    return {} if value is None or not names or None in names else {"type": names if len(names) > 1 else names[0]}


def _names(value: object) -> list[str]:
    listed = value if isinstance(value, list) else [value]
    return list(dict.fromkeys(name for name in listed if isinstance(name, str)))


def _or_null(node: Json) -> Json:
    if node.keys() & {"$ref", "const", *IN_PLACE}:
        rules = {key: value for key, value in node.items() if key not in ANNOTATIONS}
        return {"anyOf": [rules, {"type": "null"}]} | {key: node[key] for key in node if key in ANNOTATIONS}
    if "enum" in node and None not in node["enum"]:
        node = node | {"enum": [*node["enum"], None]}
    return node | _type([*types(node), "null"]) if "type" in node else node


def _address(raw: Json) -> str:
    return identifier.partition("#")[0] if isinstance(identifier := raw.get("$id", raw.get("id")), str) else ""


def _file_name(address: str) -> str:
    return address.rpartition("/")[2]


def _follow(value: object, pointer: str) -> object:
    for step in pointer.split("/")[1:]:
        if isinstance(value, list) and re.fullmatch(r"[0-9]{1,9}", step) and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(value, dict) else None
    return value


def _dicts(value: object) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _dicts(item)


def _check_references(root: Json, defs: Json) -> None:
    """Refuses references that loop or multiply without ever going into the value: checking it would not end."""
    parts = {**defs, "": root}
    graph = {name: references(part, IN_PLACE) for name, part in parts.items()}
    sizes: dict[str, int] = {}
    try:
        for name in TopologicalSorter(graph).static_order():
            sizes[name] = len(list(nodes(parts[name], IN_PLACE))) + sum(sizes[other] for other in graph[name])
            if sizes[name] > MOST_NODES:
                raise Unconvertible(f"its schema's references multiply to more than {MOST_NODES:,} parts")
    except CycleError as error:
        raise Unconvertible(f"its schema defines {error.args[1][0]!r} in terms of nothing but itself") from None
