"""Pictures that are not DICOM."""

import struct
from pathlib import Path

from PIL import ExifTags, Image

from pharynx.media.deidentify.jpeg import segment, strip_jpeg
from pharynx.media.picture import Picture
from pharynx.media.raster import EXIF_TRANSPOSES

_EXIF, _ICC, _ICC_CHUNK = 0xE1, 0xE2, 65_000
# The rest of a profile names its maker, its device and its day.
_COLOUR_TAGS = {
    *(colour + part for colour in (b"r", b"g", b"b") for part in (b"XYZ", b"TRC")),
    *(table + intent for table in (b"A2B", b"B2A") for intent in (b"0", b"1", b"2")),
    *(b"kTRC", b"wtpt", b"bkpt", b"chad", b"cicp"),
}
_ICC_HEADER, _ICC_ENTRY = 128, struct.Struct(">4sII")


def write_jpeg(source: Path, target: Path) -> None:
    with Image.open(source, formats=["JPEG"]) as image:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
        profile = _strip_profile(image.info.get("icc_profile"))
    added = b""
    if orientation in EXIF_TRANSPOSES:
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = int(orientation)
        added += segment(_EXIF, exif.tobytes())
    chunks = [profile[at : at + _ICC_CHUNK] for at in range(0, len(profile), _ICC_CHUNK)]
    for number, chunk in enumerate(chunks, 1):
        added += segment(_ICC, b"ICC_PROFILE\0" + bytes([number, len(chunks)]) + chunk)
    target.write_bytes(strip_jpeg(source.read_bytes(), added))


def write_png(picture: Picture, target: Path) -> None:
    density = {} if picture.pixel_aspect == 1 else {"dpi": (1e4 * picture.pixel_aspect, 1e4)}
    profile = _strip_profile(picture.colour_profile)
    Image.fromarray(picture.pixels).save(
        target, "PNG", compress_level=3, icc_profile=profile, **density
    )


def _strip_profile(profile: bytes | None) -> bytes:
    """An ICC profile (ICC.1, clause 7). Nothing for a broken one, which readers ignore."""
    if not profile or profile[36:40] != b"acsp":
        return b""
    count = int.from_bytes(profile[_ICC_HEADER : _ICC_HEADER + 4])
    table = profile[_ICC_HEADER + 4 :][: count * _ICC_ENTRY.size]
    if len(table) < count * _ICC_ENTRY.size:
        return b""
    tags = {
        name: profile[offset : offset + size]
        for name, offset, size in _ICC_ENTRY.iter_unpack(table)
        if name in _COLOUR_TAGS
    }
    start, entries, values = _ICC_HEADER + 4 + len(tags) * _ICC_ENTRY.size, b"", b""
    for name, value in tags.items():
        entries += _ICC_ENTRY.pack(name, start + len(values), len(value))
        values += value + bytes(-len(value) % 4)
    header = bytearray((start + len(values)).to_bytes(4).ljust(_ICC_HEADER, b"\0"))
    # The version, class and colour spaces; the signature; the intent and the illuminant.
    for kept in slice(8, 24), slice(36, 40), slice(64, 80):
        header[kept] = profile[kept]
    return bytes(header) + len(tags).to_bytes(4) + entries + values
