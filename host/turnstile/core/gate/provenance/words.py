"""Text as whole words, so that ann@x.org is not found in joann@x.org."""

import re
import unicodedata

from turnstile.privacy.hidden_characters import as_a_model_reads

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
"""Scripts that put no space between words. Each of their characters counts as one."""
UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
DASH = re.compile("[\u2010-\u2012\u2212]")
BREAK = "\0"
"""A word that stands between separate strings."""
WORD = re.compile(rf"\w+(?:[-.@+]\w+)*|{BREAK}")

LETTER = rf"[^\W{UNSPACED}]"
GOES_ON_BEFORE = re.compile(rf"(?:{LETTER}|{LETTER}[-@+.]|[/\\])\Z")
GOES_ON_AFTER = re.compile(rf"{LETTER}|[-@+./\\:?#=&]{LETTER}|(?<=\d),\d{{3}}\b")


def plain(text: str) -> str:
    """Without the differences that a reader overlooks."""
    if not text.isascii():
        text = DASH.sub("-", as_a_model_reads(unicodedata.normalize("NFKC", text)))
    return text.casefold()


def words(text: str) -> list[str]:
    text = plain(text)
    return WORD.findall(text if text.isascii() else UNSPACED_CHARACTER.sub(r" \g<0> ", text))


def stands_alone(value: str, text: str) -> bool:
    """Whether `text` holds `value` as it is, and not as a part of a longer name, path, address or number."""
    start = text.find(value)
    while start >= 0:
        before, end = text[max(0, start - 2) : start], start + len(value)
        in_number = re.fullmatch(r"\d,", before) and re.match(r"\d{3}\b", value)
        if not (in_number or GOES_ON_BEFORE.search(before) or GOES_ON_AFTER.match(text, end)):
            return True
        start = text.find(value, start + 1)
    return False


def word_count(text: str, most: int) -> int:
    """Roughly, and no further than `most`."""
    unspaced = 0 if text.isascii() else len(UNSPACED_CHARACTER.findall(text, 0, 1000)) // 2
    return min(most, len(text.split(maxsplit=most)) + unspaced)
