"""Every scored client scenario of the official suite, one at a time."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.interop.installed import FOLDER, NODE, NODE_BIN, ROOT

REQUIREMENTS = FOLDER / "node_modules" / "@modelcontextprotocol" / "conformance" / "requirements"
# The suite's mocks listen on every interface, so they get a network that has only loopback.
ISOLATED = ["unshare", "--net", "--map-root-user", sys.executable, Path(__file__).with_name("loopback.py")]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a network namespace")


def scored(revision):
    text = (REQUIREMENTS / f"{revision}.yaml").read_text()
    client = text.partition("\nclient:")[2].partition("\nnot_scored:")[0]
    return [(revision, scenario) for scenario in re.findall(r"^\s*- (\S+)", client, re.MULTILINE)]


def test_the_scored_scenarios_are_all_found():
    assert (len(scored("2026-07-28")), len(scored("2025-11-25"))) == (32, 18)


@pytest.mark.parametrize(("revision", "scenario"), scored("2026-07-28") + scored("2025-11-25"))
def test_scenario(revision, scenario, tmp_path):
    client = f"{sys.executable} -m tests.interop.conformance_client"
    options = ["--scenario", scenario, "--spec-version", revision, "--timeout", "120000", "--output-dir", tmp_path]
    direct = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    run = subprocess.run(
        [*ISOLATED, NODE, NODE_BIN / "conformance", "client", "--command", client, *options],
        cwd=ROOT,
        env=direct,
        capture_output=True,
        text=True,
    )
    said = "".join(path.read_text() for path in tmp_path.rglob("std*.txt"))
    assert run.returncode == 0, run.stdout[-3000:] + run.stderr[-3000:] + said
    [checks] = tmp_path.rglob("checks.json")
    statuses = {check["status"] for check in json.loads(checks.read_text())}
    assert "SUCCESS" in statuses
    assert not statuses & {"FAILURE", "WARNING"}
