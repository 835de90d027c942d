"""A mark pack's report: its measure against the labelled one, and the finding drawn from it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pharynx.analyses.scoring import device_key, device_name
from pharynx.cohorts.manifest import Entry
from pharynx.cohorts.pseudonyms import normalise_id
from pharynx.media.table import Row
from pharynx.packs.card import Metric
from pharynx.packs.estimates import MIN_CASES, Floats
from pharynx_training.marks.evidence import EvidenceLevel
from pharynx_training.report.charts import Axis, Chart, Series
from pharynx_training.report.parts import Cell, Report, Section, Shaded, Table, line_of
from pharynx_training.statistics import mean, proportion

NO_FINDING = "none given"
WORST = 10
AGE_BANDS = {6: "under 6", 13: "6 to 12", 18: "13 to 17", 65: "18 to 64", np.inf: "65 and over"}


@dataclass(frozen=True)
class CaseResult:
    """One labelled film or swallow. A measure that a pack did not give is NaN."""

    entry: Entry
    row: Row
    labelled: float
    found: float
    truth: str
    finding: str

    @property
    def patient(self) -> str:
        return normalise_id(self.entry.patient)


@dataclass(frozen=True)
class ReportText:
    """What differs between the kinds. Metrics are named by their keys on the card."""

    measure: str
    cases: str
    # The finding for a label on each side of the limit, then those that decide nothing.
    findings: Sequence[str]
    limit: str
    headlines: Sequence[str]
    metrics: Mapping[str, str]
    paper: Mapping[str, str]
    paper_note: str


@dataclass(frozen=True)
class Results:
    """One pack on the held-out cases."""

    metrics: dict[str, Metric]
    readings: Sequence[CaseResult]

    @property
    def errors(self) -> Floats:
        return np.array([reading.found - reading.labelled for reading in self.readings])

    @property
    def patients(self) -> list[str]:
        return [reading.patient for reading in self.readings]

    def measured_patients(self) -> int:
        return len(set(np.array(self.patients)[np.isfinite(self.errors)]))


def error_change(after: Results, before: Results) -> Metric:
    """Paired, on the cases that both packs measured. Below zero is better."""
    return mean(abs(after.errors) - abs(before.errors), after.patients)


def describe_change(change: Metric, measure: str) -> str:
    low, high = change.interval or (0, 0)
    way = "better than" if high < 0 else "worse than" if low > 0 else "not clearly other than"
    return (
        f"On the held-out patients it measures the {measure} {way} its starting pack: the error "
        f"changes by {change}."
    )


def misclassification_rate(readings: Sequence[CaseResult], truth: str, finding: str) -> Metric:
    """The share of patients given a wrong finding, so that one patient's many files count once."""
    evaluated = [one for one in readings if one.truth == truth and one.finding != NO_FINDING]
    misclassified = {one.patient for one in evaluated if one.finding == finding}
    return proportion(
        np.array([patient in misclassified for patient in {r.patient for r in evaluated}])
    )


def report_of(
    words: ReportText,
    results: Results,
    level: EvidenceLevel | str,
    before: Results | None = None,
) -> Report:
    """An evaluation changes no pack's evidence level, and describes its labels in that place.

    `before` is the starting pack on the same cases.
    """
    tone: Literal["good", "doubtful", "plain"]
    if isinstance(level, EvidenceLevel):
        verdict, tone = level.why, "good" if level.evidence == "clinical" else "doubtful"
    else:
        error = mean(abs(results.errors), results.patients)
        verdict, tone = f"The mean error of the {words.measure} is {error}. {level}", "plain"
    if before:
        verdict += " " + describe_change(error_change(results, before), words.measure)
    return Report(
        verdict,
        tone,
        {words.metrics[name]: results.metrics[name] for name in words.headlines},
        [
            Section("Accuracy", [_accuracy(words, results, before)]),
            Section("Agreement", _agreement(words, results, before)),
            Section("Confusion", [_confusion(words, results.readings)]),
            Section("Subgroups", [_subgroups(words, results, before)]),
            Section("Worst cases", [_worst(words, results)]),
            Section("The paper", [_paper(words, results), words.paper_note]),
        ],
    )


def _packs(results: Results, before: Results | None) -> dict[str, Results]:
    return {"This pack": results} | ({"Starting pack": before} if before else {})


def _accuracy(words: ReportText, results: Results, before: Results | None) -> Table:
    packs = _packs(results, before)
    rows: list[list[Cell]] = [
        [title, *(pack.metrics.get(name, "") for pack in packs.values())]
        for name, title in words.metrics.items()
        if name in results.metrics and results.metrics[name].n
    ]
    caption = "With 95% intervals. Those of means come from resampling whole patients."
    return Table(["Measure", *packs], rows, caption, digits=3)


def _agreement(words: ReportText, results: Results, before: Results | None) -> list[Chart]:
    labelled = np.array([reading.labelled for reading in results.readings])
    errors = {name: pack.errors for name, pack in _packs(results, before).items()}
    known = results.errors[np.isfinite(results.errors)]
    span = Axis.around(f"Labelled {words.measure}", labelled, labelled + results.errors)
    lines, caption = [], ""
    if len(known) > 1:
        bias, reach = known.mean(), 1.96 * known.std(ddof=1)
        caption = f"Bias {bias:+.3f}; limits of agreement {bias - reach:.3f} to {bias + reach:.3f}."
        lines = [
            Series(name, [span.low, span.high], [level, level], "dashed")
            for name, level in (("Upper limit", bias + reach), ("Lower limit", bias - reach))
        ]
    return [
        Chart(
            "Proposed against labelled",
            span,
            Axis("Proposed", span.low, span.high),
            [Series(name, labelled, labelled + error, "dots") for name, error in errors.items()],
            diagonal=True,
        ),
        Chart(
            "Bland-Altman",
            Axis("Mean of proposed and labelled", span.low, span.high),
            Axis.around("Proposed less labelled", known, *(line.y for line in lines)),
            [Series("This pack", labelled + results.errors / 2, results.errors, "dots"), *lines],
            caption,
        ),
    ]


def _confusion(words: ReportText, readings: Sequence[CaseResult]) -> Table:
    counts = Counter((reading.truth, reading.finding) for reading in readings)
    totals, findings = Counter(reading.truth for reading in readings), [*words.findings, NO_FINDING]
    rows: list[list[Cell]] = [
        [
            truth,
            *(
                Shaded(counts[truth, to], counts[truth, to] / max(totals[truth], 1), truth == to)
                for to in findings
            ),
        ]
        for truth in words.findings[:2]
    ]
    caption = f"The findings that the pack would give with no review, at {words.limit}."
    return Table(["Labelled", *findings], rows, caption)


def _subgroups(words: ReportText, results: Results, before: Results | None) -> Table:
    groups: dict[str, list[int]] = defaultdict(list)
    devices: dict[str, str] = {}
    for number, reading in enumerate(results.readings):
        named = reading.entry.form.device
        device = devices.setdefault(device_key(named), device_name(named))
        for group in _groups_of(reading.entry, device):
            groups[group].append(number)
    packs, patients = _packs(results, before), np.array(results.patients)
    rows: list[list[Cell]] = [
        [
            group,
            len(set(patients[at])),
            proportion(np.isfinite(results.errors[at])),
            *(mean(abs(pack.errors[at]), list(patients[at])) for pack in packs.values()),
        ]
        for group, at in sorted(groups.items())
        # A rare site or device could point to a patient.
        if group == "All" or len(set(patients[at])) >= MIN_CASES
    ]
    columns = ["Group", "Patients", f"{words.cases} measured", *packs]
    caption = f"The mean error of the {words.measure}, in each group of {MIN_CASES} or more."
    return Table(columns, rows, caption, digits=3)


def _groups_of(entry: Entry, device: str) -> list[str]:
    age = entry.form.age
    facts = {
        "Age": "" if age is None else next(band for end, band in AGE_BANDS.items() if age < end),
        "Sex": entry.form.sex,
        "Site": entry.site or entry.row.stated("source"),
        "Device": device,
    }
    return ["All", *(f"{name}: {value}" for name, value in facts.items() if value)]


def _worst(words: ReportText, results: Results) -> Table:
    misses = np.nan_to_num(abs(results.errors), nan=np.inf)
    ranked = [results.readings[at] for at in np.argsort(-misses, kind="stable")]
    # Apart, so that many refusals cannot hide the largest errors.
    measured = [reading for reading in ranked if np.isfinite(reading.found)]
    rows = [
        [
            line_of(reading.row),
            f"{reading.labelled:.3f}",
            "" if np.isnan(reading.found) else f"{reading.found:.3f}",
            reading.finding,
        ]
        for reading in measured[:WORST] + ranked[: len(ranked) - len(measured)][:WORST]
    ]
    caption = f"The largest errors of the {words.measure}, then cases that got none."
    return Table(["In the manifest", "Labelled", "Proposed", "Finding"], rows, caption)


def _paper(words: ReportText, results: Results) -> Table:
    rows: list[list[Cell]] = [
        [words.metrics[name], results.metrics[name], theirs] for name, theirs in words.paper.items()
    ]
    return Table(["Measure", "This pack", "The paper"], rows, digits=3)
