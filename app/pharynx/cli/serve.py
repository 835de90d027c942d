"""`pharynx serve` and `pharynx worker`."""

import gc
import shlex
import signal
import socket
import sys
import tempfile
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pharynx.cli.modes import private_settings
from pharynx.errors import PharynxError
from pharynx.settings import Settings

if TYPE_CHECKING:
    from pharynx.services.service import Service

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")]


def serve(context: typer.Context, host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Serve the web pages and the HTTP API, with a worker in the same process."""
    import uvicorn

    from pharynx.demo import seed
    from pharynx.services.delivery.dispatcher import delivering
    from pharynx.services.service import running
    from pharynx.web.app import create_app

    settings = private_settings(context)
    # uvicorn raises the signal again once it has drained, and the worker must drain too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with _listen(host, port) as listener, running(settings) as service, delivering(service):
        # Uploads are spooled on the disk that is budgeted, and encrypted if the site's data is.
        tempfile.tempdir = str(settings.data_dir)
        if settings.demo and not seed.is_filled(settings):
            print("Analysing the demo's samples. This happens only once.", flush=True)
            seed.fill(service)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        name = "The Pharynx demo, which is not for patients," if settings.demo else "Pharynx"
        print(f"{name} is at {url} and keeps its data in {settings.data_dir}", flush=True)
        print(_how_to_sign_in(service, url), flush=True)
        if not service.store.keys.active():
            print(_how_to_get_a_key(settings, url), flush=True)
        config = uvicorn.Config(
            create_app(service), log_config=None, access_log=False, lifespan="off", ws="none"
        )
        # The garbage collector would stop a request for 0.1 s to scan what was loaded at startup,
        # and by default it runs twenty times while one page of records is built.
        gc.collect()
        gc.freeze()
        gc.set_threshold(20_000)
        uvicorn.Server(config).run([listener])


def worker(context: typer.Context) -> None:
    """Run analyses for the servers that use the same store."""
    from pharynx.jobs.worker import Worker
    from pharynx.store.store import Store

    settings, stopping = private_settings(context), threading.Event()
    if not settings.analysers:
        raise PharynxError("bad_start", "A worker needs PHARYNX_ANALYSERS to be at least 1.")
    for ending in signal.SIGINT, signal.SIGTERM:
        signal.signal(ending, lambda *_: stopping.set())
    running = Worker(settings, Store(settings))
    running.start()
    print(f"Pharynx is working on the data in {settings.data_dir}", flush=True)
    stopping.wait()
    running.stop()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise PharynxError("bad_address", f"Cannot listen there: {error.strerror}.") from error
    # asyncio sets this only on sockets of its own; without it, a response waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _how_to_sign_in(service: "Service", url: str) -> str:
    from pharynx.services.auth.accounts import DEMO_LOGIN, Accounts
    from pharynx.web.links import demo_link, first_admin_link

    accounts = Accounts(service.store)
    if service.settings.demo:
        password = accounts.demo_password()
        return (
            f"\nOpen this link, which signs you in:\n\n  {url}{demo_link(password)}\n\n"
            f"Until the next start, the user name is {DEMO_LOGIN} and the password is {password}"
        )
    if secret := accounts.link_for_first_admin():
        link = (service.settings.public_url or url) + first_admin_link(secret)
        return f"\nOpen this one-time link to create the administrator:\n\n  {link}"
    return "Open that address to sign in."


def _how_to_get_a_key(settings: Settings, url: str) -> str:
    """The commands, not a key: what a server prints ends up in logs."""
    data_dir = settings.data_dir.parent if settings.demo else settings.data_dir
    folder, program = (shlex.quote(str(Path(p).absolute())) for p in (data_dir, sys.argv[0]))
    pharynx = f"PHARYNX_DATA_DIR={folder} {program}{' demo' if settings.demo else ''}"
    return (
        "\nA program needs a key, and there is none yet. In another terminal:\n\n"
        f"  KEY=$({pharynx} keys create first --role admin)\n"
        f'  curl -H "Authorization: Bearer $KEY" -F file=@film.jpg {url}/v1/analyses/cephalogram\n'
    )
