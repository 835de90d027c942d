"""Real servers of their own on loopback, for the tests and benchmarks of a shared store."""

import itertools
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg

from tests.harness import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    @staticmethod
    def program():
        """Debian keeps it off the PATH."""
        places = [os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
        return shutil.which("postgres", path=os.pathsep.join(places))

    def __enter__(self):
        self._folder, self._names = Path(tempfile.mkdtemp()), itertools.count()
        self.port, self.password = free_port(), secrets.token_hex(8)
        self._options = {"cwd": self._folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # it refuses to run as root
            self._options["user"] = "nobody"
            shutil.chown(self._folder, "nobody")
        (self._folder / "password").write_text(self.password)
        initdb = Path(self.program()).resolve().with_name("initdb")
        flags = "--no-sync --no-locale -E UTF8 -A scram-sha-256 -U pharynx --pwfile password data"
        subprocess.run([initdb, *flags.split()], check=True, **self._options)
        self.start()
        return self

    def start(self):
        # A zone far from UTC, which must not show in any stored time.
        flags = f"-D data -h 127.0.0.1 -p {self.port} -k {self._folder} -c timezone=Asia/Tokyo"
        self._process = psutil.Popen(
            [self.program(), *flags.split()], stderr=subprocess.DEVNULL, **self._options
        )
        eventually(self._answers)

    def kill(self):
        self._process.suspend()
        processes = [*self._process.children(), self._process]
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._process.wait()
        eventually(lambda: not any(map(_is_at_work, processes)))

    def new_database(self):
        name = f"site{next(self._names)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql://pharynx:{self.password}@127.0.0.1:{self.port}/{name}"

    def _answers(self):
        assert self._process.poll() is None, "PostgreSQL did not start"
        with suppress(psycopg.OperationalError), psycopg.connect(self._url("postgres")):
            return True

    def __exit__(self, *_):
        self._process.send_signal(signal.SIGQUIT)  # at once, but freeing its shared memory
        self._process.wait()
        shutil.rmtree(self._folder)


def _is_at_work(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
