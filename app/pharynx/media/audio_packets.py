"""Decodes one sound track's packets, and loses no time between them."""

from collections.abc import Iterator

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from pharynx.media.guards import damaged

# A row of samples for each channel, and their rate.
Block = tuple[NDArray[np.float32], int]

# By frame type, in bytes: those of speech, then the silence descriptor (RFC 4867, 3.6 and 5.3).
_AMR_SIZES = {
    "amr_nb": (13, 14, 16, 18, 20, 21, 27, 32, 6),
    "amr_wb": (18, 24, 33, 37, 41, 47, 51, 59, 61, 6),
}
_AMR_LOST, _AMR_NO_DATA, _AMR_FRAME_S = 14, 15, 0.02
_APE_TAG = b"APETAGEX"


def decoded_blocks(container: InputContainer, stream: av.AudioStream) -> Iterator[Block]:
    """Tags before or after the sound may fail to decode. A hole in it would shift every time."""
    seconds, broken = 0.0, False
    is_amr = stream.codec_context.codec.canonical_name in _AMR_SIZES
    # Interleaved, as PyAV miscounts the planes of eight or more channels.
    as_floats = av.AudioResampler("flt")
    for packet in container.demux(stream):
        try:
            frames = list(_amr_frames(packet, stream)) if is_amr else stream.decode(packet)
        except av.InvalidDataError:
            # MP3Gain ends a file with an APE tag, which joining leaves between two frames.
            broken |= seconds > 0 and _APE_TAG not in bytes(packet)
            continue
        if frames and broken:
            raise damaged("recording")
        for frame in (converted for one in frames for converted in as_floats.resample(one)):
            seconds += frame.samples / frame.sample_rate
            interleaved = np.array(frame.to_ndarray(), np.float32)
            yield interleaved.reshape(frame.samples, -1).T, frame.sample_rate
    declared = (stream.duration or 0) * (stream.time_base or 0)
    # FLAC's reader steps over damage without an error, but its header's length is exact.
    if (broken or container.format.name == "flac") and seconds < declared - 0.05:
        raise damaged("recording")


def _amr_frames(
    packet: "av.Packet[av.AudioStream]", stream: av.AudioStream
) -> Iterator[av.AudioFrame]:
    """A phone codes a pause as frames without speech, which FFmpeg refuses. They become silence."""
    sizes, rest = _AMR_SIZES[stream.codec_context.codec.canonical_name], bytes(packet)
    while rest:
        kind = rest[0] >> 3 & 15
        size = sizes[kind] if kind < len(sizes) else 1
        if kind in (len(sizes) - 1, _AMR_LOST, _AMR_NO_DATA):
            zeros = np.zeros((1, round(_AMR_FRAME_S * stream.rate)), np.float32)
            silence = av.AudioFrame.from_ndarray(zeros, "fltp", "mono")
            silence.sample_rate = stream.rate
            yield silence
        else:
            yield from stream.codec_context.decode(av.Packet(rest[:size]))
        rest = rest[size:]
