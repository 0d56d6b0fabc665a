import copy
import json

import pytest
from jsonschema import Draft202012Validator

from tests.fakes import contract
from tests.fakes.api import Reply, call
from tests.fakes.world import LOOKUP, ask, tool
from turnstile.base.errors import Unconvertible
from turnstile.claude.definitions import convert
from turnstile.core.tools.tool import Tool

STRING, INTEGER = {"type": "string"}, {"type": "integer"}


def shape(*required, **properties):
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def closed(*required, **properties):
    return shape(*required, **properties) | {"additionalProperties": False}


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


def converted(schema):
    """Checks on the way that the API takes the definition and that the server's schema is left as it was."""
    before = copy.deepcopy(schema)
    result = convert(Tool("server", "tool", "Does things.", schema))
    definition = {"name": "tool", "input_schema": result.input_schema, "strict": result.strict_cost is not None}
    assert list(contract.tool_faults([definition])) == [] and schema == before
    return result


def fits(result, value):
    return Draft202012Validator(result.input_schema).is_valid(value)


def test_a_plain_schema_keeps_all_but_what_says_nothing():
    count = {"type": "integer", "minimum": 1, "default": 5, "description": "How many"}
    schema = shape("row_count", row_count=count | {"title": "Row Count"}, title={"title": "Heading", **STRING})
    result = converted(schema | {"title": "listArguments", "$schema": "x", "$defs": {"Unused": STRING}})
    assert result.input_schema == shape("row_count", row_count=count, title={"title": "Heading", **STRING})


@pytest.mark.parametrize("schema", [{}, {"type": "object"}, {"properties": None}, {"type": ["object", "null"]}])
def test_a_tool_with_no_arguments_gets_an_object(schema):
    assert converted(schema).input_schema == shape()


@pytest.mark.parametrize("keyword", ["oneOf", "anyOf"])
def test_a_union_at_the_root_becomes_one_object_that_describes_its_forms(keyword):
    by_id = shape("by", "id", by={"const": "id"}, id=INTEGER | {"description": "Its number"})
    result = converted(
        {keyword: [by_id, ref("ByName"), STRING], "$defs": {"ByName": shape("by", by={"const": "name"})}}
    )
    schema = result.input_schema
    assert schema["properties"] == {"by": {"type": "string", "enum": ["id", "name"]}, "id": by_id["properties"]["id"]}
    assert schema["required"] == ["by"] and "$defs" not in schema
    assert '{"required":["by","id"],"properties":{"by":{"const":"id"}}}' in schema["description"]


@pytest.mark.parametrize("other", [{"required": ["id"]}, {"additionalProperties": STRING}])
def test_one_form_does_not_narrow_a_key_that_another_takes(other):
    assert fits(converted({"anyOf": [shape(id=INTEGER), other]}), {"id": "seven"})


def test_all_of_at_the_root_keeps_every_rule():
    condition = {"if": {"required": ["b"]}, "then": {"required": ["c"]}}
    result = converted({"allOf": [shape("a", a=INTEGER), shape(a={"minimum": 3}, b=STRING), condition]})
    assert fits(result, {"a": 3}) and not any(fits(result, value) for value in ({}, {"a": 2}, {"a": 3, "b": 1}))
    assert '"then":{"required":["c"]}' in result.input_schema["description"]


@pytest.mark.parametrize("home", ["$defs", "definitions"])
def test_references_are_written_out_with_both_descriptions(home):
    address = shape("city", city=STRING) | {"description": "An address"}
    result = converted(
        shape(to={"$ref": f"#/{home}/Address", "description": "Where to"}) | {home: {"Address": address}}
    )
    assert result.input_schema == shape(to=address | {"description": "Where to\nAn address"})


def test_a_recursive_reference_stays_and_states_its_type():
    result = converted(shape(name=STRING, parent={"$ref": "#"}))
    assert result.input_schema["properties"]["parent"]["type"] == "object"
    assert fits(result, {"parent": {"parent": {"name": "a"}}}) and not fits(result, {"parent": {"parent": {"name": 1}}})


def test_a_remote_reference_is_named_and_accepts_anything():
    result = converted(shape(item={"$ref": "https://schemas.invalid/item.json"}))
    assert result.input_schema == shape(item={"description": "Defined by https://schemas.invalid/item.json"})


def test_forbidden_keys_are_renamed_apart_and_mapped_back():
    keys = ["ids[]", "ids_", "ids ", "$filter", "größe", "", "k" * 65, "k" * 66]
    inner = shape(**{"a b": STRING})
    result = converted(shape(*keys, **dict.fromkeys(keys, INTEGER), rows={"items": inner}, free={"type": "object"}))
    *names, _, _ = properties = result.input_schema["properties"]
    assert (
        result.input_schema["required"] == names
        and names[1] == "ids_"
        and '"ids[]"' in properties[names[0]]["description"]
    )
    [alias] = properties["rows"]["items"]["properties"]
    given = dict(zip(names, range(8), strict=True)) | {"rows": [{alias: "x"}], "free": {alias: "y"}}
    assert result.restore(given) == dict(zip(keys, range(8), strict=True)) | {
        "rows": [{"a b": "x"}],
        "free": {alias: "y"},
    }


def test_a_pattern_in_another_dialect_moves_to_the_description():
    result = converted(shape(name=STRING | {"pattern": r"^\p{L}+$"}))
    assert result.input_schema["properties"]["name"] == STRING | {"description": r"Must match the pattern ^\p{L}+$"}


@pytest.mark.parametrize(
    ("parameter", "sent", "meant"),
    [
        (ref("Point"), '{"x": 1}', {"x": 1}),
        ({"anyOf": [{"type": "array", "items": ref("Point")}, {"type": "null"}]}, ' ["{\\"x\\": 1}"]', [{"x": 1}]),
        (ref("Point"), '{"x": ', '{"x": '),
        (ref("Point"), '{"x": NaN}', '{"x": NaN}'),
        (ref("Point"), "[1]", "[1]"),
        (STRING, '{"x": 1}', '{"x": 1}'),
        ({}, '{"x": 1}', '{"x": 1}'),
        ({"anyOf": [ref("Point"), STRING]}, '{"x": 1}', '{"x": 1}'),
    ],
)
def test_json_in_a_string_is_parsed_only_where_no_string_fits(parameter, sent, meant):
    result = converted(shape("other", value=parameter) | {"$defs": {"Point": shape(x=INTEGER)}})
    assert result.restore(given := {"value": sent}) == {"value": meant} and given == {"value": sent}


@pytest.mark.parametrize(
    ("schema", "cost"),
    [
        (closed(), 0),
        (closed("a", "b", a=STRING | {"pattern": "^APP-[0-9]{6}$"}, b=STRING | {"format": "date"}), 0),
        (closed("a", "b", a={"anyOf": [STRING, {"type": "null"}]}, b={"type": ["string", "null"]}), 2),
        (
            closed("a", a={"type": "array", "items": ref("A"), "minItems": 1})
            | {"$defs": {"A": closed("b", b=STRING)}},
            0,
        ),
        (closed("a", a=STRING, dry_run={"type": "boolean"}), None),
        (closed("a", a=closed(b=STRING)), None),
        (shape(a=STRING), None),
        (closed("a", a=shape(b=STRING)), None),
        (closed("a", a={}), None),
        (closed("a", a=INTEGER | {"minimum": 0}), None),
        (closed("a", a=STRING | {"pattern": "^(?!x)"}), None),
        (closed("a", a=STRING | {"format": "path"}), None),
        (closed("a", a=STRING | {"enum": ["a", 1]}), None),
        (closed("a", a={"oneOf": [STRING, INTEGER]}), None),
        (closed("a", a={"type": "array", "items": STRING, "minItems": 2}), None),
        (closed("a", a={"$ref": "#"}), None),
    ],
)
def test_only_a_schema_that_qualifies_as_it_stands_is_strict(schema, cost):
    assert converted(schema).strict_cost == cost


def doubling(levels, join, last):
    return {str(n): join(ref(n + 1), ref(n + 1)) for n in range(levels)} | {str(levels): last}


def test_references_that_double_at_each_level_are_not_all_written_out():
    schema = shape(tree=ref(0)) | {"$defs": doubling(60, lambda a, b: shape(left=a, right=b), STRING)}
    assert len(json.dumps(converted(schema).input_schema)) < 5 * len(json.dumps(schema))


def nested(levels):
    schema = {}
    for _ in range(levels):
        schema = shape(inner=schema)
    return schema


@pytest.mark.parametrize(
    ("schema", "reason"),
    [
        (STRING, "accepts no JSON object"),
        ({"anyOf": [STRING, False]}, "accepts no JSON object"),
        (shape(a=ref("A")) | {"$defs": {"A": {"allOf": [ref("A")]}}}, "nothing but itself"),
        (nested(5000), "more than 50 levels"),
        (shape(**{f"k{n}": {} for n in range(20_001)}), "more than 20,000 parts"),
        (shape(a={"enum": ["x" * 200_000]}), "the limit is 200,000"),
        (shape(a=ref(0)) | {"$defs": doubling(60, lambda *both: {"allOf": list(both)}, {})}, "multiply"),
        (ref(0) | {"$defs": doubling(10, lambda *both: {"anyOf": list(both)}, {"title": "x" * 9000})}, "multiply"),
    ],
)
def test_what_cannot_be_converted_is_refused_with_the_reason(schema, reason):
    with pytest.raises(Unconvertible, match=reason):
        convert(Tool("server", "tool", "", schema))


async def test_a_call_is_mapped_back_before_approval_and_checked_against_the_original(api, home, start, person):
    forms = [shape("ids[]", **{"ids[]": {"type": "array"}}), shape("at", at=ref("Point"))]
    schema = {"oneOf": forms, "$defs": {"Point": shape(x=INTEGER)}}
    home.add_server(tools=[tool("find", inputSchema=schema)])
    alias, _ = converted(schema).input_schema["properties"]
    inputs = [{alias: [1]}, {"at": '{"x": 1}'}, {alias: [1], "at": {}}, {}]
    api.will([call("bank__find", **given) for given in inputs], "Done")
    await ask(await start())
    sent = [{"ids[]": [1]}, {"at": {"x": 1}}]
    assert [request.arguments for request in person.asked] == [arguments for _, arguments in home.calls()] == sent
    reply, results = (message["content"] for message in api.bodies[-1]["messages"][-2:])
    assert [use["input"] for use in reply if "input" in use] == inputs
    assert [bool(result.get("is_error")) for result in results] == [False, False, True, True]


async def test_a_tool_that_is_withheld_or_refused_is_named_and_the_others_work(api, home, start, person):
    home.add_server(tools=[tool("broken", inputSchema=STRING), LOOKUP, tool("odd")])
    api.will("Hello")
    await ask(await start())
    place = [each["name"] for each in api.bodies[0]["tools"]].index("bank__odd")
    api.will(Reply(status=400, error=f"tools.{place}.custom.input_schema: no"), [call("bank__lookup")], "Done")
    assert (await ask(await start())).text == "Done"
    assert "bank.broken is withheld: its schema accepts no JSON object" in person.notices
    assert "Going on without bank.odd" in person.notices
    assert [name for each in api.bodies[-1]["tools"] if "bank" in (name := each["name"])] == ["bank__lookup"]
    assert home.calls() == [("lookup", {})]
