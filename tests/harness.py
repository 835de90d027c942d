"""Runs the real command and the real server, for tests and benchmarks."""

import io
import os
import re
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from unittest.mock import patch

import httpx
import psutil
from PIL import Image

from pharynx import logs
from pharynx.cli.main import main
from pharynx.roles import Role
from pharynx.settings import Settings
from pharynx.store.auth.keys import Keys
from pharynx.store.database.engine import open_database

PHARYNX = Path(sys.executable).with_name("pharynx")
UPLOAD = "/v1/analyses/cephalogram"
ASYNC = {"Prefer": "respond-async"}
# A server closes a connection after five idle seconds, and a request sent just then is lost.
CLIENT = {"timeout": 120, "trust_env": False, "limits": httpx.Limits(keepalive_expiry=2)}


def environment(**settings):
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name == "PHARYNX_DATA_DIR" or not name.startswith("PHARYNX_")
    }
    return inherited | {f"PHARYNX_{name.upper()}": str(value) for name, value in settings.items()}


def pharynx(*arguments, **settings):
    command = [PHARYNX, *map(str, arguments)]
    return subprocess.run(command, env=environment(**settings), capture_output=True, text=True)


def pharynx_here(*arguments, **settings):
    """The same in this process, which has done its imports. The log stays out of `stderr`."""
    command, stdout, stderr = ["pharynx", *map(str, arguments)], io.StringIO(), io.StringIO()
    with (
        patch.dict(os.environ, environment(**settings), clear=True),
        patch.object(sys, "argv", command),
        patch.object(logs, "configure"),
        redirect_stdout(stdout),
        redirect_stderr(stderr),
    ):
        try:
            main()
        except SystemExit as ending:
            status = ending.code
    if isinstance(status, str):
        print(status, file=stderr)
        status = 1
    return subprocess.CompletedProcess(command, status, stdout.getvalue(), stderr.getvalue())


def is_at_work(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def eventually(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


def encoded(image, format="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


BLANK = encoded(Image.new("L", (1000, 1200), 90))


def upload(client, content=BLANK, headers=None, name="film", **fields):
    return client.post(UPLOAD, files={"file": (name, content)}, data=fields, headers=headers)


def send(client, kind, path, noise=None, headers=None, **fields):
    files = {
        name: file.read_bytes() for name, file in {"file": path, "noise": noise}.items() if file
    }
    return client.post(f"/v1/analyses/{kind}", files=files, data=fields, headers=headers)


def finished(client, record_id):
    def read():
        record = client.get(f"/v1/analyses/{record_id}").json()
        return record["status"] not in ("queued", "running") and record

    return eventually(read)


class Process:
    """A `pharynx` that keeps running. It can be started again."""

    def __init__(self, log, arguments, settings):
        self._log, self._arguments, self.settings = log, arguments, settings

    def launch(self, greeting):
        with self._log.open("w") as log:
            self.process = psutil.Popen(
                [PHARYNX, *self._arguments],
                env=environment(**self.settings),
                stdout=log,
                stderr=log,
            )

        def greeted():
            assert self.process.poll() is None, self.log
            return re.search(greeting, self.log)

        return eventually(greeted)

    @property
    def log(self):
        return self._log.read_text()

    def analysers(self):
        """The children that have loaded models, which leaves out the one that reads headers."""
        return [
            child
            for child in self.process.children()
            if any("onnxruntime" in region.path for region in child.memory_maps())
        ]

    def stop(self):
        """The exit status after SIGTERM."""
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        for process in [self.process, *self.process.children()]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.kill()


class WorkerProcess(Process):
    def __init__(self, server, **settings):
        log = server.data_dir.with_name(f"worker-{id(self)}.log")
        super().__init__(log, ["worker"], server.settings | settings)

    def start(self):
        self.launch("is working")
        return self


class Server(Process):
    def __init__(self, folder, command="serve", **settings):
        settings = {"data_dir": folder / "data", **settings}
        super().__init__(folder / "log", [command, "--port", "0"], settings)
        self._command = command
        self.data_dir = folder / ("data/demo" if command == "demo" else "data")
        self._clients = []

    def start(self):
        found = self.launch(r"http://127.0.0.1:(\d+)")
        self.url, self.port = found[0], int(found[1])
        for client in self._clients:
            client.base_url = self.url
        self.anonymous = self._client({})
        works = self.settings.get("analysers") != 0
        eventually(lambda: self.anonymous.get("/readyz" if works else "/healthz").is_success)
        return self

    @property
    def store_settings(self):
        return Settings(data_dir=self.data_dir, database_url=self.settings.get("database_url"))

    def client(self, role="admin", name="tester"):
        engine = open_database(self.store_settings)
        key = Keys(engine).create(name, Role(role))
        engine.dispose()
        return self._client({"Authorization": f"Bearer {key}"})

    def run(self, *arguments, here=False):
        """A command on this server's data, under `demo` if the server is."""
        command = pharynx_here if here else pharynx
        return command(*["demo"] * (self._command == "demo"), *arguments, **self.settings)

    def _client(self, headers):
        client = httpx.Client(base_url=self.url, headers=headers, **CLIENT)
        self._clients.append(client)
        return client

    def __exit__(self, *_):
        for client in self._clients:
            client.close()
        super().__exit__()
