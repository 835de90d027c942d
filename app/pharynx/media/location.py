"""Removes GPS metadata from a photo or video. The coded pixels stay as they are."""

import io
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from PIL import ExifTags, Image

from pharynx.media import dicom

_PNG = b"\x89PNG\r\n\x1a\n"
_PNG_METADATA = b"eXIf", b"tEXt", b"zTXt", b"iTXt", b"zxIf"
# Each kind of TIFF header, with the layouts of an entry count and an offset.
_TIFFS = {b"II*\0": "<HI", b"MM\0*": ">HI", b"II+\0": "<QQ", b"MM\0+": ">QQ"}
_TYPE_BYTES = dict(enumerate((1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8), start=1))
_POINTER_TYPES, _LAST_GPS_TAG, _MAX_ENTRIES, _MAX_VALUE_BYTES = (4, 13, 16, 18), 31, 1000, 1024
_XMP = re.compile(rb"<rdf:RDF.{0,2000000}?(?:</rdf:RDF>|\Z)", re.DOTALL)
_GPS_PROPERTY = rb"[\w-]{1,40}:(?:gps\w*|\w{0,20}(?:latitude|longt?itude))"
_XMP_GPS = re.compile(
    rb"""\s%b\s*=\s*(?:"[^"]*"|'[^']*')|<(%b)(?:\s[^<>]*)?>.{0,2000}?</\1>"""
    % (_GPS_PROPERTY, _GPS_PROPERTY),
    re.DOTALL | re.IGNORECASE,
)
_MATROSKA_TAGS_CHECKSUM = re.compile(rb"\x12\x54\xc3\x67.{1,8}?(\xbf)\x84", re.DOTALL)
_ISO_6709 = re.compile(rb"[+-]\d{1,6}\.\d{2,20}[+-]\d{1,7}\.\d{2,20}(?:[+-][\d.]{1,20})?")
_DICOM_GPS = slice(0x0016_0070, 0x0016_008F)


def remove_location(path: Path, is_video: bool) -> None:
    original = path.read_bytes()
    content = bytearray(_without_dicom_gps(path) or original if dicom.is_dicom(path) else original)
    if content.startswith(_PNG):
        content = _strip_png(original)
    else:
        # Searched for, not walked to: phones nest further pictures and a video in one file.
        for magic, layout in _TIFFS.items():
            for start in _find_all(content, magic):
                with suppress(struct.error, OverflowError):  # most are chance matches
                    _remove_gps_directory(content, start, layout)
        for packet in list(_XMP.finditer(content)):
            _blank(content, list(_XMP_GPS.finditer(content, *packet.span())))
        if is_video or content.find(b"moov") >= 0:
            _remove_from_video(content)
    if content != original:
        with path.open("r+b") as file:
            file.write(content)
            file.truncate()


def _find_all(content: bytearray, text: bytes) -> Iterator[int]:
    place = -1
    while (place := content.find(text, place + 1)) >= 0:
        yield place


def _blank(content: bytearray, matches: list[re.Match[bytes]]) -> None:
    for start, end in (match.span() for match in matches):
        content[start:end] = b" " * (end - start)


def _remove_gps_directory(content: bytearray, start: int, layout: str) -> None:
    """From an Exif block or a TIFF file. Every other offset stays true."""
    order, count_code, offset_code = tuple(layout)
    count, offset = struct.Struct(order + count_code), struct.Struct(order + offset_code)
    entry = struct.Struct(f"{order}HH{offset_code * 2}")
    end = len(content)
    if content[start - 10 : start - 8] == b"\xff\xe1":
        # Editors leave stale offsets, which must not lead out of a JPEG's segment.
        end = start - 8 + int.from_bytes(content[start - 8 : start - 6])
    block = memoryview(content)[start:end]

    def entries(at: int) -> list[tuple[int, ...]]:
        places = range(at + count.size, len(block), entry.size)
        return [
            (place, *entry.unpack_from(block, place))
            for place in places[: min(count.unpack_from(block, at)[0], _MAX_ENTRIES)]
        ]

    def zero(at: int, size: int) -> None:
        if size <= _MAX_VALUE_BYTES and offset.size < at <= len(block) - size:
            block[at : at + size] = bytes(size)

    (first,) = offset.unpack_from(block, offset.size)
    listed = entries(first)
    for place, tag, kind, number, gps in listed:
        if tag == ExifTags.IFD.GPSInfo and kind in _POINTER_TYPES and number == 1:
            last = listed[-1][0] + entry.size + offset.size
            rest = bytes(block[place + entry.size : last])
            block[place : place + len(rest)] = rest
            count.pack_into(block, first, len(listed) - 1)
            for spot, tag, kind, number, value in entries(gps):
                if tag > _LAST_GPS_TAG or kind not in _TYPE_BYTES:
                    return
                if (size := _TYPE_BYTES[kind] * number) > offset.size:
                    zero(value, size)
                zero(spot, entry.size)
            return


def _remove_from_video(content: bytearray) -> None:
    if places := list(_ISO_6709.finditer(content)):
        _blank(content, places)
        for checksum in list(_MATROSKA_TAGS_CHECKSUM.finditer(content)):
            content[checksum.start(1)] = 0xEC  # now padding, since it no longer holds
    # 3GPP's location box.
    for place in _find_all(content, b"loci\0\0\0\0"):
        size = int.from_bytes(content[place - 4 : place])
        if 12 <= size <= min(_MAX_VALUE_BYTES, len(content) - place + 4):
            content[place : place + size - 4] = b"free".ljust(size - 4, b"\0")


def _strip_png(original: bytes) -> bytearray:
    """Its metadata may be compressed or in hexadecimal, so all goes but the orientation."""
    kept: list[bytes] = []
    place = len(_PNG)
    while place < len(original) and not (kept and kept[-1][4:8] == b"IEND"):
        end = place + 12 + int.from_bytes(original[place : place + 4])
        if original[place + 4 : place + 8] not in _PNG_METADATA:
            kept.append(original[place:end])
        place = end
    if len(_PNG) + sum(map(len, kept)) < len(original):
        with Image.open(io.BytesIO(original), formats=["PNG"]) as image:
            orientation = image.getexif().get(ExifTags.Base.Orientation)
        if orientation in range(2, 9):
            exif = Image.Exif()
            exif[ExifTags.Base.Orientation] = orientation
            body = b"eXIf" + exif.tobytes().removeprefix(b"Exif\0\0")
            kept.insert(1, (len(body) - 4).to_bytes(4) + body + zlib.crc32(body).to_bytes(4))
    return bytearray(b"".join([_PNG, *kept]))


def _without_dicom_gps(path: Path) -> bytes | None:
    dataset = dicom.open_dataset(path, header_only=False)
    if not dataset[_DICOM_GPS]:
        return None
    del dataset[_DICOM_GPS]
    dataset.save_as(saved := io.BytesIO())
    return saved.getvalue()
