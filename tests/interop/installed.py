"""Where install.sh puts things."""

import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / ".cache" / "interop"
NODE_BIN = FOLDER / "node_modules" / ".bin"
PYTHON_BIN = FOLDER / "python" / "bin"
NODE = shutil.which("node")

if not (FOLDER / "installed").exists():
    raise RuntimeError("Run `bash tests/interop/install.sh` first.")
