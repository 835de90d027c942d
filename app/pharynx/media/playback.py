"""A recording as 16-bit WAV, which every browser plays."""

import io
import wave

import numpy as np

from pharynx.media.audio import Audio

RATE = 24_000


def as_wav(audio: Audio) -> bytes:
    """Turned up to nearly full scale, since sound from the neck is often too quiet to hear."""
    samples = audio.resampled(RATE)
    # The floor keeps silence from becoming a roar.
    samples *= 30_000 / max(float(np.abs(samples).max(initial=0)), 0.02)
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(samples.round().astype(np.int16).tobytes())
    return buffer.getvalue()
