"""Random schemas and values, with `jsonschema`'s own validators as the judge of what the original accepts."""

import itertools
import json
import re
from random import Random

from jsonschema import Draft7Validator, Draft202012Validator

from tests.fakes import contract
from turnstile.base.errors import Unconvertible
from turnstile.claude.definitions import convert
from turnstile.core.tools.tool import Tool
from turnstile.schema.validation import problems

SEEDS = range(300)
KEYS = ["a", "b", "ids[]", "ids_", "x y"]
SCALARS = [None, True, 0, 1, 2.5, "", "a", "[1]", "{}"]
LEAVES = [
    *({"type": name} for name in ("string", "integer", "number", "boolean", "null", "object", "array")),
    *(True, False, {}, {"type": ["string", "object"]}, {"const": "a"}, {"const": ""}, {"enum": [0, "a", None]}),
    *({"minimum": 1}, {"maxLength": 1}, {"pattern": "^a"}, {"uniqueItems": True}, {"not": {"type": "string"}}),
]


class Maker:
    def __init__(self, seed):
        self.random = Random(seed)
        self.old = self.random.random() < 0.3
        self.home = "definitions" if self.old else "$defs"

    def keys(self, most):
        return self.random.sample(KEYS, self.random.randint(0, most))

    def root(self):
        kind = self.random.choice(["object", "object", "$ref", "allOf", "anyOf", "oneOf"])
        if kind in ("object", "$ref"):
            root = self.object(2) if kind == "object" else self.reference("A")
        else:
            # A key that a form merely ignores keeps the type that another form gives it, so each form states its rule.
            rest = [{}] if kind == "allOf" else [{"additionalProperties": rule} for rule in (False, True, LEAVES[0])]
            forms = [self.object(1) | self.random.choice(rest) for _ in range(self.random.randint(1, 3))]
            root = self.random.choice([{}, self.object(1)]) | {kind: forms}
        draft = {"$schema": "http://json-schema.org/draft-07/schema#"} if self.old else {}
        return draft | root | {self.home: {"A": self.object(2), "B": self.object(1)}}

    def reference(self, name):
        return {"$ref": f"#/{self.home}/{name}"}

    def object(self, depth):
        node = {"type": "object", "properties": {key: self.schema(depth - 1) for key in self.keys(3)}}
        extras = [
            {"required": self.keys(1)},
            {"additionalProperties": self.random.choice([False, self.schema(0)])},
            {"patternProperties": {"^b": self.schema(0)}},
            {"dependencies" if self.old else "dependentRequired": {key: self.keys(1) for key in self.keys(1)}},
            {"maxProperties": 2},
        ]
        return node | {key: rule for extra in extras if self.random.random() < 0.3 for key, rule in extra.items()}

    def schema(self, depth):
        match self.random.randrange(2 if depth <= 0 else 7):
            case 0 | 1 if self.random.random() < 0.3:
                return self.reference(self.random.choice("AB"))
            case 0 | 1:
                return self.random.choice(LEAVES)
            case 2 | 3:
                return self.object(depth)
            case 4:
                return {"type": "array", "items": self.schema(depth - 1)}
            case 5:
                first, rest = ("items", "additionalItems") if self.old else ("prefixItems", "items")
                return {first: [self.schema(depth - 1)], rest: self.schema(0)}
        return {self.random.choice(["allOf", "anyOf", "oneOf"]): [self.schema(depth - 1) for _ in range(2)]}

    def arguments(self, depth=2):
        return {key: self.value(depth) for key in self.keys(2)}

    def value(self, depth):
        match self.random.randrange(4) if depth else 0:
            case 2:
                return self.arguments(depth - 1)
            case 3:
                return [self.value(depth - 1) for _ in range(self.random.randrange(3))]
        return self.random.choice(SCALARS)


def spellings(value, aliases):
    """Each way to write a value, with any of its keys under an alias."""
    if isinstance(value, list):
        return map(list, itertools.product(*(spellings(item, aliases) for item in value)))
    if isinstance(value, dict):
        names = ([*aliases.get(key, ()), key] for key in value)
        pairs = map(itertools.product, names, (spellings(item, aliases) for item in value.values()), strict=True)
        return map(dict, itertools.product(*pairs))
    return [value]


def aliases_in(schema):
    found = set(re.findall(r"\w+_[0-9a-f]{6}\b", json.dumps(schema)))
    return {key: [name for name in found if name.startswith(stem)] for key, stem in (("ids[]", "ids"), ("x y", "x_y"))}


def test_what_the_original_accepts_can_be_said_in_the_definition_and_comes_back_unchanged():
    accepted = 0
    for seed in SEEDS:
        maker = Maker(seed)
        schema = maker.root()
        result = convert(Tool("server", "tool", "", schema))
        definition = {"name": "tool", "input_schema": result.input_schema, "strict": result.strict_cost is not None}
        assert list(contract.tool_faults([definition])) == [], seed
        original = (Draft7Validator if maker.old else Draft202012Validator)(schema)
        offered, aliases = Draft202012Validator(result.input_schema), aliases_in(result.input_schema)
        hidden = {key for key, names in aliases.items() if result.input_schema["properties"].keys() & names}
        for arguments in (maker.arguments() for _ in range(15)):
            assert original.is_valid(arguments) == (problems(schema, arguments) == []), (seed, arguments)
            if original.is_valid(arguments):
                accepted += 1
                ways = [way for way in spellings(arguments, aliases) if offered.is_valid(way) and not hidden & set(way)]
                assert json.dumps(arguments) in (json.dumps(result.restore(way)) for way in ways), (seed, arguments)
    assert accepted > 3 * len(SEEDS)


def test_any_json_in_a_schemas_place_is_converted_or_refused():
    words = [*Draft202012Validator.VALIDATORS, "required", "nullable", "$defs", "definitions", "$id", "title", "a b"]
    words += ["description", "dependencies", "then", "default", "minContains", "examples", "$anchor", "$schema"]
    scalars = [*SCALARS, False, -1, "object", "#", "#/$defs/a b", "#/properties", "(", "\ud800", float("inf")]
    random = Random(0)

    def junk(depth):
        match random.randrange(4) if depth else 0:
            case 0:
                return random.choice(scalars)
            case 1:
                return [junk(depth - 1) for _ in range(random.randrange(3))]
        return {random.choice(words): junk(depth - 1) for _ in range(random.randrange(5))}

    for _ in range(1000):
        schema = {"properties": {"a": junk(3)}} | {random.choice(words): junk(3) for _ in range(3)}
        try:
            result = convert(Tool("server", "tool", "", schema))
        except Unconvertible as error:
            assert re.search("accepts no JSON object|nothing but itself", str(error)), schema
            continue
        definition = {"name": "tool", "input_schema": result.input_schema, "strict": result.strict_cost is not None}
        assert list(contract.tool_faults([definition])) == [], schema
        json.dumps(definition, allow_nan=False, ensure_ascii=False).encode()
        arguments = result.restore({"a": Maker(random.random()).value(2)})
        assert not any("cannot be applied" in problem.message for problem in problems(schema, arguments)), schema
