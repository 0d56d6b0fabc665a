import json

from hypothesis import given
from hypothesis import strategies as st

from turnstile.base.wire import well_formed
from turnstile.mcp_client.framing import MAX_DEPTH, TOO_DEEP, WholeLines, mended

PIECES = ["\ud83d", "\ude00", "\\", "ud83d", "é", "😀", "\n", "\u2028", "a"]


@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join)), st.integers(1, 20))
def test_messages_arrive_whole_and_well_formed_however_they_are_cut(texts, size):
    data = "".join(json.dumps(text) + "\n" + json.dumps(well_formed(text), ensure_ascii=False) + "\n" for text in texts)
    data, lines = data.encode(), WholeLines()
    received = "".join(line for start in range(0, len(data), size) for line in lines.feed(data[start : start + size]))
    assert list(map(json.loads, received.split("\n")[:-1])) == [well_formed(text) for text in texts for _ in range(2)]


@given(st.text('[]{}"\\a', max_size=6), st.integers(MAX_DEPTH - 2, MAX_DEPTH + 3))
def test_only_what_lies_too_deep_becomes_text_whatever_the_strings_hold(text, depth):
    value = text
    for _ in range(depth):
        value = [text, value]
    received = json.loads(mended(json.dumps(value).encode()))
    for _ in range(min(depth, MAX_DEPTH)):
        assert received[0] == text
        received, value = received[1], value[1]
    assert received == (TOO_DEEP + json.dumps(value) if depth > MAX_DEPTH else text)
