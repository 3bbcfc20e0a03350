"""What the benchmarks share: the corpus, and first runs on it."""

import json
import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import corpus
from benchmarks.timing import OLCLASSIFY, Cost, measure
from olclassify.demo import DATE, write_dump
from tests.mariadb import MariaDB

_TRAINING = ("plan", "features", "folds", "train", "calibrate", "finish")


@dataclass(frozen=True)
class Home:
    """A home, and the folder and settings that its runs take."""

    path: Path
    folder: Path
    settings: tuple[str, ...] = ()
    local_texts: bool = True

    def command(self, *arguments: object) -> list[str]:
        local = [f"dumps={self.folder}", *[f"texts={self.folder}/texts"] * self.local_texts]
        settings = (f"--set={setting}" for setting in [*local, *self.settings])
        return [str(OLCLASSIFY), f"--home={self.path}", *settings, *map(str, arguments)]

    def clear(self) -> "Home":
        shutil.rmtree(self.path, ignore_errors=True)
        return self

    def stage_seconds(self) -> dict[str, float]:
        """The first run's core seconds, shared among its stages by the time that their tasks took."""
        taken = dict(
            self.sql("SELECT stage, SUM(seconds) FROM steps WHERE run = (SELECT MIN(id) FROM runs) GROUP BY 1")
        )
        return {stage: own * self.first_run().cpu_seconds / sum(taken.values()) for stage, own in taken.items()}

    def training_seconds(self) -> float:
        return sum(seconds for stage, seconds in self.stage_seconds().items() if stage in _TRAINING)

    def first_run(self) -> Cost:
        if not (self.path / "cost").exists():
            (self.path / "cost").write_text(
                json.dumps(measure(*self.clear().command("run"), stdout=subprocess.DEVNULL))
            )
        return Cost(*json.loads((self.path / "cost").read_text()))

    def json(self, *arguments: object) -> list[Any]:
        return list(map(json.loads, subprocess.check_output(self.command(*arguments)).splitlines()))

    def outcome(self) -> tuple[Any, ...]:
        """What must not depend on faults, databases or machines."""
        return self.json("predictions"), self.json("status", "--json")[0]["scans"], self.json("stats", "--json")

    def sql(self, query: str) -> list[Any]:
        with closing(sqlite3.connect(self.path / "olclassify.sqlite")) as db:
            return db.execute(query).fetchall()


@dataclass(frozen=True)
class Bench:
    folder: Path
    answers: Path
    work: Path
    ocr: Path | None
    class_counts: Path | None = None
    sizes: tuple[int, ...] = ()
    databases: tuple[str, ...] = ()

    def trained(self, model: str = "ensemble") -> Home:
        home = Home(self.work / model, self.folder, (f"model={model}",))
        home.first_run()
        return home

    def trained_on_records(self, model: str = "ensemble") -> Home:
        home = Home(self.work / f"records-{model}", self.folder, (f"model={model}", "records=true"), local_texts=False)
        home.first_run()
        return home

    def sample(self, books: int = 300) -> Path:
        """A small corpus, for what takes many runs."""
        folder = self.work / "sample"
        if not (folder / "texts").exists():
            scanned = [edition for edition in corpus.editions(self.folder) if "ocaid" in edition]
            write_dump(folder, "editions", DATE, scanned[:: len(scanned) // books][:books])
            (folder / "texts").symlink_to(self.folder / "texts")
        return folder

    @contextmanager
    def mariadb(self, host: str = "127.0.0.1") -> Iterator[MariaDB]:
        with tempfile.TemporaryDirectory(dir=self.work) as folder:
            server = MariaDB(folder, host)
            try:
                yield server
            finally:
                server.stop()
