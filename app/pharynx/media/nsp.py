"""The samples of a Kay CSL file. FFmpeg reads all its chunks, and their headers, as one channel."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_FILE_HEADER, _CHUNK_HEADER, _BLOCK = 12, 8, 2**18
_SAMPLES, _INTERLEAVED = re.compile(rb"SDA_|SD_[AB2-8]|SDAB"), b"SDAB"
_CHUNK = re.compile(rb"[A-Z][A-Z\d_ ]{3}")


def seconds(path: Path, rate: int) -> float:
    return max(map(len, _channels(path))) / rate


def count(path: Path) -> int:
    return len(_channels(path))


def blocks(path: Path) -> Iterator[NDArray[np.float32]]:
    """With a row for each channel."""
    channels = _channels(path)
    if len(set(map(len, channels))) > 1:
        raise EOFError("A channel is cut short.")
    for start in range(0, len(channels[0]), _BLOCK):
        block = np.array([one[start : start + _BLOCK] for one in channels], np.float32)
        yield block / np.float32(2**15)


def _channels(path: Path) -> list[NDArray[np.int16]]:
    content, place = np.memmap(path, np.uint8, "r"), _FILE_HEADER
    channels: list[NDArray[np.int16]] = []
    while len(header := bytes(content[place : place + _CHUNK_HEADER])) == _CHUNK_HEADER:
        start, size = place + _CHUNK_HEADER, int.from_bytes(header[4:], "little")
        place = start + size + size % 2
        if _SAMPLES.match(header):
            # A recorder that dies leaves samples beyond the size that it last wrote.
            if len(content) - place > 512 and not _CHUNK.match(bytes(content[place : place + 4])):
                place = len(content)
            width, data = 2 if header.startswith(_INTERLEAVED) else 1, content[start:place]
            whole = data[: len(data) - len(data) % (2 * width)]
            channels += list(whole.view("<i2").reshape(-1, width).T)
        elif not _CHUNK.match(header):
            break
    return channels
