"""What sending and receiving DICOM share."""

import logging
import ssl
import warnings

from pynetdicom import _config

from pharynx.errors import PharynxError
from pharynx.settings.pacs import PacsSettings


def silence_libraries() -> None:
    """Their logs and warnings quote UIDs, header values and whatever else was received."""
    _config.LOG_HANDLER_LEVEL = "none"
    for name in "pynetdicom", "pydicom":
        logging.getLogger(name).propagate = False
    warnings.filterwarnings("ignore", module=r"py(net)?dicom\b")


def tls_context(settings: PacsSettings, purpose: ssl.Purpose) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(purpose, cafile=settings.dicom_authority)
        if settings.dicom_certificate:
            context.load_cert_chain(settings.dicom_certificate)
    except OSError as error:
        raise PharynxError(
            "bad_certificate",
            "PHARYNX_DICOM_CERTIFICATE must be a PEM file with a certificate and its key, and "
            "PHARYNX_DICOM_AUTHORITY one with certificates.",
        ) from error
    if settings.dicom_authority:
        context.verify_mode = ssl.CERT_REQUIRED
    return context
