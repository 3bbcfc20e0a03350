"""The released commits, run from this repository's history."""

import subprocess
from pathlib import Path

import pytest

from tests.program import Program

COMMITS = {"0.1.0": "3792858", "0.2.0": "299869b"}


class Released(Program):
    def __init__(self, release, home, url, **settings):
        super().__init__(home, url, **settings)
        if release == "0.1.0":
            del self.settings["authority"]
        source = self.home.parent / "released"
        archive = subprocess.run(
            ["git", "archive", COMMITS[release]], cwd=Path(__file__).parents[1], capture_output=True
        )
        if archive.returncode:
            pytest.skip("this copy has no history")
        source.mkdir(exist_ok=True)
        subprocess.run(["tar", "-x"], cwd=source, input=archive.stdout, check=True)
        self.environment = {"PYTHONPATH": str(source)}

    def _run(self, arguments, input):
        process = self.start(*arguments)
        out, err = process.communicate(input, timeout=300)
        return process.returncode, out, err
