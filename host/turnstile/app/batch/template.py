"""A prompt with a place for each of a row's cells."""

import re
from collections.abc import Mapping

from turnstile.base.wire import Json

# A name holds no quote, so JSON in a prompt stays as it is.
PLACE = re.compile(r'\{(?P<literal>\{[^{}"\n]+\})\}|\{(?P<name>[^{}"\n]*[^{}"\s][^{}"\n]*)\}')


class Template:
    """`{Column}` stands for that cell, and `{{Column}}` for the text `{Column}`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.names = list(dict.fromkeys(place["name"] for place in PLACE.finditer(text) if place["name"]))

    def fill(self, cells: Mapping[str, str]) -> tuple[str, list[Json]]:
        """The prompt, and where each cell lies in it: a cell is outside text, unlike the rest."""
        prompt = ""
        places: list[Json] = []
        position = 0
        for place in PLACE.finditer(self.text):
            prompt += self.text[position : place.start()]
            position = place.end()
            if name := place["name"]:
                places.append({"column": name, "start": len(prompt), "end": len(prompt) + len(cells[name])})
                prompt += cells[name]
            else:
                prompt += place["literal"]
        return prompt + self.text[position:], places
