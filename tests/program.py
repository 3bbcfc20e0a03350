"""The command line, run as a user runs it."""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

COMMAND = [sys.executable, "-c", "from pipelines.cli import main; main()"]
AUTHORITY = Path(__file__).with_name("headings.nt")
NOWHERE = "http://127.0.0.1:9"

# Most of a short command's time goes on imports, so commands are forked from a process that has done them.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["tests.preloaded"])


def _main(arguments, environment, folder, streams):
    from pipelines.cli import main

    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    for number, (name, mode) in enumerate({"stdin": "r", "stdout": "w", "stderr": "w"}.items()):
        os.dup2(os.open(streams / name, os.O_RDWR), number)
        setattr(sys, name, open(number, mode, encoding="utf-8", buffering=1, closefd=False))  # noqa: SIM115
    sys.argv = ["olclassify", *arguments]
    main()


class Program:
    def __init__(self, home, url=NOWHERE, **settings):
        self.home = Path(home)
        addresses = {"openlibrary_url": url, "archive_url": url, "outline_url": url}
        self.environment = {}
        self.home.parent.mkdir(parents=True, exist_ok=True)
        self.settings = {"home": home, **addresses, "authority": AUTHORITY, "encoder": "none", "workers": 1, **settings}

    def _environment(self):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("OLCLASSIFY_")}
        own = {f"OLCLASSIFY_{name.upper()}": str(value) for name, value in self.settings.items()}
        return inherited | own | {"HF_ENDPOINT": NOWHERE, "HF_HOME": str(self.home.parent / "hub")} | self.environment

    def start(self, *arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [*COMMAND, *map(str, arguments)]
        return subprocess.Popen(command, env=self._environment(), cwd=self.home.parent, text=True, **pipes | options)

    def _run(self, arguments, input):
        with tempfile.TemporaryDirectory() as folder:
            streams = Path(folder)
            for name in ("stdin", "stdout", "stderr"):
                (streams / name).write_text(input or "" if name == "stdin" else "")
            given = list(map(str, arguments)), self._environment(), self.home.parent, streams
            process = FORKS.Process(target=_main, args=given)
            process.start()
            process.join(300)
            process.kill()
            return process.exitcode, (streams / "stdout").read_text(), (streams / "stderr").read_text()

    def __call__(self, *arguments, code=0, input=None):
        returned, self.out, self.err = self._run(arguments, input)
        assert returned == code, self.err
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
