"""A schema that the person gives. Unlike a server's, nothing else checks the value, so no part of it may be dropped."""

from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from turnstile.base.errors import Unconvertible, UsageError
from turnstile.base.wire import Json, shorten
from turnstile.schema.dialects import modern


def check(schema: Json) -> None:
    """Raises UsageError unless values can be checked against all of it."""
    try:
        modern(schema)
        named = isinstance(schema.get("$schema"), str)
        validator = validator_for(schema, default=Draft202012Validator) if named else Draft202012Validator
        validator.check_schema(schema)
        resource = Resource.from_contents(schema, default_specification=DRAFT202012)
        _follow_references(resource, Registry[Any]().resolver_with_root(resource))
    except SchemaError as error:
        raise UsageError(f"The JSON Schema is not valid at {error.json_path}: {shorten(error.message, 300)}.") from None
    except Unresolvable as error:
        raise UsageError(f"The JSON Schema refers to {error.ref}, which is not in it. Put that under $defs.") from None
    except Unconvertible as error:
        raise UsageError(f"The JSON Schema cannot be used: {error}.") from None


def _follow_references(resource: Resource[Any], resolver: Any) -> None:
    if isinstance(resource.contents, dict) and "$ref" in resource.contents:
        resolver.lookup(resource.contents["$ref"])
    for part in resource.subresources():
        _follow_references(part, resolver.in_subresource(part))
