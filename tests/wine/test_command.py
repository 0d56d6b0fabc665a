"""The installed command, as a process of its own, with the bundled loan server. tests/wine/run starts these."""

import json
from pathlib import Path

from tests.fakes.api import call
from tests.fakes.world import turnstile

PROGRAM = """
import asyncio
found = await call("loans__search_applications", {"status": "in_review", "limit": 5})
ids = [row["application_id"] for row in found["applications"]]
checks = await asyncio.gather(*[call("loans__assess_affordability", {"application_id": id}) for id in ids])
await save("out/café.txt", "✓ " + " ".join(ids))
print(len(checks), "checked")
"""


def finished(*argv, status=0):
    done = turnstile(*argv, encoding="utf-8")
    assert done.returncode == status, done.stderr
    return done.stdout


def approve_id(*argv):
    """Of a job that pauses."""
    return json.loads(finished(*argv, "--output-format", "json", status=4))["approve_id"]


def test_the_main_job_is_answered(home):
    home.add_loans()
    answer = finished("--demo", "-p", "What is the status of APP-000123 and has a bank statement been uploaded?")
    assert "Example Bakery Ltd" in answer and "uploaded on" in answer


def test_a_job_pauses_at_a_write_and_goes_on_when_approved(home):
    home.add_loans()
    id = approve_id("--demo", "-p", "What is the status of APP-000123? If it is affordable, approve it.")
    assert "loans.record_decision" in finished("pending")
    finished("approve", id)
    [decision] = json.loads(finished("report", "decisions", "--format", "json"))
    assert (decision["tool"], decision["decided_by"], decision["outcome"]) == ("record_decision", "person", "done")


def test_a_program_reads_pauses_and_saves_a_file(home, api):
    home.add_loans()
    api.will([call("run_program", code=PROGRAM)], "Saved ✓")
    assert finished("approve", approve_id("-p", "Check five")) == "Saved ✓\n"
    assert api.results()[0]["text"] == "5 checked"
    assert Path("out/café.txt").read_text(encoding="utf-8").startswith("✓ APP-")
