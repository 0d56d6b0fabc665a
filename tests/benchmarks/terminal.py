import shlex
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil


class Terminal:
    """A program in a 120x40 tmux pane, with the terminal's own echo off."""

    def __init__(self, argv: list[str], env: dict[str, str], home: Path) -> None:
        self.socket = str(home / "tmux")
        command = shlex.join(["env", "-i", *(f"{k}={v}" for k, v in env.items()), *argv])
        self.tmux(
            "-u",
            "-f",
            "/dev/null",
            "new-session",
            "-d",
            "-x120",
            "-y40",
            "-c",
            str(home),
            f"stty -echo; : >silent; exec {command}",
        )
        self.process = psutil.Process(int(self.tmux("display", "-p", "#{pane_pid}")))
        self.wait((home / "silent").exists, pause=0.002)
        (home / "silent").unlink()

    def tmux(self, *words: str) -> str:
        return subprocess.run(["tmux", "-S", self.socket, *words], capture_output=True, text=True).stdout

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p")

    def wait(self, holds: Callable[[], object], seconds: float = 60, pause: float = 0.02) -> float:
        deadline = time.monotonic() + seconds
        while not holds():
            if time.monotonic() > deadline:
                raise RuntimeError("timed out on: " + " ".join(self.screen().split())[-300:])
            time.sleep(pause)
        return time.monotonic()

    def family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def cpu(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self.family())

    def close(self) -> None:
        with suppress(psutil.Error):
            for process in self.family():
                process.kill()
        self.tmux("kill-server")
