import gzip
import random
import re
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import requests
from luigi.rpc import RemoteScheduler

from olclassify import demo
from tests.mariadb import SERVER, MariaDB, free_port
from tests.program import Program


@pytest.fixture
def clean(first_night):
    return Program(first_night / "home")("predictions")


def wait_for(process, words):
    return any(words in line for line in process.stderr)


def test_a_run_killed_again_and_again_ends_as_a_clean_one(tmp_path, services, clean):
    services.stock(demo.books()).publish(demo.DATE).faults = 0.3
    program, rng = Program(tmp_path / "home", services.url, workers=2, shard_size=10), random.Random(0)
    for stage in ("Storing works", "Fetching texts", "Counting n-grams", "Training", "Model", "Classifying", "Listing"):
        process = program.start("run")
        assert wait_for(process, stage), stage
        time.sleep(rng.random() / 50)
        process.kill()  # the parent alone: its workers must follow by themselves
        process.communicate()
        assert process.returncode == -signal.SIGKILL, stage
    program("run")
    assert program("predictions") == clean
    assert program.json("status")[0]["scans"] == {"counted": 100, "waiting": 0}
    assert len(list((program.home / "site/similar").glob("*/*.json"))) == 100


@pytest.mark.skipif(not SERVER, reason="mariadbd is not installed")
def test_a_database_that_dies_in_mid_run(tmp_path, first_night, clean):
    library, server = first_night / "library", MariaDB(tmp_path)
    program = Program(
        tmp_path / "home", database=server.new_database(), dumps=library, texts=library / "texts", shard_size=10
    )
    try:
        process = program.start("run")
        assert wait_for(process, "Counting n-grams, part 3")
        server.stop()
        assert process.communicate()[1].splitlines()[-1].startswith("olclassify: Cannot use the database")
        server.start()
        program("run")
        assert program("predictions") == clean
    finally:
        server.stop()


@pytest.fixture
def luigid(tmp_path):
    (tmp_path / "luigi.cfg").write_text(
        "[scheduler]\nworker_disconnect_delay=4\nretry_delay=1\nprune_on_get_work=true\n"
    )
    port = free_port()
    command = [Path(sys.executable).with_name("luigid"), "--address=127.0.0.1", f"--port={port}", "--state-path=state"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        with requests.Session() as session:
            session.mount(
                "http://", requests.adapters.HTTPAdapter(max_retries=requests.adapters.Retry(9, backoff_factor=0.1))
            )
            session.get(f"http://127.0.0.1:{port}/api/graph")
        yield f"http://127.0.0.1:{port}"
        process.kill()


def test_three_workers_under_luigid_survive_the_loss_of_one(tmp_path, first_night, mariadb, luigid, clean):
    library = first_night / "library"
    program = Program(
        tmp_path / "home", database=mariadb.new_database(), dumps=library, texts=library / "texts", shard_size=5
    )
    doomed = program.start("run", "--scheduler", luigid)
    assert wait_for(doomed, "Counting n-grams, part 2")
    doomed.kill()
    # The worst moment to die is after a task's work is stored, but before luigid hears of it.
    scheduler = RemoteScheduler(luigid)
    done = next(task for task in scheduler.task_list("DONE", "") if task.startswith("CountNgrams"))
    scheduler.add_task(worker="dead", task_id=done, status="RUNNING")
    workers = [program.start("run", "--scheduler", luigid) for _ in range(2)]
    logs = [worker.communicate(timeout=200)[1] for worker in workers]
    assert [worker.returncode for worker in workers] == [0, 0], logs
    assert all(" books (" in log for log in logs), "both did some of the work"
    assert program("predictions") == clean
    assert len(program.json("status")[0]["runs"]) == 1


def test_a_task_that_always_fails_under_luigid_ends_the_run(program, tmp_path, luigid, mariadb):
    program.settings["database"] = mariadb.new_database()
    demo.write_dump(tmp_path, "editions", demo.DATE, [next(iter(demo.books()))[0] | {"ocaid": None}])
    alone = program.fails("run", "--dumps", tmp_path)
    assert program.fails("run", "--dumps", tmp_path, "--scheduler", luigid) == alone


def capped(kind, size):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (size, size))}


def test_a_disk_that_takes_no_more(tmp_path, first_night, clean):
    program = Program(tmp_path / "home", dumps=first_night / "library", texts=first_night / "library/texts")
    for size in (50_000, 600_000):
        process = program.start("run", **capped(resource.RLIMIT_FSIZE, size))
        said = process.communicate()[1]
        assert process.returncode == 1
        assert re.match("olclassify: .*(disk|File too large)", said.splitlines()[-1]), said
    program("run")
    assert program("predictions") == clean


def test_monstrous_texts_and_rows_under_a_memory_cap(trained, services):
    texts = {
        "huge": b"fern " * 40_000_000,
        "oneline": b"fern " * 10_000_000,
        "longest": b"of the fern a1 " * 2_100_000,
        "binary": random.Random(0).randbytes(1_000_000),
        "bomb": b"fern",
    }
    for n, (scan, text) in enumerate(texts.items(), 901):
        key = f"/books/OL{n}M"
        services.records[key] = services.records["/books/OL9M"] | {"key": key, "ocaid": scan, "works": []}
        services.add_text(scan, text)
    bomb = gzip.compress(gzip.compress(bytes(100_000_000), 1) * 50)  # 5 GB
    services.scripts["GET", "/node/bomb/bomb_djvu.txt"] = 200, bomb, {"Content-Encoding": "gzip, gzip"}
    services.publish("2026-02-28")
    nested = b'/type/edition\t/books/OL999M\t1\t2026-02-01\t{"title":' + b"[" * 10_000 + b"]" * 10_000 + b"}\n"
    services.files["ol_dump_2026-02-28"]["ol_dump_editions_2026-02-28.txt.gz"] += gzip.compress(nested)

    process = trained.start("run", **capped(resource.RLIMIT_DATA, 2 * 10**9))
    said = process.communicate()[1]
    assert process.returncode == 0, said
    assert trained.json("status")[0]["scans"] == {"counted": 101, "too large": 3, "not text": 1, "waiting": 0}
    assert trained.last_run()["skipped"]["bad row"] == 1
