"""A JPEG that lacks its end marker, which some cameras and mail gateways drop."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

_END, _SCAN, _PROGRESSIVE = b"\xff\xd9", b"\xff\xda", b"\xff\xc2"
# Coded data for a decoder that wants more, whichever restart marker it waits for.
_FILLER = b"".join(b"\xa5\x5a" * 32 + bytes([0xFF, 0xD0 + n % 8]) for n in range(9))
_COEFFICIENTS = 64
# Any but a restart marker, which belongs to its scan.
MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")


def lacks_end(content: bytes) -> bool:
    return all(marker != _END for marker, _ in _segments(content))


def with_end(content: bytes, decode: Callable[[bytes], NDArray[Any]]) -> bytes:
    """Raises if pixels are missing too, which libjpeg would fill with grey and not say.

    None is missing if the picture stays the same whatever follows its last byte.
    """
    # A download that broke off leaves zeros, which would decode.
    coded = content[: len(content.rstrip(b"\0")) + 2].removesuffix(b"\xff")
    if _lacks_scans(coded) or not np.array_equal(
        decode(coded + _END), decode(coded + _FILLER + _END)
    ):
        raise EOFError("The picture is cut short.")
    return coded + _END


def _lacks_scans(content: bytes) -> bool:
    """A progressive picture needs the last bit of every coefficient (T.81 B.2.3 and G.1.1)."""
    lacking = 0
    for marker, body in _segments(content):
        if marker == _PROGRESSIVE:
            lacking = _COEFFICIENTS * body[5]
        elif marker == _SCAN and not body[-1] & 15:
            lacking -= body[0] * (body[-2] - body[-3] + 1)
    return lacking > 0


def _segments(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each marker with its body, so that a thumbnail's markers are passed over."""
    place = 2
    while found := MARKER.search(content, place):
        start = found.end()
        place = start + int.from_bytes(content[start : start + 2])
        yield found[0], content[start + 2 : place]
