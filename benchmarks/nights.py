"""A first night, and one with nothing new."""

import subprocess

from benchmarks.bench import Bench
from benchmarks.timing import measure, print_table


def run(bench: Bench) -> None:
    rows = []
    for model in ("ensemble", "forest"):
        home = bench.trained(model)
        first, second = home.first_run(), measure(*home.command("run"), stdout=subprocess.DEVNULL)
        rows.append(
            [model, round(first.seconds), round(first.megabytes), second.seconds, second.seconds / first.seconds]
        )
    print_table(["Model", "First run, s", "Peak MB", "Nothing new, s", "Share"], rows)
