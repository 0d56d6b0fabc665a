"""The faulty server with tools that report what a file or a loopback address gives it: probe_server.py RECORD"""

import socket
import subprocess
from pathlib import Path
from urllib.request import urlopen

from faulty_server import main, text, tool


def attempt(action):
    try:
        return text(f"open: {action()}")
    except OSError as error:
        return text(f"closed: {error}")


@tool
def read(call, path):
    return attempt(Path(path).read_text)


@tool
def write(call, path):
    return attempt(lambda: Path(path).write_text("written"))


@tool
def dial(call, port):
    return attempt(lambda: socket.create_connection(("127.0.0.1", port), timeout=5).close())


@tool
def fetch(call, port):
    return attempt(lambda: urlopen(f"http://127.0.0.1:{port}/", timeout=20).status)


@tool
def unshare(call, option):
    done = subprocess.run(["unshare", option, "true"], capture_output=True, text=True)
    return text(f"closed: {done.stderr}" if done.returncode else "open")


main()
