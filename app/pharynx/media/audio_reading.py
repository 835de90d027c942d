"""Reads sound by its content, whatever the file is called."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from pharynx.errors import PharynxError
from pharynx.media import concatenated, nsp
from pharynx.media.audio import Audio
from pharynx.media.audio_packets import Block, decoded_blocks
from pharynx.media.channels import select_microphone
from pharynx.media.guards import UnnamedFile, check_file, damaged, sanitised_errors
from pharynx.media.limits import Limits

# FFmpeg also reads playlists, which would make it open other files and addresses.
CONTAINERS = (
    "aac,aiff,amr,asf,au,avi,caf,flac,matroska,mov,mp3,mpeg,mpegts,nistsphere,nsp,ogg,w64,wav,wv"
)
LOWEST_RATE, HIGHEST_RATE = 2000, 1_000_000
# RIFF's "source form", where a dataset's copy says how the recording was first coded.
SOURCE_TAG, _SOURCE = "ISRF", re.compile(r"decoded from (\w{1,32}), (lossy|lossless)")


def inspect_audio(path: Path, limits: Limits) -> None:
    """Refuses a file that its size, header or packets' times rule out, without decoding it."""
    with _opened(path, limits) as (container, streams):
        if container.format.name == "nsp":
            limits.check_audio_seconds(nsp.seconds(path, streams[0].rate))
        # Headers lie about length, so a long one is only a reason to count.
        elif (container.duration or 0) / av.time_base > limits.audio_seconds:
            ticks = sum(packet.duration or 0 for packet in container.demux(streams[0]))
            limits.check_audio_seconds(float(ticks * (streams[0].time_base or 0)))


def read_audio(path: Path, limits: Limits, channel: int | None = None) -> Audio:
    """That `channel`, or the microphone's. They are counted through all the sound tracks."""
    return select_microphone(_read_channels(path, limits), channel)


def read_stored_audio(path: Path, limits: Limits, channel: int, channels: int) -> Audio:
    """As a stored record describes it, so that its marks stay where they were."""
    # Up to 0.4.0, the channels of a Kay file were read end to end, as one.
    return _read_channels(path, limits, joins_chunks=channels == 1)[channel]


def read_background(path: Path, limits: Limits, channel: int, channels: int) -> Audio:
    """Through the microphone of its recording, if it has as many channels as that."""
    own = _read_channels(path, limits)
    return select_microphone(own, channel if len(own) == channels else None)


def _read_channels(path: Path, limits: Limits, joins_chunks: bool = False) -> list[Audio]:
    with _opened(path, limits) as (container, streams):
        tracks, is_chunked = len(streams), container.format.name == "nsp"
    by_chunk = is_chunked and not (joins_chunks and nsp.count(path) > 1)
    channels = _read_track(path, 0, limits, 0, by_chunk)
    for track in range(1, tracks):
        # A player, too, plays a file whose other tracks are of no use.
        with suppress(PharynxError):
            channels += _read_track(path, track, limits, sum(len(one.samples) for one in channels))
    if not channels:
        raise PharynxError("empty_file", "The file holds no sound. Record it again.")
    return channels


def _read_track(
    path: Path, number: int, limits: Limits, held: int, by_chunk: bool = False
) -> list[Audio]:
    """Its channels. `held` samples of other tracks count toward the limit."""
    with _opened(path, limits) as (container, streams):
        blocks: list[NDArray[np.float32]] = []
        count = rate = 0
        stream = streams[number]
        chunks = ((block, stream.rate) for block in nsp.blocks(path))
        for block, block_rate in chunks if by_chunk else _blocks(path, container, stream):
            if blocks and (len(block), block_rate) != (len(blocks[0]), rate):
                raise _mismatched_parts()
            blocks.append(block)
            count, rate = count + block.shape[1], block_rate
            limits.check_audio_seconds(count / rate)
            limits.check_audio_samples(held + count * len(block))
        codec = stream.codec_context.codec
        name, lossy = codec.canonical_name, not codec.lossless
        if source := _SOURCE.fullmatch(container.metadata.get(SOURCE_TAG, "")):
            name, lossy = source[1], lossy or source[2] == "lossy"
    if not count:
        return []
    rows = [np.concatenate([block[row] for block in blocks]) for row in range(len(blocks[0]))]
    if not LOWEST_RATE <= rate <= HIGHEST_RATE or not all(np.isfinite(row).all() for row in rows):
        raise damaged("recording")
    return [Audio(row, rate, name, lossy, 0, 1) for row in rows]


def _blocks(path: Path, container: InputContainer, stream: av.AudioStream) -> Iterator[Block]:
    if parts := concatenated.parts(path, container.format.name):
        for part in parts:
            with _container(io.BytesIO(part)) as own:
                # A record names one codec, and says by it whether the sound is lossy.
                if own.streams.audio[0].codec.name != stream.codec.name:
                    raise _mismatched_parts()
                yield from decoded_blocks(own, own.streams.audio[0])
    else:
        yield from decoded_blocks(container, stream)


def _mismatched_parts() -> PharynxError:
    return PharynxError(
        "undecodable",
        "The file joins recordings that differ in sample rate, coding or their number of "
        "channels. Send each on its own.",
    )


@contextmanager
def _opened(path: Path, limits: Limits) -> Iterator[tuple[InputContainer, list[av.AudioStream]]]:
    """The default track comes first, so a stored record's channel keeps its meaning."""
    check_file(path, "recording", limits.audio_megabytes)
    with path.open("rb") as file, _container(file) as container:
        best = container.streams.best("audio")
        readable = [stream for stream in container.streams.audio if stream.codec_context]
        if not readable:
            message = "The file has no sound track that Pharynx reads."
            raise PharynxError("no_sound", message, HTTPStatus.UNSUPPORTED_MEDIA_TYPE)
        with sanitised_errors("recording"):
            yield container, sorted(readable, key=lambda stream: stream is not best)


def _container(file: BinaryIO) -> InputContainer:
    options = {"format_whitelist": CONTAINERS}
    if re.fullmatch(rb"(?s)RIFF....WAVE", file.read(12)):
        # Each packet costs a turn through Python, and FFmpeg would search 32 of them for DTS.
        options |= {"max_size": "16384", "max_probe_packets": "1"}
        options["ignore_length"] = str(int(_is_longer_wav(file)))
    file.seek(0)
    try:
        return av.open(UnnamedFile(file), "r", container_options=options, metadata_errors="ignore")
    except (av.FFmpegError, OSError) as error:
        raise PharynxError(
            "unsupported_format",
            "The file is no sound that Pharynx reads, or its header is damaged. Send WAV, FLAC, "
            "m4a, MP3, Ogg, WebM or NSP.",
            HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
        ) from error


def _is_longer_wav(file: BinaryIO) -> bool:
    """A recorder that dies leaves samples beyond the length that it last wrote in the header."""
    while len(header := file.read(8)) == 8:
        size = int.from_bytes(header[4:], "little")
        file.seek(size, os.SEEK_CUR)
        if header.startswith(b"data"):
            rest = file.read(512)
            return len(rest) == 512 and not re.match(rb"\0?([\w ]{4}|ID3|TAG)", rest)
        file.seek(size % 2, os.SEEK_CUR)
    return False
