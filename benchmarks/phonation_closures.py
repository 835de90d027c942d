"""Closure instants, the flow's polarity and the QOQ of real voices, against their EGG."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from benchmarks.phonation_glottal import fate_of
from benchmarks.sounds import data_folder, heard
from pharynx.analyses.phonation import glottis
from pharynx.analyses.phonation.features import Voicing, search_for
from pharynx.analyses.phonation.proposal import propose
from pharynx.analyses.phonation.pulses import unreliable
from pharynx.media.audio import Audio, Samples
from pharynx.media.audio_reading import read_audio
from pharynx.media.limits import Limits
from pharynx.media.table import read_table

# Nothing was chosen on these speakers, nor on every second one of those without an EGG.
HELD_OUT = {"svd-1", "svd-6", "svd-22", "svd-26", "svd-37"}
BANDS_HZ = (0, 180), (180, 300), (300, 500)
# The folds count as open once their contact has fallen to this share of its swing.
OPEN_BELOW = 3 / 7
MARGIN_S = 0.03


@dataclass(frozen=True)
class Pair:
    speaker: str
    vowel: str
    f0_hz: float
    found: Samples  # how many closures were found in each of the EGG's cycles
    errors_ms: Samples  # of the cycles with one, after the delay is taken off
    delay_ms: float
    upright: bool
    qoq: float
    open_quotient: float
    reported: bool


def egg_cycles(egg: Samples, rate: int) -> tuple[Samples, float]:
    """The closures in seconds, which are the peaks of the derivative, and the open quotient."""
    period = rate / Voicing(egg, rate).f0_hz
    contact, slope = (gaussian_filter1d(egg.astype(float), 8e-5 * rate, order=n) for n in (0, 1))
    # The folds close faster than they part.
    if np.mean(slope**3) < 0:
        contact, slope = -contact, -slope
    closures = find_peaks(slope, distance=0.7 * period, height=0.3 * np.percentile(slope, 99))[0]
    quotients = []
    for start, stop in pairwise(closures):
        cycle = contact[start:stop]
        falling = cycle[cycle.argmax() :]
        parted = cycle.argmax() + np.argmax(falling < cycle.min() + OPEN_BELOW * np.ptp(cycle))
        quotients.append(1 - parted / len(cycle))
    return closures / rate, float(np.median(quotients))


def matched(closures: Samples, reference: Samples) -> tuple[Samples, Samples, float]:
    """The count in each reference cycle, the errors where it is one, and the acoustic delay.

    A cycle reaches halfway to the closures beside it.
    """
    period = np.median(np.diff(reference))
    phase = np.interp(closures, reference, np.arange(len(reference)))
    inside = (closures > reference[0]) & (closures < reference[-1])
    # Sound follows the closure, so the delay is sought from a quarter of a period before it.
    turn = np.angle(np.exp(2j * np.pi * phase[inside]).sum()) / (2 * np.pi)
    expected = reference + ((turn + 0.25) % 1 - 0.25) * period
    bounds = np.searchsorted(closures, (expected[1:] + expected[:-1]) / 2)
    found = np.diff(bounds)
    lags = closures[bounds[:-1][found == 1]] - reference[1:-1][found == 1]
    return found, lags - np.median(lags), float(np.median(lags))


def is_upright(samples: Samples, derivative: Samples, f0_hz: float) -> bool:
    """This database's recordings are inverted, and inverse filtering keeps the sign below F0."""
    frequencies = np.fft.rfftfreq(len(samples), 1 / glottis.RATE)
    sound, flow = np.fft.rfft(np.hanning(len(samples)) * np.array([samples, derivative]))
    below = (frequencies > 0.4 * f0_hz) & (frequencies < 0.7 * f0_hz)
    return bool((sound * flow.conj())[below].sum().real < 0)


def compared(speaker: str, vowel: str, voice: Audio, egg: Audio) -> Pair | str:
    """On the first clip that the service would take; or why there is no comparison."""
    clips = propose(voice).clips
    if not clips:
        return "refused"
    span = clips[0].start_s, clips[0].end_s
    voicing = Voicing(voice.between(*span), voice.rate)
    features = voicing.features(search_for([voicing]))
    f0_hz, qoq = features["f0_mean_hz"], features["qoq_mean"]
    if f0_hz is None or qoq is None:
        return "refused"
    reference, open_quotient = egg_cycles(egg.between(*span), egg.rate)
    reference = reference[(reference > MARGIN_S) & (reference < span[1] - span[0] - MARGIN_S)]
    periods = np.diff(reference)
    if np.abs(np.diff(periods)).mean() > 0.05 * periods.mean():
        return "EGG too noisy"
    derivative, closures = glottis.flow_derivative(voicing.narrow, f0_hz)
    found, errors, delay = matched(closures / glottis.RATE, reference)
    upright = is_upright(voicing.narrow, derivative, f0_hz)
    reported = "qoq_mean" not in unreliable(features, vowel)
    timing = found, 1000 * errors, 1000 * delay
    return Pair(speaker, vowel, f0_hz, *timing, upright, qoq, open_quotient, reported)


def comparisons(data: Path, step: int = 1) -> Iterator[Pair | str]:
    folder = data / "voice_svd"
    rows = read_table(folder / "recordings.csv", ["file", "patient_id", "vowel"])
    for row in [row for row in rows if row.text("file").startswith("egg/")][::step]:
        voice, egg = (read_audio(folder / row.text("file"), Limits(), side) for side in (0, 1))
        yield compared(row.text("patient_id"), row.text("vowel"), voice, egg)


def middle_of(path: Path, seconds: float) -> Voicing:
    sound = heard(path)
    start = max(0, (len(sound.samples) / sound.rate - seconds) / 2)
    return Voicing(sound.between(start, start + seconds), sound.rate)


def patients_withheld(data: Path) -> Counter[tuple[str, str]]:
    """What becomes of the glottal measures of each clinic's [a], by its rating."""
    folder, fates = data / "voice_pvqd", Counter[tuple[str, str]]()
    for row in read_table(folder / "speakers.csv", ["file", "capev_severity"]):
        voicing = middle_of(folder / row.text("file"), 1)
        features = voicing.features(search_for([voicing])) if voicing.f0_hz else {}
        rating = "under 50" if row.number("capev_severity") < 50 else "50 or worse"
        fates[rating, fate_of(features, "a")] += 1
    return fates


def others_upright(data: Path) -> Iterator[bool]:
    """For the middle of each [i] of the database's other healthy speakers."""
    folder = data / "voice_svd"
    rows = read_table(folder / "recordings.csv", ["file", "patient_id"])
    paired = {row.text("patient_id") for row in rows if row.text("file").startswith("egg/")}
    for row in rows:
        if row.text("patient_id") not in paired:
            voicing = middle_of(folder / row.text("file"), 0.8)
            derivative, _ = glottis.flow_derivative(voicing.narrow, voicing.f0_hz)
            yield is_upright(voicing.narrow, derivative, voicing.f0_hz)


def summary(pairs: Sequence[Pair]) -> str:
    found = np.concatenate([pair.found for pair in pairs])
    errors = np.concatenate([pair.errors_ms for pair in pairs])
    qoq, egg = np.array([(pair.qoq, pair.open_quotient) for pair in pairs]).T
    correlation = np.corrcoef(qoq, egg)[0, 1] if len(pairs) > 4 else np.nan
    return (
        f"{len(pairs):3}{len(found):7}{np.mean(found == 1):8.2%}{np.mean(found == 0):7.2%}"
        f"{np.mean(found > 1):7.2%}{errors.std():7.2f}{np.mean(np.abs(errors) <= 0.25):8.1%}"
        f"{sum(pair.upright for pair in pairs):8}{correlation:7.2f}"
        f"{np.mean(qoq - egg):7.3f}{np.std(qoq - egg):7.3f}"
    )


def main() -> None:
    data = data_folder(__doc__)
    outcomes = list(comparisons(data))
    pairs = [outcome for outcome in outcomes if isinstance(outcome, Pair)]
    for reason in "refused", "EGG too noisy":
        print(f"{reason}: {sum(outcome == reason for outcome in outcomes)} of {len(outcomes)}")
    delays = np.percentile([pair.delay_ms for pair in pairs], [0, 50, 100])
    print("Least, median and longest delay in ms:", *delays.round(2))
    print(f"{'':38}  n cycles     one   none   more  SD ms 0.25 ms upright      r   bias     SD")
    held_out = [pair for pair in pairs if pair.speaker in HELD_OUT]
    for name, among in ("all", pairs), ("held out", held_out):
        groups = {"": among} | {
            f"[{vowel}] {low} to {high} Hz": [
                pair for pair in among if pair.vowel == vowel and low < pair.f0_hz <= high
            ]
            for vowel, (low, high) in product("ai", BANDS_HZ)
        }
        groups["QOQ reported"] = [pair for pair in among if pair.reported]
        groups["QOQ withheld"] = [pair for pair in among if not pair.reported]
        for label, group in groups.items():
            if group:
                print(f"{name:10}{label:28}{summary(group)}")
    upright = list(others_upright(data))
    for name, part in ("all", upright), ("held out", upright[1::2]):
        print(f"Upright among the other healthy [i], {name}: {sum(part)} of {len(part)}")
    for (rating, fate), count in sorted(patients_withheld(data).items()):
        print(f"Patients' [a] rated {rating}, {fate}: {count}")


if __name__ == "__main__":
    main()
