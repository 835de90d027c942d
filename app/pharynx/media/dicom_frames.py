"""How many frames a DICOM object holds, and where. Its header may understate them."""

import io
from typing import BinaryIO, cast

import pydicom
from pydicom import Dataset, uid
from pydicom.encaps import parse_basic_offsets, parse_fragments

from pharynx.media.dicom_numbers import BadElementError, number

_IMPLICIT_HEADER, _EXPLICIT_HEADER = 8, 12
# JPEG and JPEG-LS; JPEG 2000, bare and boxed.
_FRAME_STARTS = b"\xff\xd8\xff", b"\xff\x4f\xff\x51", b"\0\0\0\x0cjP  "


def frame_count(dataset: Dataset) -> int:
    return max(1, int(number(dataset, "NumberOfFrames") or 1))


def count_stored_frames(file: BinaryIO, dataset: Dataset) -> int:
    """As declared, or more if the pixel data holds more."""
    syntax, declared = dataset.file_meta.TransferSyntaxUID, frame_count(dataset)
    if not syntax.is_transfer_syntax or syntax in uid.MPEGTransferSyntaxes:
        return declared
    if not syntax.is_encapsulated:
        return max(declared, _native_frames(file, dataset))
    items, _ = fragments(file)
    if len(items) <= declared:
        return declared
    is_rle = syntax in uid.RLETransferSyntaxes
    held = sum(_begins_frame(file, item, is_rle) for item in items)
    if declared < held < len(items):
        # The decoder would go by an offset table that lacks the further frames.
        raise BadElementError("NumberOfFrames", f"says {declared}, but the file holds {held}")
    return max(declared, held)


def frame_offsets(file: BinaryIO, dataset: Dataset) -> tuple[list[int], list[int]] | None:
    """Old devices write offset tables that are a byte out, so the fragments are counted."""
    items, lengths = fragments(file)
    if len(items) != frame_count(dataset):
        return None
    return [item - items[0] for item in items], lengths


def fragments(file: BinaryIO) -> tuple[list[int], list[int]]:
    """Where each item of the encapsulated pixel data lies, and its length (PS3.5 A.4)."""
    file.seek(0)
    pydicom.dcmread(file, stop_before_pixels=True, force=True)
    file.seek(_EXPLICIT_HEADER, io.SEEK_CUR)
    parse_basic_offsets(file)
    items, lengths = parse_fragments(file)[1], []
    for item in items:
        file.seek(item + 4)
        lengths.append(int.from_bytes(file.read(4), "little"))
    return items, lengths


def _begins_frame(file: BinaryIO, item: int, is_rle: bool) -> bool:
    file.seek(item + 4)
    length = int.from_bytes(file.read(4), "little")
    return length > 0 and (is_rle or file.read(8).startswith(_FRAME_STARTS))


def _native_frames(file: BinaryIO, dataset: Dataset) -> int:
    syntax = dataset.file_meta.TransferSyntaxUID
    file.seek(0)
    opened = pydicom.dcmread(file, stop_before_pixels=True, force=True)
    pixels = cast(BinaryIO, opened.buffer if syntax.is_deflated else file)
    element = pixels.read(_IMPLICIT_HEADER if opened.original_encoding[0] else _EXPLICIT_HEADER)
    is_little = syntax.is_little_endian
    size = int.from_bytes(element[-4:], "little" if is_little else "big")
    start = pixels.tell()
    size = min(size, pixels.seek(0, io.SEEK_END) - start)

    bits = dataset.Rows * dataset.Columns * dataset.SamplesPerPixel * dataset.BitsAllocated
    # Some files say YBR_FULL_422 and yet hold all three samples.
    is_halved = dataset.PhotometricInterpretation == "YBR_FULL_422"
    if is_halved and size * 8 // bits != frame_count(dataset):
        bits = bits * 2 // 3
    # A byte pads an odd length.
    return int(8 * size // bits) if bits > 8 else 0
