"""Agreement with Praat on every clip of the [i] recordings, and the time that each takes."""

import time
from collections import defaultdict

import numpy as np
import parselmouth
from parselmouth.praat import call

from benchmarks.sounds import data_folder, heard, voices
from pharynx.analyses.phonation.features import Voicing, search_for
from pharynx.analyses.phonation.measures import measure
from pharynx.analyses.phonation.proposal import propose
from pharynx.analyses.phonation.schema import PhonationResult
from pharynx.media.audio import Samples


def praats(samples: Samples, result: PhonationResult) -> dict[str, float]:
    """The five measures by Praat's own commands, with no step run twice."""
    sound = parselmouth.Sound(samples.astype(float), result.recording.sample_rate_hz)
    floor, periods = result.pitch_floor_hz, (0, 0, 0.0001, 0.02, 1.3)
    pitch = call(sound, "To Pitch", 0, floor, result.pitch_ceiling_hz)
    pulses = call([sound, pitch], "To PointProcess (cc)")
    cepstrogram = call(sound, "To PowerCepstrogram", 60, 0.002, 5000, 50)
    peak = result.cepstral_floor_hz, result.cepstral_ceiling_hz, 0.05, "Parabolic"
    trend = 0.001, 0, "Straight", "Robust"
    return {
        "f0_mean_hz": call(pitch, "Get mean", 0, 0, "Hertz"),
        "jitter_local": call(pulses, "Get jitter (local)", *periods),
        "shimmer_local": call([sound, pulses], "Get shimmer (local)", *periods, 1.6),
        "hnr_db": call(call(sound, "To Harmonicity (cc)", 0.01, floor, 0.1, 1), "Get mean", 0, 0),
        "cpps_db": call(cepstrogram, "Get CPPS", "no", 0.01, 0.001, *peak, *trend),
    }


def clocks() -> np.ndarray:
    return np.array([time.perf_counter(), time.process_time()])


def main() -> None:
    recordings = voices(data_folder(__doc__), "i")
    errors, assessed, seconds = defaultdict(list), 0, 0.0
    ours, theirs, whole = np.zeros((3, 2))
    for _, path in recordings:
        started = clocks()
        audio = heard(path)
        result, _ = measure(propose(audio), audio)
        whole += clocks() - started
        if result.features is None:
            continue
        assessed += 1
        cuts = [audio.between(clip.start_s, clip.end_s) for clip in result.clips]
        seconds += sum(map(len, cuts)) / audio.rate
        started = clocks()
        voicings = [Voicing(cut, audio.rate) for cut in cuts]
        search = search_for(voicings)
        features = [voicing.features(search) for voicing in voicings]
        between = clocks()
        references = [praats(cut, result) for cut in cuts]
        ours, theirs = ours + between - started, theirs + clocks() - between
        for found, reference in zip(features, references, strict=True):
            for name, value in reference.items():
                scale = 1 if name == "cpps_db" else 100 / abs(value)
                errors[name].append(abs(np.float64(found[name]) - value) * scale)
    print(f"Assessed {assessed} of {len(recordings)}; {len(errors['cpps_db'])} clips")
    for name, values in errors.items():
        unit = "dB" if name == "cpps_db" else "%"
        print(f"{name}: mean {np.mean(values):.3f} {unit}, largest {np.max(values):.3f} {unit}")
    for index, clock in enumerate(["Elapsed", "CPU"]):
        print(
            f"{clock}, for a second of clip: 33 features {1000 * ours[index] / seconds:.0f} ms, "
            f"Praat's five {1000 * theirs[index] / seconds:.0f} ms, "
            f"ratio {ours[index] / theirs[index]:.2f}"
        )
    print(f"From file to result: {1000 * whole[0] / len(recordings):.0f} ms a recording")


if __name__ == "__main__":
    main()
