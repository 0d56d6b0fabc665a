"""Replays the programs of programs.toml, and checks what they print, save and change."""

import tomllib
from pathlib import Path

import pytest

from tests.fakes.api import call
from tests.interop.programs import office
from tests.interop.programs.tasks import TASKS

PROGRAMS = tomllib.loads(Path(__file__).with_name("programs.toml").read_text("utf-8"))


@pytest.mark.parametrize("name", TASKS)
def test_a_model_written_program_does_its_task(name, api, home, cli):
    task, code, folder = TASKS[name], PROGRAMS[name], Path.cwd()
    check = office.set_up(task, home, folder, lambda server: f"{server}__" in code)
    api.will([call("run_program", code=code.replace("FOLDER", str(folder)))], "Done")
    assert cli("-p", office.prompt(task, folder), "--permission-mode", "allow-all").status == 0
    [result] = api.results()
    assert not result.get("is_error"), result["text"]
    assert check.rows and check.faults(result["text"]) == []
