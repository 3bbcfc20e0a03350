"""A throwaway MariaDB server."""

import os
import shutil
import socket
import subprocess
import time
import uuid

import pymysql

SERVER = shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class MariaDB:
    def __init__(self, folder, host="127.0.0.1"):
        self.host, self.port = host, free_port()
        as_root = ["--user=root"] * (os.geteuid() == 0)
        self._options = ["--no-defaults", f"--datadir={folder}/data", f"--tmpdir={folder}", *as_root]
        subprocess.run(["mariadb-install-db", *self._options, "--skip-test-db"], check=True, capture_output=True)
        self.start()

    def start(self):
        network = [f"--port={self.port}", f"--bind-address={self.host}", "--socket=server.sock", "--skip-name-resolve"]
        self._process = subprocess.Popen(
            [SERVER, *self._options, *network, "--skip-grant-tables"], stderr=subprocess.DEVNULL
        )
        for _ in range(600):
            try:
                return self.execute("SELECT 1")
            except pymysql.OperationalError:
                time.sleep(0.1)
        raise RuntimeError("MariaDB did not start")

    def stop(self):
        self._process.kill()
        self._process.wait()

    def execute(self, statement):
        with (
            pymysql.connect(host=self.host, port=self.port, user="tester") as connection,
            connection.cursor() as cursor,
        ):
            cursor.execute(statement)
            return cursor.fetchall()

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        self.execute(f"CREATE DATABASE {name}")
        return f"mysql://tester@{self.host}:{self.port}/{name}"
