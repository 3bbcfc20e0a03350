"""The command line, run as a user runs it."""

import json
import os
import subprocess
import sys
from pathlib import Path

COMMAND = [sys.executable, "-c", "from pipelines.cli import main; main()"]
AUTHORITY = Path(__file__).with_name("headings.nt")
NOWHERE = "http://127.0.0.1:9"


class Program:
    def __init__(self, home, url=NOWHERE, **settings):
        self.home = Path(home)
        addresses = {"openlibrary_url": url, "archive_url": url, "outline_url": url}
        self.environment = {}
        self.home.parent.mkdir(parents=True, exist_ok=True)
        self.settings = {"home": home, **addresses, "authority": AUTHORITY, "encoder": "none", "workers": 1, **settings}

    def start(self, *arguments, **options):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("OLCLASSIFY_")}
        own = {f"OLCLASSIFY_{name.upper()}": str(value) for name, value in self.settings.items()}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        environment = (
            inherited | own | self.environment | {"HF_ENDPOINT": NOWHERE, "HF_HOME": str(self.home.parent / "hub")}
        )
        return subprocess.Popen(
            [*COMMAND, *map(str, arguments)], env=environment, cwd=self.home.parent, text=True, **pipes | options
        )

    def __call__(self, *arguments, code=0, input=None):
        process = self.start(*arguments)
        self.out, self.err = process.communicate(input, timeout=300)
        assert process.returncode == code, self.err
        assert "Traceback" not in self.err
        return self.out

    def json(self, *arguments, **options):
        return [json.loads(line) for line in self(*arguments, "--json", **options).splitlines()]

    def fails(self, *arguments, code=1):
        """The one line that names the cause."""
        self(*arguments, code=code)
        (line,) = [line for line in self.err.splitlines() if line.startswith("olclassify: ")]
        return line

    def predictions(self, *arguments):
        return {p["edition"]: p for p in map(json.loads, self("predictions", *arguments).splitlines())}

    def last_run(self, code=0):
        return self.json("status", code=code)[0]["runs"][0]
