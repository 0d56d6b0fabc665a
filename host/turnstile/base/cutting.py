"""Where a text may be cut short."""

import re

NUMBER = re.compile(r"\d+(?:(?:[.,:'’_/-]|\s(?=\d{3}\b)|[eE][-+]?)\d+)*")
"""With any way of grouping its digits. A date or a time counts as one."""
LONGEST_NUMBER = 100


def start_of(text: str, length: int) -> str:
    """At most that many characters. A number at the cut is left out whole, since 60… would pass for sixty."""
    if len(text) > length:
        for number in NUMBER.finditer(text, max(0, length - LONGEST_NUMBER), length + LONGEST_NUMBER):
            if number.start() < length <= number.end():
                return text[: number.start()]
    return text[:length]
