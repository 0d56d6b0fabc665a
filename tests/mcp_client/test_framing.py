import json

from hypothesis import given
from hypothesis import strategies as st

from turnstile.base.wire import well_formed
from turnstile.mcp_client.framing import WholeLines

PIECES = ["\ud83d", "\ude00", "\\", "ud83d", "é", "😀", "\n", "\u2028", "a"]


@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join)), st.integers(1, 20))
def test_messages_arrive_whole_and_well_formed_however_they_are_cut(texts, size):
    data = "".join(json.dumps(text) + "\n" + json.dumps(well_formed(text), ensure_ascii=False) + "\n" for text in texts)
    data, lines = data.encode(), WholeLines()
    received = "".join(lines.feed(data[start : start + size]) for start in range(0, len(data), size))
    assert list(map(json.loads, received.split("\n")[:-1])) == [well_formed(text) for text in texts for _ in range(2)]
