"""A server's tool as a definition that the API accepts, and the way back for Claude's input."""

import json
import re

from turnstile.base.errors import Unconvertible
from turnstile.base.wire import Json, dumps, shorten, well_formed
from turnstile.claude.definitions.arguments import Arguments
from turnstile.claude.definitions.inlining import inlined, pruned
from turnstile.claude.definitions.root import flattened
from turnstile.claude.definitions.strict import strict_cost
from turnstile.core.tools.tool import Converted, Tool
from turnstile.schema.dialects import compiled, modern
from turnstile.schema.walking import noted, rewritten

LONGEST_SCHEMA = 200_000
LONGEST_DESCRIPTION = 30_000


def convert(tool: Tool) -> Converted:
    """Depends on nothing but the description and the schema. Raises only Unconvertible."""
    if not isinstance(tool.schema, dict):
        raise Unconvertible("its schema is not a JSON object")
    try:
        original = modern(tool.schema)
        arguments = Arguments(original)
        schema = pruned(flattened(inlined(arguments.renamed(rewritten(original, _tidied)))))
        if " " not in schema.get("title", " "):  # The name of a generated class.
            del schema["title"]
        text = dumps(schema)
    except RecursionError:
        raise Unconvertible("its schema is nested too deeply") from None
    if len(text) > LONGEST_SCHEMA:
        raise Unconvertible(f"its schema has {len(text):,} characters, and the limit is {LONGEST_SCHEMA:,}")
    description = well_formed(shorten(tool.description, LONGEST_DESCRIPTION))
    return Converted(description, json.loads(text), arguments.restore, strict_cost(schema))


def _tidied(node: Json) -> Json:
    for name, child in (*node.get("properties", {}).items(), *node.get("$defs", {}).items()):
        if isinstance(child, dict) and "title" in child and _letters(child["title"]) == _letters(name):
            del child["title"]
    # An endpoint that checks patterns may refuse one in a dialect that it does not know.
    if "pattern" in node and not compiled(node["pattern"]):
        pattern = node.pop("pattern")
        return noted(node, f"Must match the pattern {pattern}")
    return node


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
