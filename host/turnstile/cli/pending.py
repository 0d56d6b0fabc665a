"""`turnstile pending`. It loads no SDK and no interface."""

import time
from argparse import Namespace
from contextlib import closing

from turnstile.app.waiting import waiting_everywhere
from turnstile.cli.output import print_json, tell
from turnstile.cli.waiting_text import describe_call
from turnstile.config.paths import state_dir
from turnstile.render.figures import age
from turnstile.store.conversations import Store


def show(args: Namespace) -> int:
    with closing(Store(state_dir())) as store:
        calls = waiting_everywhere(store)
    if args.json or args.output_format != "text":
        print_json([call.to_json() for call in calls])
    elif calls:
        for call in calls:
            print(
                describe_call(call, before=f"{call.approve_id}  ", after=f" · for {age(time.time() - call.since)}"),
                end="\n\n",
            )
        count = "1 call waits" if len(calls) == 1 else f"{len(calls):,} calls wait"
        tell(f"{count}. Answer with `turnstile approve ID` or `turnstile deny ID`, or with /inbox in the chat.")
    else:
        tell("No call waits.")
    return 0
