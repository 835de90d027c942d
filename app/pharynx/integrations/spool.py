"""Puts an arriving DICOM object on disk, where pynetdicom would hold it in memory.

Its own option for that has no size limit, and leaves the file behind when a sender breaks off.
"""

import io
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from pynetdicom.association import Association
from pynetdicom.dimse import DIMSEServiceProvider
from pynetdicom.dimse_messages import DIMSEMessage
from pynetdicom.dsutils import create_file_meta, encode_file_meta
from pynetdicom.pdu_primitives import P_DATA

from pharynx.errors import PharynxError

PREAMBLE = bytes(128) + b"DICM"


class Spool(io.BytesIO):
    """A BytesIO only because pynetdicom checks for one. Its file has no name to leave behind."""

    def __init__(self, folder: Path, start: Callable[[], bytes], admit: Callable[[int], None]):
        self._folder, self._start, self._admit = folder, start, admit
        self._file: BinaryIO | None = None
        self._refusal: Exception | None = None

    def write(self, chunk: Any) -> int:
        """Once refused, the rest is dropped, as the sender reads a status only at its end."""
        if self._refusal is None:
            try:
                if self._file is None:
                    self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
                    self._file.write(self._start())
                self._admit(self._file.tell() + len(chunk))
                self._file.write(chunk)
            except Exception as error:
                self._refusal = error
                self.close()
        return len(chunk)

    def whole(self) -> BinaryIO:
        """As a DICOM file."""
        if self._refusal or self._file is None:
            raise self._refusal or PharynxError("empty_file", "The request holds no object.")
        return self._file

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # what a full disk did not take is not wanted either
                self._file.close()


class SpoolingMessages(DIMSEServiceProvider):
    def __init__(self, assoc: Association, folder: Path, admit: Callable[[int], None]) -> None:
        super().__init__(assoc)
        self._folder, self._admit = folder, admit

    def receive_primitive(self, primitive: P_DATA) -> None:
        if self.message is None:
            self.message = DIMSEMessage()
            self.message.data_set = Spool(self._folder, self._file_meta, self._admit)
        super().receive_primitive(primitive)

    def discard(self) -> None:
        """Frees the disk of an object that will never be whole."""
        if self.message and self.message.data_set:
            self.message.data_set.close()

    def _file_meta(self) -> bytes:
        assert self.message
        command, contexts = self.message.command_set, self.assoc.accepted_contexts
        context = next(c for c in contexts if c.context_id == self.message.context_id)
        meta = create_file_meta(
            sop_class_uid=command.AffectedSOPClassUID,
            sop_instance_uid=command.AffectedSOPInstanceUID,
            transfer_syntax=context.transfer_syntax[0],
        )
        return PREAMBLE + encode_file_meta(meta)
