"""What the tasks work on: the bundled servers, and the real filesystem, git and time servers over a folder."""

import json
import re
import sqlite3
import subprocess
from contextlib import closing

from tests.interop.installed import NODE, NODE_BIN, PYTHON_BIN
from turnstile_servers.common.database import Database
from turnstile_servers.loans import reads
from turnstile_servers.loans.main import DEFAULT_SIZE
from turnstile_servers.loans.schema import FORMAT
from turnstile_servers.loans.seed import seed

BOOK = """
CREATE TEMP VIEW book AS SELECT printf('APP-%06d', number) id, number, status, sector, amount / 100.0 amount, submitted,
    approved_amount / 100.0 approved, business, town, contact, email, term_months, rate_bp
    FROM applications JOIN profiles USING (number)
"""


def prompt(task, folder):
    return task.prompt.replace("FOLDER", str(folder)) + (f" @{task.attach}" if task.attach else "")


def set_up(task, home, folder, is_needed):
    files = {
        "wanted.csv": "\n".join(["Application,Asked by", *(f"APP-{n:06},desk" for n in [*range(9, 500, 9), 900_001])]),
        "ledger.csv": "\n".join(["row,account,amount", *(f"{n},ACC-{n % 7},{n % 97}" for n in range(20_000))]),
    }
    for day in range(12):
        lines = (f"{'INFO' if n % (day + 2) else 'ERROR'} request {n} took {n % 40} ms\n" for n in range(300))
        files[f"logs/day{day:02}.log"] = "".join(lines)
    for n in range(1, 16):
        items = [{"price": n, "quantity": 3}, {"price": 5, "quantity": 2}]
        files[f"orders/{n}.json"] = json.dumps({"number": f"ORD-{n}", "items": items}, indent=1)
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    _commit_thirty_times(folder)
    servers = {
        "loans": {"args": ["--db", str(home.path / "book.db")]},
        "helpdesk": {},
        "files": {"command": NODE, "args": [str(NODE_BIN / "mcp-server-filesystem"), str(folder)]},
        "git": {"command": str(PYTHON_BIN / "mcp-server-git"), "args": ["--repository", str(folder)]},
        "time": {"command": str(PYTHON_BIN / "mcp-server-time"), "args": ["--local-timezone", "UTC"]},
    }
    servers = {name: server | {"enabled": is_needed(name)} for name, server in servers.items()}
    home.configure(servers=servers, server_defaults={"trusted": True}, context={"tool_tokens": 100_000})
    Database(home.path / "book.db", FORMAT).prepare(lambda db: seed(db, DEFAULT_SIZE), reset=False)
    return Check(task, home, folder)


def _commit_thirty_times(folder):
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    commits = (
        f"commit refs/heads/main\ncommitter Author {'ABC'[n % 3]} <a@example.com> {1_790_000_000 + n} +0000\n"
        f"data <<END\nChange {n}\nEND\nM 644 inline part{n % 4}.txt\ndata <<END\nVersion {n}\nEND\n"
        for n in range(30)
    )
    subprocess.run(["git", "-C", folder, "fast-import", "--quiet"], input="".join(commits).encode(), check=True)


class Check:
    """Knows the right answer from before the task ran."""

    def __init__(self, task, home, folder):
        self._task, self._book, self._folder = task, home.path / "book.db", folder
        self._history = 0
        [(self._history,)] = self._query("SELECT max(rowid) FROM history")
        self.rows = self._query(task.want) if isinstance(task.want, str) else task.want

    def faults(self, printed):
        where, text = self._task.where, printed
        if where.startswith("SELECT"):
            text = "\n".join(" ".join(map(str, row)) for row in self._query(where))
        elif where:
            text = (self._folder / where).read_text() if (self._folder / where).exists() else ""
        missing = [row for row in self.rows if not any(_holds(line, row) for line in text.splitlines())]
        wanted = {value for row in self.rows for value in row}
        return missing + sorted(set(re.findall(r"APP-\d{6}", text)) - wanted)

    def _query(self, sql):
        with closing(sqlite3.connect(self._book)) as db:
            db.row_factory = sqlite3.Row
            db.create_function("cover", 1, lambda id: reads.affordability(db, "blake", id, None, False).cover)
            db.executescript(f"{BOOK}; CREATE TEMP VIEW before AS SELECT {self._history} history")
            return list(map(tuple, db.execute(sql)))


def _holds(line, row):
    readings = (line, re.sub(r"(?<=\d),(?=\d{3})", "", line))
    numbers = {float(number) for text in readings for number in re.findall(r"(?<![\w.-])\d+(?:\.\d+)?", text)}
    return all(value in line if isinstance(value, str) else round(value, 2) in numbers for value in row)
