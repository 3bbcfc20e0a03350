"""The server beside its health endpoint."""

import re
import statistics
import subprocess
import tempfile
import time

import requests

from benchmarks.bench import Bench
from benchmarks.timing import print_table

_CYCLE = "paths = {%s}; n = 0; request = function() n = n %% #paths + 1; return wrk.format(nil, paths[n]) end"


def load(url: str, paths: list[str]) -> tuple[float, int]:
    """Requests a second over 50 connections, and errors."""
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        print(_CYCLE % ",".join(map(repr, paths)), file=script, flush=True)
        report = subprocess.check_output(["wrk", "-t1", "-c50", "-d5s", "-s", script.name, url], text=True)
    failures = "".join(re.findall(r"(?:Socket errors|3xx responses):(.*)", report))
    return float(re.findall(r"Requests/sec:\s*(\S+)", report)[0]), sum(map(int, re.findall(r"\d+", failures)))


def run(bench: Bench) -> None:
    home, texts = bench.trained(), sorted(bench.folder.glob("texts/*/*.txt"))
    with subprocess.Popen(home.command("serve", "--port", 0), stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.findall(r"http://\S+", server.stderr.readline())[0]
            books = [f"/similar/{path.name}" for path in (home.path / "site/similar").glob("*/*.json")]
            (health, _), (stored, errors) = load(url, ["/health"]), load(url, books)
            times = []
            for text in [text for text in texts if text.stat().st_size > 40_000][:30]:
                page, started = {"text": text.read_text(errors="replace")[20_000:40_000]}, time.monotonic()
                requests.post(f"{url}/api/classify", json=page, timeout=60).raise_for_status()
                times.append(time.monotonic() - started)
        finally:
            server.terminate()
    header = ["Health, a second", "Neighbours, a second", "Ratio", "Errors", "A 20 KB page, median ms"]
    print_table(
        header, [[round(health), round(stored), stored / health, errors, round(1000 * statistics.median(times))]]
    )
