"""Faults, each followed by a rerun, beside a clean run on a sample of the books."""

import os
import random
import signal
import sqlite3
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from benchmarks.bench import Bench, Home
from benchmarks.timing import print_table

KILLS = 30

Trials = Iterator[tuple[str, Home]]


def _start(home: Home) -> subprocess.Popen[str]:
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    return subprocess.Popen(home.command("run"), text=True, start_new_session=True, **pipes)


def _working_steps(home: Home) -> list[str]:
    """The stages of the finished tasks, less those that every rerun repeats."""
    repeated = "stage IN ('plan', 'dump', 'changes', 'promote', 'index') OR (stage = 'fetch' AND counts = '{}')"
    with suppress(sqlite3.OperationalError):  # there is no such table yet
        return [stage for (stage,) in home.sql(f"SELECT stage FROM steps WHERE NOT ({repeated}) ORDER BY finished")]
    return []


def _kills(home: Home) -> Trials:
    """Each run is killed a random moment after its first or second task, so that the kills fall over all stages."""
    rng, kills = random.Random(0), 0
    while kills < KILLS:
        stages: Counter[str] = Counter()
        home.clear()
        while kills < KILLS:
            process, enough = _start(home), len(_working_steps(home)) + rng.randint(1, 2)
            while stages and len(_working_steps(home)) < enough and process.poll() is None:
                time.sleep(0.02)
            time.sleep(rng.random() / 2 if stages else 1 + rng.random())
            if process.poll() is not None:
                break
            rng.choice([os.kill, os.killpg])(process.pid, signal.SIGKILL)
            process.communicate()
            kills += 1
            stages.update(_working_steps(home)[-1:] or ["start"])
        yield f"kill -9 after {', '.join(f'{stage} ({n})' for stage, n in stages.items())}", home


def _full_disk(home: Home, size: int) -> Trials:
    for share in (0.02, 0.1, 0.4, 0.8, 1):
        home.clear().path.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={int(share * size)}", "tmpfs", home.path], check=True)
        try:
            said = _start(home).communicate()[1].splitlines()[-1]
            subprocess.run(["mount", "-o", f"remount,size={10 * size}", home.path], check=True)
            yield f"A disk of {share:.0%} of the need ({said})", home
        finally:
            subprocess.run(["umount", home.path], check=True)


def _database_restarts(bench: Bench, home: Home) -> Trials:
    with bench.mariadb() as server:
        home = replace(home.clear(), settings=(*home.settings, f"database={server.new_database()}"))
        for stage in ("Count", "promoted"):
            process = _start(home)
            if not any(stage in line for line in process.stderr or ()):
                raise RuntimeError(f"The run ended before '{stage}'")
            time.sleep(0.2)
            server.stop()
            process.communicate()
            server.start()
        yield "MariaDB killed while counting, and again while classifying", home


def run(bench: Bench) -> None:
    clean = Home(bench.work / "sample-clean", bench.sample(), ("shard_size=50",))
    clean.first_run()
    wanted = clean.outcome()
    size = sum(path.stat().st_size for path in clean.path.rglob("*"))
    home, rows = replace(clean, path=bench.work / "sample-faults"), []
    for trials in (_kills(home), _full_disk(home, size), _database_restarts(bench, home)):
        for fault, struck in trials:
            _start(struck).communicate()
            rows.append([fault, struck.outcome() == wanted])
    print_table(["Fault", "Ends as the clean run"], rows)
