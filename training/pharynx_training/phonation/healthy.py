"""Makes the service's ranges of healthy speakers from the research data.

python -m pharynx_training.phonation.healthy DATA > app/pharynx/analyses/phonation/healthy.json
"""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from scipy import stats

from pharynx.analyses.phonation.comparison import ADULT_FROM, RANGES
from pharynx.analyses.phonation.measures import measure
from pharynx.analyses.phonation.proposal import propose
from pharynx.analyses.phonation.schema import Compared, Comparison, Features, Speakers, Vowel
from pharynx.analyses.scoring import SEXES
from pharynx.media.audio_reading import read_audio
from pharynx.media.limits import Limits
from pharynx.media.table import Row, read_table
from pharynx_training.processes import process_map

# The glottal measures are left out: most women's are not reported, and microphones bend the rest.
MAIN_MEASURES = (
    *("f0_mean_hz", "f0_sd_hz", "f0_max_hz", "jitter_local", "jitter_rap", "shimmer_local"),
    *("hnr_db", "cpps_db", "cpp_mean_db", "cpp_sd_db"),
)
PERCENTILES = 5, 95
LEAST_SPEAKERS = 40
# The sexes differ at this level of a rank test.
SIGNIFICANCE = 0.05
SOURCES = {"minsk2020": "Minsk", "svd": "Saarbrücken"}


@dataclass(frozen=True)
class Speaker:
    source: str
    id: str
    sex: str
    age: float
    vowel: Vowel
    path: Path
    features: Features = field(default_factory=dict)


def listed(data: Path) -> list[Speaker]:
    """Healthy adults, each once for a vowel. VOICED is left out, as it stops at 4 kHz."""
    found = {(one.id, one.vowel): one for one in _listed(data) if one.age >= ADULT_FROM}
    return list(found.values())


def _listed(data: Path) -> Iterator[Speaker]:
    def speaker(source: str, row: Row, vowel: str, path: Path) -> Speaker:
        facts = row.text("patient_id"), row.text("sex"), row.number("age") or 0
        return Speaker(source, *facts, "a" if vowel == "a" else "i", path)

    for row in read_table(data / "voice" / "recordings.csv", ["file"]):
        if row.text("label") == "0" and (source := SOURCES.get(row.text("source"))):
            yield speaker(source, row, row.text("vowel"), data / "voice" / row.text("file"))
    for row in read_table(data / "voice_svd" / "recordings.csv", ["file"]):
        if row.text("file").startswith("healthy/"):
            yield speaker(SOURCES["svd"], row, "i", data / "voice_svd" / row.text("file"))
    for row in read_table(data / "voice_pvqd" / "speakers.csv", ["file"]):
        for vowel, column in ("a", "file"), ("i", "vowel_i"):
            if row.text("complaint") == "no" and row.text(column):
                yield speaker("PVQD", row, vowel, data / "voice_pvqd" / row.text(column))


def measured(speaker: Speaker) -> Speaker:
    audio = read_audio(speaker.path, Limits())
    result, _ = measure(propose(audio, speaker.vowel), audio, speaker.vowel)
    return replace(speaker, features=dict(result.features or {}))


def ranges_of(speakers: Sequence[Speaker]) -> dict[str, dict[str, Comparison]]:
    usable = [one for one in speakers if all(one.features.get(name) for name in MAIN_MEASURES)]
    return {
        vowel: {
            sex: _comparison([one for one in usable if one.vowel == vowel], sex) for sex in SEXES
        }
        for vowel in get_args(Vowel)
    }


def _comparison(everyone: Sequence[Speaker], sex: Literal["female", "male"]) -> Comparison:
    own, measures = [one for one in everyone if one.sex == sex], {}
    for name in MAIN_MEASURES:
        is_pooled = not _sexes_differ(everyone, name)
        if len(group := everyone if is_pooled else own) >= LEAST_SPEAKERS:
            who = Speakers(sex=None if is_pooled else sex, count=len(group), ages=_ages(group))
            low, median, high = _percentiles(group, name)
            measures[name] = Compared(low=low, median=median, high=high, value=None, speakers=who)
    return Comparison(
        sex=sex,
        speakers=len(own),
        ages=_ages(own),
        percentiles=PERCENTILES,
        sources=sorted({one.source for one in everyone}),
        measures=measures,
    )


def _ages(group: Sequence[Speaker]) -> tuple[float, float]:
    return min(one.age for one in group), max(one.age for one in group)


def _sexes_differ(speakers: Sequence[Speaker], name: str) -> bool:
    """By ranks within each source, since the microphones differ, and so does the share of men."""
    ranks, is_male = [], []
    for source in sorted({one.source for one in speakers}):
        group = [one for one in speakers if one.source == source]
        ranks += list(stats.rankdata([one.features[name] for one in group]) / (len(group) + 1))
        is_male += [one.sex == "male" for one in group]
    women, men = (np.compress(np.equal(is_male, male), ranks) for male in (False, True))
    return bool(stats.mannwhitneyu(women, men).pvalue < SIGNIFICANCE)


def _percentiles(group: Sequence[Speaker], name: str) -> list[float]:
    """No source counts for more than the least group, or one studio would set the range."""
    sizes = Counter(one.source for one in group)
    weights = [min(1, LEAST_SPEAKERS / sizes[one.source]) for one in group]
    values, (low, high) = np.array([one.features[name] for one in group], float), PERCENTILES
    found = np.percentile(values, [low, 50, high], weights=weights, method="inverted_cdf")
    return [float(f"{value:.3g}") for value in found]


if __name__ == "__main__":
    measured_speakers = process_map(measured, listed(Path(sys.argv[1])), "Measuring")
    print(RANGES.dump_json(ranges_of(list(measured_speakers)), indent=1).decode())
