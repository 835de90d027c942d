"""The JPEG family's codestreams, with their coded pixels untouched."""

from pharynx.media.jpeg_end import MARKER

START, _END = b"\xff\xd8", b"\xff\xd9"
_SCAN = 0xDA
# Frame headers, tables, scans and line counts (T.81 B.1.1.3), and JPEG-LS's own two (T.87 C.1.1).
_CODING = {*range(0xC0, 0xD0), *range(0xDA, 0xE0), 0xF7, 0xF8}
# These say how the colours are coded. A thumbnail or text may follow their fixed part.
_FIXED = {(0xE0, b"JFIF"): 12, (0xEE, b"Adob"): 12, (0xE8, b"mrfx"): 5}

_J2K_START = b"\xff\x4f\xff\x51"
_J2K_COMMENT, _J2K_TILE, _J2K_DATA = b"\xff\x64", b"\xff\x90", b"\xff\x93"


def segment(marker: int, body: bytes) -> bytes:
    return bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2) + body


def strip_jpeg(content: bytes, added: bytes = b"") -> bytes:
    """Of JPEG or JPEG-LS. It ends with the first picture, as phones append others and a video."""
    headers: list[bytes] = []
    coded: list[bytes] = []
    place, scanning = len(START), False
    while found := MARKER.search(content, place):
        if scanning:
            coded.append(content[place : found.start()])
        if found[0] == _END:
            return b"".join([START, *headers, added, *coded, _END])
        marker, start = found[0][1], found.end()
        place = start + int.from_bytes(content[start : start + 2])
        body, scanning = content[start + 2 : place], marker == _SCAN
        if marker in _CODING:
            coded.append(segment(marker, body))
        elif size := _FIXED.get((marker, body[:4])):
            no_thumbnail = bytes(2) if body.startswith(b"JFIF") else b""
            headers.append(segment(marker, body[:size] + no_thumbnail))
    raise ValueError("The picture has no end.")


def strip_jpeg_2000(content: bytes) -> bytes:
    """Comments are zeroed, not cut, as other markers state the lengths around them (T.800 A.4)."""
    stream = bytearray(content[content.index(_J2K_START) :])
    place = tile_end = 2
    while (marker := stream[place : place + 2]) != _END:
        if marker == _J2K_DATA:
            # The last tile need not state its length.
            place = tile_end if tile_end > place else stream.index(_END, place)
            continue
        size = int.from_bytes(stream[place + 2 : place + 4])
        if size < 2:
            raise ValueError("The picture has no end.")
        if marker == _J2K_TILE:
            tile_end = place + int.from_bytes(stream[place + 6 : place + 10])
        elif marker == _J2K_COMMENT:
            stream[place + 4 : place + 2 + size] = bytes(size - 2)
        place += 2 + size
    return bytes(stream[: place + 2])
