"""References written out in place, where Claude follows them best, as far as that costs little."""

from collections import Counter
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from turnstile.base.wire import Json, dumps
from turnstile.schema.walking import ANNOTATIONS, Schema, children, noted, references, rewritten, target

MOST_GROWTH = 600
"""Characters that the copies of one definition may add."""
DEEPEST_INLINED = 12


def inlined(schema: Json) -> Json:
    if "$defs" not in schema:
        return schema
    defs, uses = dict(schema["$defs"]), Counter(references(schema))
    chosen: Json = {}

    def inline(node: Json) -> Json:
        if "$ref" in node and target(node) in chosen:
            part = chosen[target(node)]
            node = {key: value for key, value in node.items() if key != "$ref"}
            node["allOf"] = [part, *node.get("allOf", ())]
        elif "$ref" in node and "type" in defs[target(node)]:
            return {"type": defs[target(node)]["type"]} | node  # Without it, an object tends to come as a string.
        return _unwrapped(node)

    order = TopologicalSorter({name: references(part) for name, part in defs.items()})
    with suppress(CycleError):  # What leads into a cycle never becomes ready, and so stays a reference.
        order.prepare()
    while ready := order.get_ready():
        for name in ready:
            part = rewritten(defs[name], inline)
            if (uses[name] - 1) * len(dumps(part)) <= MOST_GROWTH and _depth(part) <= DEEPEST_INLINED:
                chosen[name] = part
        order.done(*ready)
    return rewritten(schema | {"$defs": {name: part for name, part in defs.items() if name not in chosen}}, inline)


def pruned(schema: Json) -> Json:
    """Without the definitions that nothing leads to."""
    if "$defs" not in schema:
        return schema
    root = {key: value for key, value in schema.items() if key != "$defs"}
    waiting, used = references(root), {}
    for name in waiting:
        if name not in used:
            used[name] = schema["$defs"][name]
            waiting += references(used[name])
    return root | {"$defs": used} if used else root


def _unwrapped(node: Json) -> Json:
    """Merges an `allOf` of one into its node, unless the node has rules of its own that would mix with it."""
    if len(node.get("allOf", ())) != 1 or not isinstance(part := node["allOf"][0], dict):
        return node
    rest = {key: value for key, value in node.items() if key != "allOf"}
    if any(key not in ANNOTATIONS and (key, value) != ("type", part.get("type")) for key, value in rest.items()):
        return node
    return noted(part | rest, part.get("description", ""))


def _depth(schema: Schema) -> int:
    return 1 + max(map(_depth, children(schema)), default=0)
