"""Where Claude's input differs from a server's arguments: keys that the API forbids, and JSON sent as a string."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

from turnstile.base.wire import Json, dumps
from turnstile.schema.dialects import as_object
from turnstile.schema.validation import problems
from turnstile.schema.walking import IN_PLACE, UNIONS, Schema, nodes, noted, rewritten, target, types

ALLOWED_KEY = re.compile(r"[a-zA-Z0-9_.-]{1,64}")


class Arguments:
    """Renames one schema's forbidden keys, and maps Claude's input back to that schema."""

    def __init__(self, schema: Json) -> None:
        self._schema, self._defs = schema, schema.get("$defs", {})
        self._aliases = _aliases(schema)

    def renamed(self, schema: Json) -> Json:
        return rewritten(schema, self._rename) if self._aliases else schema

    def restore(self, given: Json) -> Json:
        try:
            plain: Json = self._restore(given, [self._schema], parse=False) if self._aliases else given
            parsed: Json = self._restore(given, [self._schema], parse=True)
            # Input that is valid as it stands is never reinterpreted.
            return parsed if parsed != plain and problems(self._schema, plain) else plain
        except RecursionError:
            return given

    def _rename(self, node: Json) -> Json:
        def alias(name: str) -> str:
            return self._aliases.get(name, name)

        renamed = [name for name in node.get("properties", ()) if name in self._aliases]
        for name in renamed:
            if (child := node["properties"][name]) is not False:
                node["properties"][name] = noted(as_object(child), f"The server calls this {dumps(name)}.")
        for key in node.keys() & {"properties", "dependentSchemas"}:
            node[key] = {alias(name): child for name, child in node[key].items()}
        if needs := node.get("dependentRequired"):
            node["dependentRequired"] = {alias(name): list(map(alias, others)) for name, others in needs.items()}
        if "required" in node:
            node["required"] = list(map(alias, node["required"]))
        if renamed and "propertyNames" in node:
            node["propertyNames"] = {"anyOf": [node["propertyNames"], {"enum": list(map(alias, renamed))}]}
        return node

    def _restore(self, value: Any, schemas: list[Schema], *, parse: bool) -> Any:
        """`schemas` are all that may describe this value. Data that none describes is left alone."""
        if isinstance(value, str) and parse and value.lstrip().startswith(("{", "[")):
            value = self._parsed(value, schemas)
        if not schemas or not isinstance(value, dict | list):
            return value
        applying = self._applying(schemas)
        if isinstance(value, list):
            return [self._restore(item, _for_item(applying, i), parse=parse) for i, item in enumerate(value)]
        named = (name for node in applying for name in _named(node)) if self._aliases else ()
        originals = {self._aliases[name]: name for name in named if name in self._aliases and name not in value}
        given: Json = value
        items = {originals.get(key, key): item for key, item in given.items()}
        return {key: self._restore(item, _for_key(applying, key), parse=parse) for key, item in items.items()}

    def _parsed(self, text: str, schemas: list[Schema]) -> object:
        wanted = {name for node in self._applying(schemas) for name in types(node)}
        kind = "object" if text.lstrip().startswith("{") else "array"
        if kind not in wanted or ("string" in wanted and any(map(self._takes_strings, schemas))):
            return text
        if all(map(self._takes_strings, schemas)):
            return text
        try:
            json.dumps(value := json.loads(text), allow_nan=False)
        except ValueError:
            return text
        return json.loads(dumps(value))  # Without half surrogate pairs.

    def _takes_strings(self, schema: Schema) -> bool:
        if isinstance(schema, bool):
            return schema
        return (
            "string" in (types(schema) or ["string"])
            and ("$ref" not in schema or self._takes_strings(self._defs[target(schema)]))
            and all(map(self._takes_strings, schema.get("allOf", ())))
            and all(any(map(self._takes_strings, schema[key])) for key in UNIONS if key in schema)
        )

    def _applying(self, schemas: list[Schema]) -> list[Json]:
        found: dict[int, Json] = {}
        waiting = list(schemas)
        while waiting:
            for node in nodes(waiting.pop(), IN_PLACE):
                if id(node) not in found and "$ref" in node:
                    waiting.append(self._defs[target(node)])
                found[id(node)] = node
        return list(found.values())


def _aliases(schema: Json) -> dict[str, str]:
    """The digest keeps an alias apart even from the keys that an open object may be given."""
    every = list(nodes(schema))
    forbidden = [name for node in every for name in node.get("properties", ()) if not ALLOWED_KEY.fullmatch(name)]
    taken = {name for node in every for name in _named(node)} if forbidden else set()
    aliases = {}
    for name in dict.fromkeys(forbidden):
        stem, alias = re.sub(r"[^a-zA-Z0-9_.-]+", "_", name).strip("_")[:55] or "key", name
        while alias in taken:
            alias = f"{stem}_{hashlib.sha256(ascii((name, alias)).encode()).hexdigest()[:6]}"
        taken.add(alias)
        aliases[name] = alias
    return aliases


def _named(node: Json) -> Iterator[str]:
    for key in ("properties", "required", "dependentSchemas", "dependentRequired"):
        yield from node.get(key, ())
    for names in node.get("dependentRequired", {}).values():
        yield from names


def _for_key(applying: list[Json], key: str) -> list[Schema]:
    """Any pattern may fit: to try them could take long."""
    found: list[Schema] = []
    for node in applying:
        own = [node["properties"][key]] if key in node.get("properties", ()) else []
        found += own or [node[rest] for rest in ("additionalProperties", "unevaluatedProperties") if node.get(rest)]
        found += node.get("patternProperties", {}).values()
    return found


def _for_item(applying: list[Json], index: int) -> list[Schema]:
    found: list[Schema] = []
    for node in applying:
        own = node.get("prefixItems", [])[index : index + 1]
        found += own or [node[rest] for rest in ("items", "unevaluatedItems") if rest in node]
        found += [node["contains"]] if "contains" in node else []
    return found
