"""AVQI against Praat's own commands, and their time against that from upload to stored result."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import parselmouth
from parselmouth.praat import call

from benchmarks.sounds import data_folder, heard, rated_speakers
from pharynx.media.audio import Audio
from tests.harness import Server
from tests.media.sounds import saved

PERIODS = 0, 0, 0.0001, 0.02, 1.3, 1.6
SLOPE = 0, 1000, 1000, 10_000, "energy"


def praats_avqi(speech: Audio, vowel: Audio, speech_s: float = 3) -> float:
    """The choice of voiced blocks is made in NumPy, which is faster than a Praat script's loop."""
    rate = speech.rate
    sentences, held = (
        call(
            parselmouth.Sound(one.samples.astype(float), rate),
            "Filter (stop Hann band)",
            0,
            34,
            0.1,
        )
        for one in (speech, vowel)
    )
    grid = call(sentences, "To TextGrid (silences)", 50, 0.003, -25, 0.1, 0.1, "pause", "sound")
    parts = call([sentences, grid], "Extract intervals where", 1, False, "is equal to", "sound")
    loud = (call(parts, "Concatenate") if isinstance(parts, list) else parts).values[0]
    size = round(0.03 * rate)
    blocks = (loud[start : start + size] for start in range(0, len(loud) - size + 1, size))
    power = np.mean(loud**2)
    voiced = [b for b in blocks if np.mean(b**2) > 0.3 * power and np.sum(b[1:] * b[:-1] < 0) < 90]
    first = np.concatenate(voiced)[: round(speech_s * rate)]
    sound = parselmouth.Sound(np.concatenate([first, held.values[0][-3 * rate :]]), rate)

    cepstrogram = call(sound, "To PowerCepstrogram", 60, 0.002, 5000, 50)
    peak = 60, 330, 0.05, "Parabolic", 0.001, 0, "Straight", "Robust"
    cpps = call(cepstrogram, "Get CPPS", "no", 0.01, 0.001, *peak)
    spectrum = call(sound, "To Ltas", 1)
    slope = call(spectrum, "Get slope", *SLOPE)
    tilt = call(call(spectrum, "Compute trend line", 1, 10_000), "Get slope", *SLOPE)
    pulses = call(sound, "To PointProcess (periodic, cc)", 50, 400)
    shimmer = 100 * call([sound, pulses], "Get shimmer (local)", *PERIODS)
    shimmer_db = call([sound, pulses], "Get shimmer (local_dB)", *PERIODS)
    pitch = call(sound, "To Pitch (cc)", 0, 75, 15, "no", 0.03, 0.45, 0.01, 0.35, 0.14, 600)
    pulses = call([sound, pitch], "To PointProcess (cc)")
    report = call([sound, pitch, pulses], "Voice report", 0, 0, 75, 600, 1.3, 1.6, 0.03, 0.45)
    hnr = float(report.partition("harmonics-to-noise ratio: ")[2].split()[0])
    terms = -0.177 * cpps - 0.006 * hnr - 0.037 * shimmer + 0.941 * shimmer_db
    return 2.8902 * (4.152 + terms + 0.01 * slope + 0.093 * tilt)


def main() -> None:
    speakers = rated_speakers(data_folder(__doc__))
    whole = [(a, s) for _, *paths in speakers for a, s in [map(heard, paths)] if a.duration_s >= 3]
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch)) as server:
        client = server.client()
        for rate in 25_000, 44_100:
            ours, theirs, differences = [], [], []
            for pair in whole[::5]:
                vowel, speech = (
                    replace(one, samples=one.resampled(rate), rate=rate) for one in pair
                )
                parts = {
                    field: saved(Path(scratch, "sound.wav"), audio.samples, rate).read_bytes()
                    for field, audio in (("file", vowel), ("speech", speech))
                }
                started = time.perf_counter()
                answer = client.post("/v1/analyses/phonation", files=parts, data={"vowel": "a"})
                between = time.perf_counter()
                expected = praats_avqi(speech, vowel)
                ours.append(between - started)
                theirs.append(time.perf_counter() - between)
                avqi = answer.raise_for_status().json()["result"]["avqi"]
                if avqi and avqi["vowel_s"] >= 2.95:
                    differences.append(abs(avqi["index"] - expected))
            print(
                f"{rate} Hz, {len(ours)} speakers: upload to result {np.median(ours):.2f} s, "
                f"Praat's AVQI {np.median(theirs):.2f} s. On {len(differences)} with the same "
                f"stretch it differs by {np.mean(differences):.3f}, at most {max(differences):.3f}"
            )


if __name__ == "__main__":
    main()
