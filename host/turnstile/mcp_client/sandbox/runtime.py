"""Whether Anthropic's sandbox-runtime can be used on this machine, and what to do if not."""

import shutil
import subprocess
import sys
from pathlib import Path

SRT_INSTALL = "npm install -g @anthropic-ai/sandbox-runtime"
LINUX_PACKAGES = {"bwrap": "bubblewrap", "socat": "socat", "rg": "ripgrep"}
MACOS_PACKAGES = {"rg": "ripgrep"}
INSTALLERS = {"apt": "sudo apt install", "dnf": "sudo dnf install", "pacman": "sudo pacman -S", "brew": "brew install"}
APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
LAST_LAYER = ("bwrap", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--dev-bind", "/", "/")
"""Our own, inside the runtime's. With a further namespace, or any capability, a server could undo the mounts."""


def obstacle() -> str:
    """What keeps a sandbox from starting, with the way out. Empty if nothing does. It runs a program, so it blocks."""
    packages = {"linux": LINUX_PACKAGES, "darwin": MACOS_PACKAGES}.get(sys.platform)
    if packages is None:
        return "Sandboxes need Linux or macOS. On Windows, run Turnstile in WSL 2."
    steps = []
    if missing := [package for program, package in packages.items() if not shutil.which(program)]:
        installer = next((command for program, command in INSTALLERS.items() if shutil.which(program)), None)
        steps.append(f"run `{installer} {' '.join(missing)}`" if installer else f"install {', '.join(missing)}")
    if not shutil.which("node"):
        steps.append("install Node.js 26 or later")
    if not shutil.which("srt"):
        steps.append(f"run `{SRT_INSTALL}`")
    if steps:
        return f"To get one, {', then '.join(steps)}."
    return _namespace_obstacle() if "bwrap" in packages else ""


def _namespace_obstacle() -> str:
    """A sandbox is one user namespace within another, which Ubuntu and most containers forbid."""
    layer = ["bwrap", "--unshare-user", "--unshare-net", "--unshare-pid", "--dev-bind", "/", "/", "--proc", "/proc"]
    trial = subprocess.run([*layer, *LAST_LAYER, "true"], capture_output=True, stdin=subprocess.DEVNULL)
    if trial.returncode == 0:
        return ""
    fault = f"bubblewrap cannot start ({trial.stderr.decode(errors='replace').strip()})."
    if b"--disable-userns" in trial.stderr:
        return f"{fault} Install bubblewrap 0.8 or later."
    if APPARMOR_SWITCH.exists() and APPARMOR_SWITCH.read_text().strip() == "1":
        return f"{fault} Run `sudo sysctl -w kernel.{APPARMOR_SWITCH.name}=0`."
    return f"{fault} Allow user namespaces on this machine, or in the settings of its container."
