"""Walking a JSON Schema that is in the form which `dialects.modern` gives it."""

from collections.abc import Callable, Iterator

from turnstile.base.wire import Json

Schema = Json | bool

DEFS = "#/$defs/"
UNIONS = ("anyOf", "oneOf")
SCHEMA_LISTS = ("allOf", *UNIONS, "prefixItems")
SCHEMA_MAPS = ("properties", "patternProperties", "dependentSchemas", "$defs")
SINGLE_SCHEMAS = (
    *("items", "contains", "unevaluatedItems", "additionalProperties", "propertyNames", "unevaluatedProperties"),
    *("not", "if", "then", "else", "contentSchema"),
)
IN_PLACE = ("allOf", *UNIONS, "not", "if", "then", "else", "dependentSchemas")
"""These apply to the value itself, not to a part of it."""
ANNOTATIONS = frozenset({"title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly"})


def children(schema: Schema, only: tuple[str, ...] | None = None) -> Iterator[Schema]:
    for key, value in schema.items() if isinstance(schema, dict) else ():
        if only is None or key in only:
            if key in SCHEMA_MAPS:
                yield from value.values()
            elif key in SCHEMA_LISTS:
                yield from value
            elif key in SINGLE_SCHEMAS:
                yield value


def nodes(schema: Schema, only: tuple[str, ...] | None = None) -> Iterator[Json]:
    """The schema and all below it. References are not followed."""
    if isinstance(schema, dict):
        yield schema
        for child in children(schema, only):
            yield from nodes(child, only)


def references(schema: Schema, only: tuple[str, ...] | None = None) -> list[str]:
    return [target(node) for node in nodes(schema, only) if "$ref" in node]


def target(node: Json) -> str:
    return str(node["$ref"]).removeprefix(DEFS)


def rewritten(schema: Json, change: Callable[[Json], Json]) -> Json:
    """A copy in which `change` has been applied to each node, from the leaves up."""

    def below(child: Schema) -> Schema:
        return rewritten(child, change) if isinstance(child, dict) else child

    node = dict(schema)
    for key, value in schema.items():
        if key in SCHEMA_MAPS:
            node[key] = {name: below(child) for name, child in value.items()}
        elif key in SCHEMA_LISTS:
            node[key] = list(map(below, value))
        elif key in SINGLE_SCHEMAS:
            node[key] = below(value)
    return change(node)


def types(node: Json) -> list[str]:
    declared = node.get("type", [])
    return [declared] if isinstance(declared, str) else list(declared)


def noted(node: Json, *notes: str) -> Json:
    """With the notes added to its description."""
    lines = dict.fromkeys(filter(None, [node.get("description"), *notes]))
    return node | {"description": "\n".join(lines)} if lines else node
