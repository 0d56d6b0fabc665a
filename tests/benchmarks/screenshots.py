"""Peak memory to resume a conversation with many screenshots: python -m tests.benchmarks.screenshots [--count 400]"""

import argparse
import base64
import io
import os
import random
import re
import subprocess
import tempfile
from pathlib import Path

from PIL import Image

from tests.benchmarks.terminal import Terminal
from tests.fakes.api import FakeAPI, Reply, text
from tests.fakes.world import TURNSTILE, Home
from tests.store.samples import exchange, paid, save
from turnstile.core.events import CallFinished, HistoryRepaired
from turnstile.store.conversations import Store


def screenshot(seed):
    """About 400 kB as base64."""
    image = Image.new("RGB", (1280, 800), "white")
    image.paste(Image.frombytes("RGB", (400, 250), random.Random(seed).randbytes(300_000)))
    image.save(data := io.BytesIO(), "PNG", compress_level=1)
    source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(data.getvalue()).decode()}
    return {"type": "image", "source": source}


def conversation(count):
    rounds = []
    for n in range(count):
        rounds += [event for event in paid(f"call_{n}", "", amount=n) if not isinstance(event, CallFinished)]
        rounds.append(CallFinished(f"call_{n}", "done", [screenshot(n)]))
        if n >= 57 and n % 38 == 19:  # As the loop does at 24 MB.
            rounds.append(HistoryRepaired("old_media"))
    return exchange("Click through it", "All done", rounds)


def main(folder, count, turnstile):
    api = FakeAPI(lambda _: Reply([text("Resumed")]))
    Home(folder)
    env = {"TURNSTILE_HOME": str(folder), "ANTHROPIC_API_KEY": "sk-ant-dummy", "ANTHROPIC_BASE_URL": api.url}
    env |= {"PATH": os.environ["PATH"], "HOME": str(folder), "TERM": "xterm-256color", "LANG": "C.UTF-8"}
    store = Store(folder)
    ids = {"no screenshots": save(store, conversation(0)), f"{count} screenshots": save(store, conversation(count))}
    store.close()
    for name, id in ids.items():
        peaks = []
        for argv in (["-p", "Go on", "--fork-session"], ["-p", "Go on"]):
            command = ["time", "-f", "%M", turnstile, "--resume", id, *argv]
            done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=True)
            peaks.append(int(done.stderr.split()[-1]) // 1024)
        chat = Terminal([turnstile, "--resume", id], env, folder)
        try:
            chat.wait(lambda chat=chat: "All done" in chat.screen())
            chat.tmux("send-keys", "Once more", "Enter")
            chat.wait(lambda chat=chat: chat.screen().count("Resumed") == 2)
            peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{chat.process.pid}/status").read_text())
        finally:
            chat.close()
        print(f"{name:20} -p {peaks[1]:4} MiB   fork {peaks[0]:4} MiB   chat {int(peak[1]) // 1024:4} MiB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=400)
    parser.add_argument("--turnstile", default=TURNSTILE)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), **vars(parser.parse_args()))
