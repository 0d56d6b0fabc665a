import json
import tracemalloc
from contextlib import closing

from tests.benchmarks.screenshots import conversation, screenshot
from tests.store.samples import exchange, save
from turnstile.base.wire import dumps
from turnstile.core.events import PromptSent
from turnstile.store.conversations import Store


def test_a_history_leaves_its_images_on_disk_and_still_has_them_whole(home):
    with closing(Store(home.path)) as store:
        id = save(store, [*conversation(10), PromptSent("These", [screenshot(20), screenshot(21)]), *exchange()])
        tracemalloc.start()
        history = store.history(id)
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        assert held < 400_000
        whole = [event.to_json() for event in store.events(id)]
        assert json.loads(dumps([event.to_json() for event in history])) == whole
        assert [event.to_json() for event in store.events(store.fork(id))[: len(whole)]] == whole


def test_a_resumed_job_sends_its_images_again(api, cli, home):
    with closing(Store(home.path)) as store:
        id = save(store, conversation(1))
    api.will("Fine")
    assert cli("-p", "Look again", "--resume", id).status == 0
    assert api.bodies[0]["messages"][2]["content"][0]["content"] == [screenshot(0)]
