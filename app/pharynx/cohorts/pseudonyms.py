"""Pseudonyms for ids. Ids can be guessed, so they are HMACs with a key that stays at the site."""

import hmac
import os
import re
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from pharynx.errors import PharynxError
from pharynx.settings import DATASET_KEY

_DIGITS = 16


def normalise_id(patient_id: str) -> str:
    """Without case, the zeros that Excel drops and the `.0` that pandas adds.

    To take two people for one is the safe side.
    """
    return re.sub(r"^0*(\d+?)(\.0+)?$", r"\1", patient_id.casefold())


def pseudonym(key: bytes, name: str) -> str:
    return hmac.new(key, name.encode(), "sha256").hexdigest()[:_DIGITS]


def exported_id(key: bytes, patient_id: str) -> str:
    return f"p{pseudonym(key, normalise_id(patient_id))}"


def fingerprint(key: bytes, patient_id: str) -> str:
    """The same for a patient's own id in a sheet and for their id in an export."""
    exported = re.fullmatch(f"p[0-9a-f]{{{_DIGITS}}}", person := normalise_id(patient_id))
    return pseudonym(key, person if exported else exported_id(key, person))


def site_key(data_dir: Path) -> bytes:
    """Made when it is first needed."""
    path = data_dir / DATASET_KEY
    try:
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, buffering=0) as draft:
                draft.write(secrets.token_bytes(32))
                os.fsync(draft.fileno())
                with suppress(FileExistsError):  # another run was first
                    path.hardlink_to(draft.name)
        key = path.read_bytes()
    except OSError as error:
        message = f"{path} cannot be used: {error.strerror}. Set PHARYNX_DATA_DIR to a folder."
        raise PharynxError("bad_data_dir", message) from error
    if len(key) < 32:
        raise PharynxError("bad_data_dir", f"{path} is damaged. Put it back, or delete it.")
    return key
