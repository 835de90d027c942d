"""`pharynx dicom-listen`."""

import signal
import threading

import typer

from pharynx.cli.modes import private_settings
from pharynx.cli.serve import Host, Port
from pharynx.errors import PharynxError


def dicom_listen(context: typer.Context, host: Host = "127.0.0.1", port: Port = 11112) -> None:
    """Receive images from a PACS or a modality, with a worker in the same process."""
    from pharynx.integrations.listener import Listener
    from pharynx.services.ingest.dicom import DicomIngest
    from pharynx.services.service import running

    settings, stopping = private_settings(context), threading.Event()
    if not settings.dicom_callers:
        raise PharynxError(
            "bad_start",
            "List the senders in PHARYNX_DICOM_CALLERS, such as `PACS@10.0.0.5,CEPH@10.0.1.0/24`.",
        )
    for ending in signal.SIGINT, signal.SIGTERM:
        signal.signal(ending, lambda *_: stopping.set())
    with running(settings) as service:
        listener = Listener(settings, DicomIngest(service), host, port)
        print(
            f"Pharynx is listening as {settings.dicom_title} on {host}, port {listener.port}"
            f"{', with TLS' if settings.dicom_certificate else ''}",
            flush=True,
        )
        stopping.wait()
        listener.stop()
