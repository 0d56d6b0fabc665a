import random

from turnstile.render.diff import Change, compare
from turnstile.render.matching import stretches


def shown(old, new):
    def marked(line):
        text = line.text
        for mark in reversed(line.marks):
            text = f"{text[: mark.start]}[{text[mark.start : mark.stop]}]{text[mark.stop :]}"
        return text

    return [f"{line.number or ''}{line.change.value}{marked(line)}" for line in compare(old, new)]


def test_one_changed_word_in_a_long_text_is_marked_and_the_rest_folded():
    old = "".join(f"line {n} is fine\n" for n in range(1, 20_001))
    assert shown(old, old.replace("line 900 is fine", "line 900 is mine")) == [
        "⋯897 unchanged lines",
        "898 line 898 is fine",
        "899 line 899 is fine",
        "900-line 900 is [fine]",
        "900+line 900 is [mine]",
        "901 line 901 is fine",
        "902 line 902 is fine",
        "⋯19,098 unchanged lines",
    ]


def test_a_change_deep_in_one_line_is_in_sight_on_both_sides():
    before, after = "word " * 500, " more" * 500
    removed, added = shown(f"{before}pay{after}", f"{before}never pay{after}")
    assert "word pay more" in removed and "word [never ]pay more" in added
    assert len(added) < 120


def test_rewritten_lines_get_no_marks_and_small_differences_are_not_lost():
    assert shown("the cat sat", "a dog ran") == ["1-the cat sat", "1+a dog ran"]
    assert shown("a b", "a b ") == ["1-a b", "1+a b[ ]"]
    assert shown("a\n", "a") == ["1 a", "2-"]
    assert shown("", "a") == ["1+a"]
    assert shown("a", "a") == []


def test_the_lines_not_shown_as_changed_are_the_same_in_both():
    chance = random.Random(1)
    for _ in range(300):
        old, new = ("\n".join(chance.choices(["", "a", "a b", "a b c", "d"], k=chance.randrange(15))) for _ in "12")
        lines = compare(old, new)
        kept = []
        for text, change in ((old, Change.REMOVED), (new, Change.ADDED)):
            changed = {line.number: line.text for line in lines if line.change is change}
            numbered = dict(enumerate(text.split("\n") if text else [], 1))
            assert changed.items() <= numbered.items()
            kept.append([line for number, line in numbered.items() if number not in changed])
        assert kept[0] == kept[1]


def test_what_would_take_hours_to_match_is_still_covered():
    old = [str(n % 150) for n in range(100_000)]
    new = [item if place % 2 else "x" for place, item in enumerate(old)]
    found = stretches(old, new)
    assert [place for stretch in found for place in stretch.new] == list(range(len(new)))
