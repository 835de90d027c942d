"""Sound files that were concatenated byte for byte, and that FFmpeg does not read as one."""

import mmap
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import Literal

from pharynx.errors import PharynxError
from pharynx.media import mp3

MAX_PARTS = 1000
_AMR = re.compile(rb"#!AMR(-WB)?\n")
# A file's start, with the size of the rest of it.
_SIZED: dict[str, tuple[re.Pattern[bytes], Literal["little", "big"]]] = {
    "wav": (re.compile(rb"(?s)RIFF(....)WAVE"), "little"),
    "aiff": (re.compile(rb"(?s)FORM(....)AIF[FC]"), "big"),
}


def parts(path: Path, container: str) -> list[bytes]:
    """The files, or none if it is one. `container` is FFmpeg's name for the first."""
    if container == "mp3":
        return mp3.joined_parts(path.read_bytes())
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        starts = list(islice(_starts(content, container), MAX_PARTS + 1))
        if len(starts) > MAX_PARTS:
            message = f"The file joins over {MAX_PARTS} recordings. Send each on its own."
            raise PharynxError("undecodable", message)
        return [content[a:b] for a, b in pairwise([*starts, len(content)])] if starts[1:] else []


def _starts(content: mmap.mmap, container: str) -> Iterator[int]:
    if container == "amr":
        yield from (found.start() for found in _AMR.finditer(content))
    elif container in _SIZED:
        start, order = _SIZED[container]
        found = start.match(content)
        while found:
            yield found.start()
            # A header within the stated size is content. Some writers count 8 bytes too many.
            size = int.from_bytes(found[1], order)
            found = start.search(content, max(found.end(), found.start() + size))
