"""Real servers on loopback, for the tests and the benchmarks."""

import itertools
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import httpx


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    """A server of its own, in a temporary folder."""

    @staticmethod
    def is_installed():
        if not (shutil.which("initdb") and shutil.which("pg_config") and find_spec("psycopg")):
            return False
        shared = subprocess.check_output(["pg_config", "--sharedir"], text=True).strip()
        return Path(shared, "extension", "vector.control").exists()

    def __init__(self, *settings, within=None):
        self.folder, self.port = Path(tempfile.mkdtemp(dir=within)), free_port()
        self._numbers = itertools.count()
        # It refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "-U", "reid", "-A", "trust", "-E", "UTF8", "--no-sync")
        own = [f"port={self.port}", "listen_addresses='127.0.0.1'", "unix_socket_directories=''"]
        with open(self.folder / "postgresql.conf", "a") as file:
            file.write("\n".join([*own, *settings, ""]))
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        self._run("pg_ctl", "-w", "-l", os.devnull, "start")

    def crash(self):
        self._run("pg_ctl", "-w", "-m", "immediate", "stop", check=False)

    def new_database(self):
        import psycopg

        server, name = f"postgresql://reid:secret@127.0.0.1:{self.port}", f"g{next(self._numbers)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program, *arguments, check=True):
        command = [program, "-D", self.folder, *arguments]
        subprocess.run(command, user=self._user, cwd="/", check=check, stdout=subprocess.DEVNULL)


class Service:
    """`reid serve` in a process of its own. A later start on a gallery needs its `tokens`."""

    def __init__(self, location, *options, tokens=None, **process):
        command = [sys.executable, "-m", "reid_plugins", "serve", "-g", location, "--port", 0]
        command = list(map(str, [*command, *options, "--json"]))
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, **process)
        with self.process.stdout as output:
            started = json.loads(output.readline())
        self.url, self.tokens = started["url"], started["tokens"] or tokens
        self.admin, self.reader = self.client("admin"), self.client("read")
        # It gives its address before it has opened the gallery.
        self.reader.get("/health")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.admin.close()
        self.reader.close()
        self.process.terminate()
        self.process.wait(30)

    def client(self, role=None):
        headers = {"Authorization": f"Bearer {self.tokens[role]}"} if role else {}
        return httpx.Client(
            base_url=self.url, headers=headers, timeout=300, trust_env=False, verify=False
        )
