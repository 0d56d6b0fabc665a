import pytest
from jsonschema import Draft202012Validator

from turnstile.schema.dialects import modern
from turnstile.schema.validation import Problem, problems

STRING, INTEGER = {"type": "string"}, {"type": "integer"}
SELF = {"$ref": "#/properties/value"}


def check(schema, value, **root):
    return problems({"properties": {"value": schema}, **root}, {"value": value})


def nested(levels, innermost, **beside):
    for _ in range(levels):
        innermost = {"inner": innermost, **beside}
    return innermost


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"minimum": 0, "exclusiveMinimum": True}, 1, 0),
        ({"maximum": 5, "exclusiveMaximum": False}, 5, 6),
        ({"items": [INTEGER, STRING], "additionalItems": False}, [1, "a"], [1, "a", 2]),
        ({"properties": {"a": {"required": True}}}, {"a": 1}, {}),
        ({"dependencies": {"a": ["b"], "c": {"required": ["d"]}}}, {"a": 1, "b": 1}, {"c": 1}),
        ({"type": "string", "enum": ["a"], "nullable": True}, None, "b"),
        ({"allOf": [STRING], "nullable": True}, None, 1),
        ({"type": "Int"}, 1, "1"),
        ({"type": "any", "minLength": 1.0, "maxLength": "3", "required": None}, "four", ""),
        ({"properties": {"a": "string"}}, {"a": "x"}, {"a": 1}),
        ({"properties": {"$ref": STRING, "id": STRING, "x-a": STRING}}, {"$ref": "#"}, {"x-a": 1}),
        ({"$ref": "#/components/schemas/a~1b%20c"}, 1, "1"),
        ({"$ref": "#/components/list/1"}, 1, "1"),
        ({"$ref": "#word"}, "a", 1),
        ({"$ref": "count.json"}, 1, "1"),
        ({"$ref": "#/nowhere", "minimum": 1}, "a", 0),
        ({"$ref": "https://schemas.invalid/a.json", "minimum": 1}, "a", 0),
        ({"multipleOf": 0.01}, 19.99, 19.991),
        ({"uniqueItems": True}, [1, True, [0], [False]], [{"a": 1, "b": 2}, {"b": 2, "a": 1.0}]),
        ({"pattern": r"^\p{L}+$"}, "größe", "a1"),
        ({"pattern": "^[a-z]+$"}, "a", "a\n"),
        ({"pattern": r"^(?!\.)(?<name>[\w.]+)$"}, "a.b", ".ab"),
        ({"pattern": "^[+--]$"}, ",", "a"),
        ({"pattern": "(", "maxLength": 1}, "a", "ab"),
        ({"pattern": "(?=a)(a{99999}){99999}", "maxLength": 1}, "a", "ab"),
        ({"patternProperties": {"^n": INTEGER}, "additionalProperties": False}, {"n1": 1}, {"m": 1}),
        ({"allOf": [{"properties": {"a": {}}}], "unevaluatedProperties": False}, {"a": 1}, {"b": 1}),
    ],
)
def test_a_schema_means_what_its_author_meant_in_any_dialect(schema, good, bad):
    root = {
        "components": {"schemas": {"a/b c": INTEGER}, "list": [STRING, INTEGER]},
        "$defs": {"word": {"$anchor": "word", **STRING}, "count": {"$id": "count.json", **INTEGER}},
    }
    assert check(schema, good, **root) == []
    assert check(schema, bad, **root)[0].path[0] == "value"
    Draft202012Validator.check_schema(modern({"properties": {"value": schema}, **root}), format_checker=None)


def test_problems_name_their_place_and_are_few_and_short():
    assert check({"items": {"properties": {"n": INTEGER}}}, [{}, {"n": "x"}]) == [
        Problem("'x' is not of type 'integer'", ("value", 1, "n"))
    ]
    [problem] = check({"anyOf": [{"required": ["a"]}, STRING]}, {})
    assert "; as one option, value: 'a' is a required property" in str(problem)
    assert problem.options[0].missing == ("a",)
    found = check({"items": INTEGER}, ["x" * 10_000] * 100)
    assert len(found) == 8 and all(len(said) < 500 and said.endswith("type 'integer'") for said in map(str, found))


def test_a_recursive_union_is_checked_at_any_ordinary_depth():
    schema = {"oneOf": [{"properties": {"inner": SELF, "kind": {"const": kind}}} for kind in "abc"]}
    assert check(schema, nested(30, {"kind": "a"}, kind="c")) == []
    assert check(schema, nested(30, {"kind": "d"}, kind="c"))[0].message.endswith("under any of the given schemas")
    assert check(schema, nested(2000, {})) == [Problem("the input is nested too deeply to be checked")]


def test_large_input_is_checked_where_the_library_would_take_hours():
    text, rows = "a" * 1_000_000 + "!", [{"n": n} for n in range(50_000)]
    assert "does not match" in check({"pattern": "^(a+)+$"}, text)[0].message
    assert (
        "not allowed"
        in check({"patternProperties": {"^(a+)+$": {}}, "additionalProperties": False}, {text: 1})[0].message
    )
    assert "non-unique" in check({"uniqueItems": True}, [*rows, {"n": 0}])[0].message


def test_a_check_that_would_not_end_refuses_the_input(monkeypatch):
    monkeypatch.setattr("turnstile.schema.validation.MOST_SECONDS", 0.05)
    schema = {}
    for _ in range(40):
        schema = {"allOf": [schema], "unevaluatedProperties": False}
    for found in (check(schema, {}), check({"pattern": "^(?!b)(a|aa)+$"}, "a" * 80 + "!")):
        assert "took over 0.05 seconds" in found[0].message
