"""MP3 files that were concatenated byte for byte."""

import re
from itertools import pairwise

# An ID3v2 tag's header, whose size has seven bits to a byte.
_TAG = re.compile(rb"ID3[\x02-\x04]\0[\0\x10\x20\x40\x80\xc0]([\0-\x7f]{4})")
_FRAME = re.compile(rb"(?s)(3DI.{7})?\0*\xff[\xe0-\xff]")


def joined_parts(content: bytes) -> list[bytes]:
    """The files, or none if it is one. FFmpeg takes a tag between two frames for damage."""
    starts, place = [0], 0
    while tag := _TAG.search(content, place):
        end = tag.end() + sum(byte << 7 * (3 - at) for at, byte in enumerate(tag[1]))
        is_tag = _FRAME.match(content, end) or _TAG.match(content, end)
        # One that follows another at once belongs to the same file.
        if is_tag and tag.start() > place:
            starts.append(tag.start())
        place = end if is_tag else tag.start() + 1
    return [content[a:b] for a, b in pairwise([*starts, len(content)])] if starts[1:] else []
