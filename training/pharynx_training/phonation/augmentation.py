"""Makes a clean recording sound as if it came from another room, microphone or app."""

import io
from dataclasses import dataclass, replace

import av
import numpy as np
from scipy.signal import fftconvolve

from pharynx.analyses.sound.frames import decibels
from pharynx.media.audio import Audio, Samples

# The container and sample rate of each encoder.
CODECS = {"aac": ("ipod", 44_100), "libmp3lame": ("mp3", 44_100), "libopus": ("ogg", 48_000)}
KILOBITS = 32, 48, 64, 128
KINDS = (
    *("room_noise", "reverberation", "phone_response"),
    *("lossy_coding", "telephone_band", "all_together"),
)


@dataclass(frozen=True)
class Degradation:
    """Applied in the order in which sound meets them. A field at None is left out."""

    # The reverberation time, and the direct sound over the room's.
    room: tuple[float, float] | None = None
    # The recording over noise that falls by 3 to 6 dB an octave, as a ventilated room's does.
    signal_to_noise_db: float | None = None
    # A microphone's low cut in Hz, and its lift around 4 kHz in dB.
    response: tuple[float, float] | None = None
    highest_hz: float | None = None
    # An encoder, and its kilobits a second.
    coding: tuple[str, int] | None = None

    def __call__(self, audio: Audio, random: np.random.Generator) -> Audio:
        samples, rate = audio.samples.astype(float), audio.rate
        if self.room:
            echoes = _impulse_response(*self.room, rate, random)
            samples = fftconvolve(samples, echoes)[: len(samples)]
        hz = np.fft.rfftfreq(len(samples), 1 / rate).clip(1)
        if self.signal_to_noise_db is not None:
            colour = hz.clip(100) ** -random.uniform(0.5, 1)
            noise = _filtered(random.standard_normal(len(samples)), colour)
            samples += noise * samples.std() / noise.std() / 10 ** (self.signal_to_noise_db / 20)
        if self.response:
            low_hz, lift_db = self.response
            gain_db = lift_db * np.exp(-(np.log2(hz / 4000) ** 2)) - decibels(
                1 + (low_hz / hz) ** 4
            )
            samples = _filtered(samples, 10 ** (gain_db / 20))
        if self.highest_hz:
            samples = _filtered(samples, 1 / np.sqrt(1 + (hz / self.highest_hz) ** 80))
        samples *= 0.5 / np.abs(samples).max()
        degraded = replace(audio, samples=samples.astype(np.float32))
        return _coded(degraded, *self.coding) if self.coding else degraded


def draw(kind: str, random: np.random.Generator) -> Degradation:
    """From mild to worse than a clinic should accept, so that the limits can be found."""
    uniform, encoder = random.uniform, str(random.choice(list(CODECS)))
    response, coding = (uniform(60, 300), uniform(-6, 9)), (encoder, int(random.choice(KILOBITS)))
    return {
        "room_noise": Degradation(signal_to_noise_db=uniform(10, 40)),
        "reverberation": Degradation(room=(uniform(0.2, 1), uniform(-5, 20))),
        "phone_response": Degradation(response=response),
        "lossy_coding": Degradation(coding=coding),
        "telephone_band": Degradation(response=(300, 0), highest_hz=uniform(3400, 3800)),
        "all_together": Degradation(
            (uniform(0.2, 0.7), uniform(3, 20)), uniform(20, 45), response, None, coding
        ),
    }[kind]


def _impulse_response(
    seconds: float, direct_db: float, rate: int, random: np.random.Generator
) -> Samples:
    """Polack's model: noise that decays by 60 dB in the reverberation time."""
    time = np.arange(round(seconds * rate)) / rate
    echoes = random.standard_normal(len(time)) * 10 ** (-3 * time / seconds) * (time > 0.003)
    echoes *= 10 ** (-direct_db / 20) / np.linalg.norm(echoes)
    echoes[0] = 1
    return echoes


def _filtered(samples: Samples, gain: Samples) -> Samples:
    return np.fft.irfft(np.fft.rfft(samples) * gain, len(samples))


def _coded(audio: Audio, codec: str, kilobits: int) -> Audio:
    (container_format, rate), file = CODECS[codec], io.BytesIO()
    with av.open(file, "w", container_format) as container:
        stream = container.add_stream(codec, rate, layout="mono", bit_rate=1000 * kilobits)
        assert isinstance(stream, av.AudioStream)
        frame = av.AudioFrame.from_ndarray(audio.resampled(rate)[None], "flt", "mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux(stream.encode(frame) + stream.encode())
    file.seek(0)
    with av.open(file, "r") as container:
        samples = np.concatenate([part.to_ndarray()[0] for part in container.decode(audio=0)])
    coded = replace(audio, samples=samples.astype(np.float32), rate=rate, codec=codec, lossy=True)
    return replace(coded, samples=coded.resampled(audio.rate), rate=audio.rate)
