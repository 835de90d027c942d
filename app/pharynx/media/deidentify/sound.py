"""Recordings. Coded packets can hold text, and lose their lead-in in a new container."""

from pathlib import Path

import av
import numpy as np

from pharynx.media.audio import Audio
from pharynx.media.audio_reading import SOURCE_TAG

_FULL_SCALE = 2**15


def write_wav(audio: Audio, target: Path) -> None:
    """The very samples of the analysed channel, and how they were first coded."""
    whole = (audio.samples * _FULL_SCALE).clip(-_FULL_SCALE, _FULL_SCALE - 1).astype(np.int16)
    fits = np.array_equal(whole / np.float32(_FULL_SCALE), audio.samples)
    samples, form, codec = (
        (whole, "s16", "pcm_s16le") if fits else (audio.samples, "flt", "pcm_f32le")
    )
    with av.open(str(target), "w", "wav", {"fflags": "bitexact"}) as container:
        coding = "lossy" if audio.lossy else "lossless"
        container.metadata[SOURCE_TAG] = f"decoded from {audio.codec}, {coding}"
        stream = container.add_stream(codec, audio.rate, layout="mono")
        assert isinstance(stream, av.AudioStream)
        frame = av.AudioFrame.from_ndarray(samples[None], form, "mono")
        frame.sample_rate = audio.rate
        container.mux([*stream.encode(frame), *stream.encode()])
