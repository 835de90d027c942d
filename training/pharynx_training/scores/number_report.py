"""The report of a score that is a number, the same for its own cohort and for an outside one."""

from collections.abc import Sequence

import numpy as np

from pharynx.packs.card import Card, Metric
from pharynx.packs.estimates import MIN_CASES, Flags
from pharynx_training.report.charts import Axis, Chart, Series
from pharynx_training.report.parts import Cell, Report, Section, Table, line_of
from pharynx_training.scores.estimates import Estimates, rmse
from pharynx_training.scores.reporting import WORST, verdict_on
from pharynx_training.scores.subgroups import subgroups

_BASELINE = (
    "RMSE is the root mean square error. “Age and sex” is the best of several models that never "
    "get the recording. Most of them also know the site, the device and how the file was made."
)


def number_report(
    card: Card, estimates: Estimates, gain: Metric, further: Sequence[Section] = ()
) -> Report:
    beats, metrics = gain.is_above_zero, estimates.metrics()
    headlines = {
        "Correlation": metrics["r"],
        "RMSE": metrics["rmse"],
        "RMSE of age and sex": estimates.baseline_metrics()["rmse"],
        "Within the 90% interval": metrics["interval_coverage"],
        "Scored": metrics["scored"],
    }
    axis = Axis.around("", estimates.truth, estimates.scores)
    chart = Chart(
        "Estimate against label",
        Axis("Estimate", axis.low, axis.high),
        Axis("Label", axis.low, axis.high),
        [Series(f"{len(estimates.truth)} recordings", estimates.scores, estimates.truth, "dots")],
        "An estimate can be read as the expected label where the dots centre on the diagonal.",
        diagonal=True,
    )
    sections = [
        Section("Accuracy", [_BASELINE, chart]),
        *further,
        Section("Subgroups", [_subgroups(estimates)]),
        Section("Worst cases", ["Check these files and labels first.", _worst(estimates)]),
    ]
    return Report(verdict_on(card, beats), "good" if beats else "doubtful", headlines, sections)


def _subgroups(estimates: Estimates) -> Table:
    middle = (estimates.truth.min() + estimates.truth.max()) / 2
    groups = subgroups(estimates.examples) | {
        f"Label under {middle:.2g}": estimates.truth < middle,
        f"Label from {middle:.2g}": estimates.truth >= middle,
    }
    return Table(
        ["Group", "Patients", "RMSE", "Age and sex", "Bias", "Within the interval"],
        [[name, *_figures(estimates, rows)] for name, rows in groups.items() if rows.any()],
        f"A group needs {MIN_CASES} patients for a figure. A negative bias is too low.",
    )


def _figures(estimates: Estimates, rows: Flags) -> list[Cell]:
    group = estimates.among(rows)
    if (patients := len(set(group.patients))) < MIN_CASES:
        return [patients, "too few", "", "", ""]
    return [
        patients,
        group.accuracy(group.scores)["rmse"],
        f"{rmse(group.baseline - group.truth):.2f}",
        f"{np.mean(group.scores - group.truth):+.2f}",
        f"{group.is_covered.mean():.0%}",
    ]


def _worst(estimates: Estimates) -> Table:
    order = np.argsort(-np.abs(estimates.scores - estimates.truth), kind="stable")
    rows: list[list[Cell]] = [
        [
            line_of(estimates.examples[n].entry.row),
            f"{estimates.truth[n]:.3g}",
            f"{estimates.scores[n]:.3g}",
        ]
        for n in order[:WORST]
    ]
    return Table(["In the manifest", "Label", "Estimate"], rows)
