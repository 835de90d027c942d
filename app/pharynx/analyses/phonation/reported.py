"""The measures of a voice that are reported."""

from pharynx.analyses.core.measures import NOT_MEASURABLE, Code, Measure, ReferenceRange
from pharynx.analyses.core.reasons import Reason
from pharynx.analyses.core.units import DECIBELS, HERTZ, MICROSECONDS, PERCENT, RATIO, SEMITONES
from pharynx.analyses.phonation.comparison import healthy_range
from pharynx.analyses.phonation.refusals import NO_CYCLES
from pharynx.analyses.phonation.schema import SPEECH, PhonationResult, needs_cycles

CLIPS = ("clips",)
MAIN = "f0_mean_hz", "jitter_local", "shimmer_local", "hnr_db", "cpps_db"
# Each with its label, unit and digits.
REPORTED = {
    "f0_mean_hz": ("Pitch (F0)", HERTZ, 0),
    "f0_sd_hz": ("Pitch variation (SD)", HERTZ, 1),
    "f0_min_hz": ("Lowest pitch", HERTZ, 0),
    "f0_max_hz": ("Highest pitch", HERTZ, 0),
    "unvoiced_fraction": ("Unvoiced share", PERCENT, 1),
    "jitter_local": ("Jitter (local)", PERCENT, 2),
    "jitter_absolute_s": ("Jitter (absolute)", MICROSECONDS, 0),
    "jitter_rap": ("Jitter (RAP)", PERCENT, 2),
    "jitter_ppq5": ("Jitter (PPQ5)", PERCENT, 2),
    "jitter_ddp": ("Jitter (DDP)", PERCENT, 2),
    "shimmer_local": ("Shimmer (local)", PERCENT, 2),
    "shimmer_local_db": ("Shimmer (local, in dB)", DECIBELS, 2),
    "shimmer_apq3": ("Shimmer (APQ3)", PERCENT, 2),
    "shimmer_apq5": ("Shimmer (APQ5)", PERCENT, 2),
    "shimmer_apq11": ("Shimmer (APQ11)", PERCENT, 2),
    "shimmer_dda": ("Shimmer (DDA)", PERCENT, 2),
    "hnr_db": ("Harmonics-to-noise ratio (HNR)", DECIBELS, 1),
    "hnr_sd_db": ("HNR variation (SD)", DECIBELS, 1),
    "cpps_db": ("Smoothed cepstral peak (CPPS)", DECIBELS, 1),
    "cpp_mean_db": ("Cepstral peak (CPP)", DECIBELS, 1),
    "cpp_sd_db": ("CPP variation (SD)", DECIBELS, 1),
    "qoq_mean": ("Quasi-open quotient (QOQ)", RATIO, 2),
    "qoq_sd": ("QOQ variation (SD)", RATIO, 3),
    "naq_mean": ("Amplitude quotient (NAQ)", RATIO, 3),
    "naq_sd": ("NAQ variation (SD)", RATIO, 3),
    "qsq_mean": ("Quasi-speed quotient (QSQ)", RATIO, 2),
    "qsq_sd": ("QSQ variation (SD)", RATIO, 2),
    "hrf_mean_db": ("Harmonic richness (HRF)", DECIBELS, 1),
    "hrf_sd_db": ("HRF variation (SD)", DECIBELS, 1),
    "h1h2_mean_db": ("H1-H2", DECIBELS, 1),
    "h1h2_sd_db": ("H1-H2 variation (SD)", DECIBELS, 1),
    "intensity_sd_db": ("Loudness variation (SD)", DECIBELS, 1),
    "alpha_ratio_db": ("Alpha ratio", DECIBELS, 1),
}
FURTHER_REPORTED = {
    "speech_cpps_db": ("CPPS in speech", DECIBELS, 1),
    "speech_f0_hz": ("Speaking pitch", HERTZ, 0),
    "cpps_low_db": ("CPPS at the worst moments", DECIBELS, 1),
    "gne": ("Glottal-to-noise excitation (GNE)", RATIO, 2),
    "periodicity_mid": ("Periodicity, 1 to 2 kHz", RATIO, 2),
    "periodicity_high": ("Periodicity, 2 to 4 kHz", RATIO, 2),
    "level_perturbation_db": ("Loudness perturbation", DECIBELS, 2),
    "pitch_perturbation_st": ("Pitch perturbation", SEMITONES, 2),
    "speech_cpps_loud_db": ("CPPS in the vowels of speech", DECIBELS, 1),
    "speech_cpps_sd_db": ("CPPS variation in speech (SD)", DECIBELS, 1),
    "speech_hnr_db": ("HNR in the vowels of speech", DECIBELS, 1),
    "speech_unvoiced_fraction": ("Unvoiced share of the vowels of speech", PERCENT, 1),
    "speech_gne": ("GNE in speech", RATIO, 2),
    "speech_periodicity_mid": ("Periodicity in speech, 1 to 2 kHz", RATIO, 2),
    "speech_periodicity_high": ("Periodicity in speech, 2 to 4 kHz", RATIO, 2),
    "speech_level_perturbation_db": ("Loudness perturbation in speech", DECIBELS, 2),
    "speech_pitch_perturbation_st": ("Pitch perturbation in speech", SEMITONES, 2),
    "speech_pitch_breaks": ("Pitch breaks in speech", PERCENT, 1),
    "speech_f0_iqr_st": ("Speaking pitch range (IQR)", SEMITONES, 1),
    "speech_shimmer_apq3": ("Shimmer in speech (APQ3)", PERCENT, 2),
}
_CODES = {
    "unvoiced_fraction": "unvoiced",
    "jitter_absolute_s": "jitter-absolute",
    "shimmer_local_db": "shimmer-local-db",
}


_SPEECH_CODES = {
    "speech_cpps_db": Code("speech-cpps", "CPPS in speech", "Of read sentences, less the pauses."),
    "speech_f0_hz": Code("speech-f0", "Speaking pitch", "The mean over read sentences."),
}
_ON_VOWEL = {"i": "", "a": ", on “ah”", "other": ", not on “ee”"}
_AVQI = "Acoustic Voice Quality Index (AVQI)"


def _why_missing(key: str, result: PhonationResult) -> Reason:
    if key.startswith(SPEECH) and result.speech:
        return result.speech.refusal or NO_CYCLES
    is_cyclic = result.features and dict(result.features)["f0_mean_hz"] is not None
    from_cycles = key.startswith(("jitter", "shimmer", "hnr")) or not is_cyclic
    return result.unmeasured.get(key) or (
        NO_CYCLES if needs_cycles(key) and from_cycles else NOT_MEASURABLE
    )


def _feature(key: str) -> Measure:
    label, unit, digits = REPORTED[key]
    code = _CODES.get(key, key.removesuffix("_hz").removesuffix("_db").replace("_", "-"))
    return Measure(
        key,
        label,
        unit,
        digits,
        Code(code, label, f"{label} of a sustained vowel: the mean of `{key}` over clips."),
        CLIPS,
        read=lambda result: getattr(result.features, key),
        when=lambda result: result.features and key in result.features.model_fields_set,
        missing=lambda result: _why_missing(key, result),
        references=lambda result: healthy_range(result.comparison, key),
        shown="table" if key in MAIN else "more",
        main=key in MAIN,
        trend=key in MAIN and (lambda result: label + _ON_VOWEL[result.conditions["vowel"]]),
    )


def _further(key: str) -> Measure:
    code = _SPEECH_CODES.get(key)
    return Measure(
        key,
        *FURTHER_REPORTED[key],
        code,
        (SPEECH,) if key.startswith(SPEECH) else CLIPS,
        read=lambda result: result.further_features.get(key),
        when=lambda result: result.speech if code else key in result.further_features,
        missing=lambda result: _why_missing(key, result),
        shown="table" if code else "more",
        independent=key.startswith(SPEECH),
        trend=bool(code),
    )


def _cut_off(result: PhonationResult) -> list[ReferenceRange]:
    if not (avqi := result.avqi) or avqi.cut_off is None:
        return []
    who = f"speakers of {avqi.language}, as this site has set it"
    return [
        ReferenceRange(high=avqi.cut_off, label=f"AVQI cut-off, {avqi.language}", applies_to=who)
    ]


_INDEX = Measure(
    "avqi",
    _AVQI,
    code=Code("avqi", _AVQI, "Version 03.01, of 3 s each of voiced speech and of a held [a]."),
    needs=(*CLIPS, SPEECH),
    read=lambda result: result.avqi and result.avqi.index,
    when=lambda result: result.speech and result.features,
    missing=lambda result: result.unmeasured["avqi"],
    references=_cut_off,
    shown="summary",
    trend=True,
)
MEASURES = (
    *map(_feature, dict.fromkeys([*MAIN, *REPORTED])),
    *map(_further, FURTHER_REPORTED),
    _INDEX,
)
