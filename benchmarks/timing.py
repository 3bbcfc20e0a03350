"""Running a command, and what it cost."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

OLCLASSIFY = Path(sys.executable).with_name("olclassify")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # at the peak, of its largest process

    @classmethod
    def total(cls, costs: Iterable["Cost"]) -> "Cost":
        seconds, cpu_seconds, megabytes = zip(*costs, strict=True)
        return cls(sum(seconds), sum(cpu_seconds), max(megabytes))


def measure(*command: object, **options: Any) -> Cost:
    started = time.monotonic()
    process = subprocess.Popen(list(map(str, command)), **options)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(map(str, command))} failed")
    return Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def print_table(header: list[str], rows: list[list[Any]]) -> None:
    """As Markdown."""
    for row in [header, ["---"] * len(header), *rows]:
        print(
            "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row) + " |",
            flush=True,
        )
    print()
