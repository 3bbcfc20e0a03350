"""Running a command, and what it cost."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

OLCLASSIFY = Path(sys.executable).with_name("olclassify")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # at the peak, of all its processes together

    @classmethod
    def total(cls, costs: Iterable["Cost"]) -> "Cost":
        seconds, cpu_seconds, megabytes = zip(*costs, strict=True)
        return cls(sum(seconds), sum(cpu_seconds), max(megabytes))


def measure(*command: object, **options: Any) -> Cost:
    started = time.monotonic()
    process = subprocess.Popen(list(map(str, command)), **options)
    sizes, done = [0], threading.Event()
    threading.Thread(target=_watch, args=(psutil.Process(process.pid), sizes, done), daemon=True).start()
    _, status, usage = os.wait4(process.pid, 0)
    done.set()
    if status:
        sys.exit(f"{' '.join(map(str, command))} failed")
    return Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, max(sizes) / 1e6)


def _watch(process: psutil.Process, sizes: list[int], done: threading.Event) -> None:
    """Pages that forked workers share count once."""
    while not done.wait(0.5):
        with suppress(psutil.Error):
            sizes.append(sum(one.memory_full_info().pss for one in [process, *process.children(recursive=True)]))


def print_table(header: list[str], rows: list[list[Any]]) -> None:
    """As Markdown."""
    for row in [header, ["---"] * len(header), *rows]:
        print(
            "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row) + " |",
            flush=True,
        )
    print()
