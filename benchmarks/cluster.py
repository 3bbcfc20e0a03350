"""Three machines, as network namespaces, under one luigid with one MariaDB, beside one machine."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from benchmarks import corpus
from benchmarks.bench import Bench, Home
from benchmarks.timing import print_table
from tests.mariadb import free_port
from tests.services import Services

HUB, BRIDGE, MACHINES = "10.213.0.1", "olc-bridge", ("olc-a", "olc-b", "olc-c")
RATE = 40  # requests a second to the Archive, of all machines together


def ip(command: str) -> None:
    subprocess.run(["ip", *command.split()], check=True)


@contextmanager
def network() -> Iterator[None]:
    """A bridge with no route out, and a namespace for each machine."""
    with ExitStack() as undo:
        ip(f"link add {BRIDGE} up type bridge")
        undo.callback(ip, f"link delete {BRIDGE}")
        ip(f"address add {HUB}/24 dev {BRIDGE}")
        for n, name in enumerate(MACHINES, 2):
            ip(f"netns add {name}")
            undo.callback(ip, f"netns delete {name}")
            ip(f"link add {name} up master {BRIDGE} type veth peer name eth0 netns {name}")
            undo.callback(ip, f"link delete {name}")
            ip(f"-n {name} address add {HUB[:-1]}{n}/24 dev eth0")
            ip(f"-n {name} link set eth0 up")
        yield


class Luigid:
    def __init__(self, work: Path) -> None:
        self._work, self._port = work, free_port()
        self.url = f"http://{HUB}:{self._port}"
        self.start()

    def start(self) -> None:
        settings = {"LUIGI_CONFIG_PATH": str(Path(__file__).parents[1] / "config/luigid.cfg")}
        command = [Path(sys.executable).with_name("luigid"), f"--address={HUB}", f"--port={self._port}"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen(command, cwd=self._work, env=os.environ | settings, **quiet)

    def close(self) -> None:
        """Killed, so that it saves nothing."""
        self._process.kill()
        self._process.wait()


def night(home: Home, scheduler: Luigid, fault: str, archive: Services) -> list[object]:
    """The first machine, or luigid, is struck once the fetching is under way."""
    logs, machines = [home.path.with_name(f"{name}.log") for name in MACHINES], []
    archive.times.clear()
    for name, log in zip(MACHINES, logs, strict=True):
        with log.open("w") as file:
            command = ["ip", "netns", "exec", name, *home.command("run", "--scheduler", scheduler.url)]
            machines.append(subprocess.Popen(command, stdout=file, stderr=file))
    while fault != "none" and "Count" not in logs[0].read_text() and machines[0].poll() is None:
        time.sleep(0.05)
    time.sleep(0.5)
    if fault == "killed":
        machines[0].send_signal(signal.SIGKILL)
    if fault == "cut off":
        ip(f"link set {MACHINES[0]} down")
    if fault == "luigid restarted":
        scheduler.close()
        scheduler.start()
    codes = [machine.wait() for machine in machines[1:]]
    ip(f"link set {MACHINES[0]} up")
    codes.insert(0, machines[0].wait())
    times = sorted(archive.times)
    pace = max(sum(start <= other < start + 2 for other in times) for start in times) / 2
    return [codes, [log.read_text().count(" s)\n") for log in logs], pace]


def run(bench: Bench) -> None:
    alone = Home(bench.work / "sample-forest", bench.sample(), ("model=forest", "shard_size=25", "workers=1"))
    alone.first_run()
    rows = []
    with (
        network(),
        bench.mariadb(HUB) as server,
        closing(Luigid(bench.work)) as scheduler,
        closing(Services(bench.work, HUB)) as archive,
    ):
        for edition in corpus.editions(alone.folder):
            if path := corpus.text_path(alone.folder, edition):
                archive.add_text(edition["ocaid"], path.read_bytes())
        for fault in ("none", "killed", "cut off", "luigid restarted"):
            shared = f"database={server.new_database()}", f"archive_url={archive.url}", f"archive_rate={RATE}"
            home = replace(alone, path=bench.work / "cluster", settings=alone.settings + shared, local_texts=False)
            rows.append([fault, *night(home.clear(), scheduler, fault, archive), home.outcome() == alone.outcome()])
    header = ["Fault", "Exit codes", "Tasks logged", f"Most requests a second, of {RATE}", "As one machine"]
    print_table(header, rows)
