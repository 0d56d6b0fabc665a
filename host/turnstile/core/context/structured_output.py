"""An answer that has to fit a JSON Schema. The schema goes with the prompt and is checked here, on any endpoint."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from turnstile.base.wire import Json, shorten, well_formed
from turnstile.schema.validation import problems

MOST_TRIES = 3
CODE_BLOCK = re.compile(r"^```\w*[ \t]*\n(.*?)^```", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True, kw_only=True)
class Output:
    """An answer as data, or what keeps it from being used."""

    value: Any = None
    problems: list[str] = field(default_factory=list)

    @property
    def correction(self) -> str:
        lines = "".join(f"\n- {problem}" for problem in self.problems)
        return f"That answer does not fit the JSON Schema. Answer again, with nothing but the JSON value:{lines}"

    @property
    def failure(self) -> str:
        return f"The answer did not fit the JSON Schema in {MOST_TRIES} tries. The last: {'; '.join(self.problems)}"


def read(answer: str, schema: Json) -> Output:
    """Models often put JSON in a code block, however they are asked. Two blocks would be a guess."""
    blocks = CODE_BLOCK.findall(answer)
    try:
        parsed = json.loads(blocks[0] if len(blocks) == 1 else answer)
        value = json.loads(well_formed(json.dumps(parsed, ensure_ascii=False, allow_nan=False)))
    except (ValueError, RecursionError) as error:
        return Output(problems=[f"it is not JSON ({shorten(str(error), 200)})"])
    return Output(value=value, problems=list(map(str, problems(schema, value))))
