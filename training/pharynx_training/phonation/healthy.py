"""Makes the service's ranges of healthy [i] speakers from the research data.

python -m pharynx_training.phonation.healthy DATA > app/pharynx/analyses/phonation/healthy.json
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from pharynx.analyses.phonation.comparison import BY_SEX, Speakers
from pharynx.analyses.phonation.measures import measure
from pharynx.analyses.phonation.proposal import propose
from pharynx.analyses.phonation.schema import Range
from pharynx.media.audio_reading import read_audio
from pharynx.media.limits import Limits
from pharynx.media.table import read_table

MAIN_MEASURES = (
    *("f0_mean_hz", "f0_sd_hz", "f0_max_hz", "jitter_local", "jitter_rap", "shimmer_local"),
    *("hnr_db", "cpps_db", "cpp_mean_db", "cpp_sd_db", "qoq_mean", "qoq_sd", "naq_mean"),
    *("hrf_mean_db", "hrf_sd_db", "h1h2_mean_db"),
)


def healthy_speakers(voices: Path) -> dict[str, Speakers]:
    by_sex: dict[str, dict[str, list[float]]] = defaultdict(dict)
    for row in read_table(voices / "recordings.csv", ["file", "vowel", "label"]):
        if (row.text("vowel"), row.text("label")) == ("i", "0"):
            audio = read_audio(voices / row.text("file"), Limits())
            result, _ = measure(propose(audio), audio)
            if result.features:
                values = [getattr(result.features, name) for name in MAIN_MEASURES]
                by_sex[row.text("sex")][row.text("patient_id")] = [row.number("age") or 0, *values]
    return {sex: _summary(list(speakers.values())) for sex, speakers in sorted(by_sex.items())}


def _summary(speakers: list[list[float]]) -> Speakers:
    ages, *measures = np.percentile(speakers, [0, 50, 100], axis=0).T
    rounded = ([float(f"{value:.3g}") for value in spread] for spread in measures)
    ranges = [Range(low=low, median=median, high=high) for low, median, high in rounded]
    return Speakers(
        speakers=len(speakers),
        ages=(ages[0], ages[2]),
        measures=dict(zip(MAIN_MEASURES, ranges, strict=True)),
    )


if __name__ == "__main__":
    print(BY_SEX.dump_json(healthy_speakers(Path(sys.argv[1]) / "voice"), indent=1).decode())
