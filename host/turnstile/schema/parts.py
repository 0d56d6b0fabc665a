"""Which parts of a schema, as a server wrote it, may describe a part of a value."""

from collections.abc import Iterable

from turnstile.base.wire import Json

BRANCHES = ("allOf", "anyOf", "oneOf")


class Parts:
    """Goes down a schema beside a value, through references and unions. What is malformed describes nothing."""

    def __init__(self, schema: Json) -> None:
        self._schema = schema
        self.root = self._opened([schema])

    def of_property(self, schemas: list[Json], name: str) -> list[Json]:
        return self._opened(_properties(schema).get(name) for schema in schemas)

    def of_items(self, schemas: list[Json]) -> list[Json]:
        return self._opened(schema.get("items") for schema in schemas)

    def names(self, schemas: list[Json]) -> list[str]:
        return list(dict.fromkeys(name for schema in schemas for name in _properties(schema)))

    def defaults(self, schemas: list[Json]) -> Json:
        """Of an object's properties. A default of null only says that the property may be left out."""
        return {
            name: schema["default"]
            for name in self.names(schemas)
            for schema in self.of_property(schemas, name)
            if schema.get("default") is not None
        }

    def _opened(self, schemas: Iterable[object]) -> list[Json]:
        opened: dict[int, Json] = {}
        closed = list(schemas)
        while closed:
            schema = closed.pop()
            if isinstance(schema, dict) and id(schema) not in opened:
                opened[id(schema)] = schema
                closed.append(self._target(schema.get("$ref")))
                closed += (branch for key in BRANCHES for branch in _listed(schema.get(key)))
        return list(opened.values())

    def _target(self, reference: object) -> object:
        if not (isinstance(reference, str) and reference.startswith("#")):
            return None
        target: object = self._schema
        for step in reference.split("/")[1:]:
            target = target.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(target, dict) else None
        return target


def choices(schemas: list[Json]) -> list[object]:
    """The values that they list by name."""
    constants = [schema["const"] for schema in schemas if "const" in schema]
    return constants + [value for schema in schemas for value in _listed(schema.get("enum"))]


def _properties(schema: Json) -> Json:
    properties = schema.get("properties")
    return properties if isinstance(properties, dict) else {}


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else []
