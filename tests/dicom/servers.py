"""The listener, and real DICOM programs for it on loopback."""

import json
import subprocess
from contextlib import contextmanager, suppress

import httpx
from pydicom import uid
from pynetdicom import AE
from pynetdicom.sop_class import Verification

from tests.backends import free_port
from tests.dicom.objects import program
from tests.harness import Process, eventually


class ListenerProcess(Process):
    """Beside a server, which does the analysing."""

    def __init__(self, server, **settings):
        log = server.data_dir.with_name(f"listener-{id(self)}.log")
        arguments = ["dicom-listen", "--port", "0"]
        super().__init__(log, arguments, server.settings | {"analysers": 0} | settings)

    def start(self):
        self.port = int(self.launch(r"listening as .* port (\d+)")[1])
        return self


@contextmanager
def linked(port, title="PACS", **options):
    sender = AE(title)
    sender.dimse_timeout = sender.network_timeout = 120
    for sop_class in (
        Verification,
        uid.ComputedRadiographyImageStorage,
        uid.XRayRadiofluoroscopicImageStorage,
        uid.SecondaryCaptureImageStorage,
    ):
        sender.add_requested_context(sop_class)
    link = sender.associate("127.0.0.1", port, **options)
    yield link
    link.release()


def status_of(port, dataset, title="PACS"):
    with linked(port, title) as link:
        return link.send_c_store(dataset).Status


class Orthanc:
    def __init__(self, folder):
        self._folder, self.port, self._http_port = folder, free_port(), free_port()
        self.http = httpx.Client(
            base_url=f"http://127.0.0.1:{self._http_port}", timeout=120, trust_env=False
        )

    def start(self):
        settings = {
            "StorageDirectory": str(self._folder / "orthanc"),
            "HttpPort": self._http_port,
            "DicomPort": self.port,
            "DicomAet": "ORTHANC",
            "DicomCheckCalledAet": True,
            "DicomAlwaysAllowStore": False,
            "DicomCheckModalityHost": True,
            "DicomModalitiesInDatabase": True,
            "DefaultEncoding": "Utf8",
            "RemoteAccessAllowed": False,
        }
        (path := self._folder / "orthanc.json").write_text(json.dumps(settings))
        self._process = subprocess.Popen([program("Orthanc"), path], stderr=subprocess.DEVNULL)
        eventually(self._answers)

    def _answers(self):
        assert self._process.poll() is None, "Orthanc did not start"
        with suppress(httpx.TransportError):
            return self.http.get("/system").is_success

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.http.close()
        self._process.kill()
        self._process.wait()
