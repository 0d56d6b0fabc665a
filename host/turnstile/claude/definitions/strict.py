"""Whether a schema qualifies for `strict` as it stands. One that does not would fail the request, so doubt means no."""

import re

from turnstile.base.wire import Json
from turnstile.schema.walking import Schema, children, nodes, types

DEEPEST = 6
MOST_NODES = 60
MOST_CHOICES = 50
DESCRIBING = {"description", "title", "default"}
KEYWORDS = {
    "object": {"properties", "required", "additionalProperties"},
    "array": {"items", "minItems"},
    "string": {"enum", "const", "format", "pattern"},
    "integer": {"enum", "const"},
    "number": {"enum", "const"},
    "boolean": {"enum", "const"},
    "null": set(),
}
VALUES = {"string": (str,), "integer": (int,), "number": (int, float), "boolean": (bool,)}
FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"}
SIMPLE_PATTERN = re.compile(r"\^(?:(?:[\w -]|\\[dw.]|\[[\w .-]+\])(?:[*+?]|\{\d{1,2}(?:,\d{1,2})?\})?){1,30}\$", re.A)


def strict_cost(schema: Json) -> int | None:
    """Its union parameters, which the API caps for each request. None if it does not qualify."""
    if not _qualifies(schema, DEEPEST) or len(every := list(nodes(schema))) > MOST_NODES:
        return None
    return sum("anyOf" in node or len(types(node)) > 1 for node in every)


def _qualifies(node: Schema, depth: int) -> bool:
    if not isinstance(node, dict) or not depth or not _own_rules_qualify(node):
        return False
    return all(_qualifies(child, depth - 1) for child in children(node, ("properties", "items", "anyOf")))


def _own_rules_qualify(node: Json) -> bool:
    rules, kinds = node.keys() - DESCRIBING, types(node)
    if len(kinds) != 1:
        return rules == {"anyOf"} or (rules == {"type"} and not {"object", "array"} & set(kinds))
    if not rules <= {"type", *KEYWORDS[kinds[0]]}:
        return False
    if kinds == ["object"]:
        closed = node.get("additionalProperties") is False and "properties" in node
        # Under `strict`, Claude may skip an optional argument that it meant to give, such as `dry_run`.
        return closed and set(node.get("required", ())) == node["properties"].keys()
    if kinds == ["array"]:
        return "items" in node and node.get("minItems", 0) <= 1
    choices = [*node.get("enum", ()), *([node["const"]] if "const" in node else ())]
    return (
        len(rules) <= 2
        and node.get("enum") != []
        and len(choices) <= MOST_CHOICES
        and all(type(choice) in VALUES[kinds[0]] for choice in choices)
        and ("format" not in node or node["format"] in FORMATS)
        and ("pattern" not in node or bool(SIMPLE_PATTERN.fullmatch(node["pattern"])))
    )
