"""Each measure's name, unit and precision, by its field in the result."""

from dataclasses import dataclass

NO_VALUE = "not measurable"


@dataclass(frozen=True)
class Measure:
    label: str
    unit: str = ""
    digits: int = 2
    # From the stored value to the one shown: 100 for a fraction shown in percent.
    factor: float = 1

    def number(self, value: float, extra_digits: int = 0) -> str:
        return f"{value * self.factor:z.{self.digits + extra_digits}f}"

    def text(self, value: float | None) -> str:
        return NO_VALUE if value is None else self._with_unit(self.number(value))

    def span(self, low: float, high: float) -> str:
        return self._with_unit(f"{self.number(low)} to {self.number(high)}")

    def beside(self, value: float, limit: float) -> tuple[str, str]:
        """A value and its limit, with enough digits to show on which side it lies."""
        apart = (more for more in range(5) if self.number(value, more) != self.number(limit, more))
        more = next(apart, 0)
        return self._with_unit(self.number(value, more)), self._with_unit(self.number(limit, more))

    def _with_unit(self, number: str) -> str:
        return number + self.unit if self.unit in ("", "%") else f"{number} {self.unit}"


def _percent(label: str, digits: int = 2) -> Measure:
    return Measure(label, "%", digits, 100)


def _decibels(label: str) -> Measure:
    return Measure(label, "dB", 1)


MEASURES = {
    "an_ratio": Measure("A/N ratio"),
    "adenoid_depth_mm": Measure("Adenoid depth (A)", "mm", 1),
    "nasopharynx_depth_mm": Measure("Nasopharynx depth (N)", "mm", 1),
    "adenoid_depth": Measure("Adenoid depth (A)", "px", 0),
    "nasopharynx_depth": Measure("Nasopharynx depth (N)", "px", 0),
    "ramus_s": Measure("Bolus at the ramus", "s"),
    "hyoid_s": Measure("Hyoid starts to rise", "s"),
    "response_time_s": Measure("Response time", "s"),
    "time_resolution_s": Measure("Time between pictures", "s", 3),
    "volume_ml": Measure("Volume", "ml", 1),
    "start_s": Measure("Start", "s"),
    "peak_s": Measure("Peak", "s"),
    "end_s": Measure("End", "s"),
    "duration_s": Measure("Duration", "s"),
    "since_previous_s": Measure("Since the last peak", "s"),
    "count": Measure("Swallows", digits=0),
    "mean_spacing_s": Measure("Mean time between swallows", "s"),
    "spectrum_median_hz": Measure("Median frequency", "Hz", 0),
    "spectrum_peak_hz": Measure("Peak frequency", "Hz", 0),
    "noise_level_db": _decibels("Background noise"),
    "signal_to_noise_db": Measure("Voice above the background", "dB", 0),
    "f0_mean_hz": Measure("Pitch (F0)", "Hz", 0),
    "f0_sd_hz": Measure("Pitch variation (SD)", "Hz", 1),
    "f0_min_hz": Measure("Lowest pitch", "Hz", 0),
    "f0_max_hz": Measure("Highest pitch", "Hz", 0),
    "unvoiced_fraction": _percent("Unvoiced share", 1),
    "jitter_local": _percent("Jitter (local)"),
    "jitter_absolute_s": Measure("Jitter (absolute)", "µs", 0, 1e6),
    "jitter_rap": _percent("Jitter (RAP)"),
    "jitter_ppq5": _percent("Jitter (PPQ5)"),
    "jitter_ddp": _percent("Jitter (DDP)"),
    "shimmer_local": _percent("Shimmer (local)"),
    "shimmer_local_db": Measure("Shimmer (local, in dB)", "dB"),
    "shimmer_apq3": _percent("Shimmer (APQ3)"),
    "shimmer_apq5": _percent("Shimmer (APQ5)"),
    "shimmer_apq11": _percent("Shimmer (APQ11)"),
    "shimmer_dda": _percent("Shimmer (DDA)"),
    "hnr_db": _decibels("Harmonics-to-noise ratio (HNR)"),
    "hnr_sd_db": _decibels("HNR variation (SD)"),
    "cpps_db": _decibels("Smoothed cepstral peak (CPPS)"),
    "cpp_mean_db": _decibels("Cepstral peak (CPP)"),
    "cpp_sd_db": _decibels("CPP variation (SD)"),
    "qoq_mean": Measure("Quasi-open quotient (QOQ)"),
    "qoq_sd": Measure("QOQ variation (SD)", digits=3),
    "naq_mean": Measure("Amplitude quotient (NAQ)", digits=3),
    "naq_sd": Measure("NAQ variation (SD)", digits=3),
    "qsq_mean": Measure("Quasi-speed quotient (QSQ)"),
    "qsq_sd": Measure("QSQ variation (SD)"),
    "hrf_mean_db": _decibels("Harmonic richness (HRF)"),
    "hrf_sd_db": _decibels("HRF variation (SD)"),
    "h1h2_mean_db": _decibels("H1-H2"),
    "h1h2_sd_db": _decibels("H1-H2 variation (SD)"),
    "intensity_sd_db": _decibels("Loudness variation (SD)"),
    "alpha_ratio_db": _decibels("Alpha ratio"),
    "score": Measure("Score"),
    "photos_score": Measure("Score from the photos alone"),
    "probability": _percent("Probability", 0),
}

MAIN_VOICE_MEASURES = "f0_mean_hz", "jitter_local", "shimmer_local", "hnr_db", "cpps_db"
