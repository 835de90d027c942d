"""Sends objects to the PACS. pydicom loads decoders, so this lives in a child process."""

import io
import ssl
from collections.abc import Sequence
from http import HTTPStatus

from pydicom import dcmread, uid
from pynetdicom.ae import ApplicationEntity
from pynetdicom.status import code_to_category

from pharynx.errors import PharynxError
from pharynx.integrations.dicom_network import tls_context
from pharynx.settings.pacs import PacsSettings, title_in

ANSWER_SECONDS = 30


class Pacs:
    def __init__(self, settings: PacsSettings) -> None:
        assert settings.pacs
        self._settings, self._url = settings, settings.pacs

    def store(self, files: Sequence[bytes]) -> None:
        """Raises unless the PACS has taken every one. One that it refuses holds up no other."""
        objects = [dcmread(io.BytesIO(file)) for file in files]
        ae = ApplicationEntity(self._settings.dicom_title)
        ae.connection_timeout = ae.acse_timeout = ae.dimse_timeout = ANSWER_SECONDS
        for dataset in objects:
            syntaxes = [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian]
            ae.add_requested_context(dataset.SOPClassUID, syntaxes)
        host, secure = str(self._url.host).strip("[]"), self._url.scheme == "dicom+tls"
        tls = (tls_context(self._settings, ssl.Purpose.SERVER_AUTH), host) if secure else None
        try:
            assoc = ae.associate(host, self._url.port or 0, None, title_in(self._url), tls_args=tls)
        except OSError as error:
            raise _failed("has a host name that is not known") from error
        if assoc.is_rejected:
            raise _failed(f"refuses the caller {ae.ae_title}, or has another AE title")
        if not assoc.is_established and not assoc.rejected_contexts:
            raise _failed("does not answer at its address, or one side's certificate is refused")
        accepted, faults = ({context.abstract_syntax for context in assoc.accepted_contexts}, [])
        for dataset in objects:
            name = dataset.SOPClassUID.name
            if dataset.SOPClassUID not in accepted:
                faults.append(f"does not accept {name}")
            elif not assoc.is_established or "Status" not in (
                answer := assoc.send_c_store(dataset)
            ):
                faults.append(f"gave no answer to {name}")
            # Not its comment, which may name the patient.
            elif code_to_category(answer.Status) not in ("Success", "Warning"):
                faults.append(f"answered {name} with status {answer.Status:04X}")
        assoc.release()
        if faults:
            raise _failed(" and ".join(faults))


def _failed(what: str) -> PharynxError:
    message = f"The PACS {what}. Check it, and PHARYNX_PACS."
    return PharynxError("pacs_failed", message, HTTPStatus.BAD_GATEWAY)
