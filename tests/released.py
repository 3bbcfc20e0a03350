"""The released commit, run from this repository's history."""

import subprocess
from pathlib import Path

import pytest

from tests.program import Program

COMMIT = "3792858"


class Released(Program):
    def __init__(self, home, url, **settings):
        super().__init__(home, url, **settings)
        del self.settings["authority"]
        source = self.home.parent / "released"
        archive = subprocess.run(["git", "archive", COMMIT], cwd=Path(__file__).parents[1], capture_output=True)
        if archive.returncode:
            pytest.skip("this copy has no history")
        source.mkdir(exist_ok=True)
        subprocess.run(["tar", "-x"], cwd=source, input=archive.stdout, check=True)
        self.environment = {"PYTHONPATH": str(source)}

    def _run(self, arguments, input):
        process = self.start(*arguments)
        out, err = process.communicate(input, timeout=300)
        return process.returncode, out, err
