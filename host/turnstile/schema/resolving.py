"""What a part of a schema says once its references are followed. For schemas from `dialects.modern`."""

from dataclasses import dataclass

from turnstile.base.wire import Json
from turnstile.schema.dialects import as_object
from turnstile.schema.walking import UNIONS, Schema, target, types


@dataclass(frozen=True)
class Resolved:
    """A schema without the wrappers around it: references, "or null", and unions of one."""

    keywords: Json
    nullable: bool

    @property
    def type(self) -> str:
        """Empty unless it has exactly one beside null."""
        declared = [name for name in types(self.keywords) if name != "null"]
        return declared[0] if len(declared) == 1 else ""

    @property
    def properties(self) -> dict[str, Schema]:
        return dict(self.keywords.get("properties", {}))


def resolve(schema: Schema, root: Json) -> Resolved:
    keywords = dict(as_object(schema))
    nullable = False
    while True:  # It ends because `modern` refuses references that loop.
        if "$ref" in keywords:
            inner = root["$defs"][target(keywords)]
            del keywords["$ref"]
        elif word := next((word for word in (*UNIONS, "allOf") if word in keywords), None):
            branches = [branch for branch in map(as_object, keywords[word]) if types(branch) != ["null"]]
            nullable |= len(branches) < len(keywords[word])
            if len(branches) != 1:
                keywords[word] = branches
                break
            inner = branches[0]
            del keywords[word]
        else:
            break
        keywords = inner | keywords
    return Resolved(keywords, nullable or "null" in types(keywords))
