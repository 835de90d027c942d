"""The estimates, cut-offs and bounds that training adds to `pharynx.packs.estimates`."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import stats

from pharynx.packs.card import Metric
from pharynx.packs.estimates import MIN_CASES, Flags, Floats, auroc, bootstrap


def mean(values: Floats, patients: Sequence[str]) -> Metric:
    """The mean of what is not NaN, with a row for each case."""
    table = values[:, None] if values.ndim == 1 else values
    known = ~np.isnan(table).all(1)
    table = table[known]
    return bootstrap(lambda rows: float(np.nanmean(table[rows])), list(np.asarray(patients)[known]))


def proportion(hits: Flags) -> Metric:
    """With Wilson's interval."""
    n, count = len(hits), int(hits.sum())
    if not n:
        return Metric(value=None, n=0, note="not estimable: no cases")
    low, high = stats.binomtest(count, n).proportion_ci(method="wilson")
    interval = round(float(low), 4), round(float(high), 4)
    return Metric(value=round(count / n, 4), interval=interval, n=n, note=f"{count} of {n}")


def youden_threshold(scores: Floats, positive: Flags) -> float:
    """The cut-off, halfway between two scores, with the most sensitivity plus specificity."""
    levels = np.unique(scores)
    cuts = (levels[1:] + levels[:-1]) / 2 if len(levels) > 1 else levels
    missed, cleared = (
        np.searchsorted(np.sort(scores[group]), cuts, "right") / group.sum()
        for group in (positive, ~positive)
    )
    return round(float(cuts[np.argmax(cleared - missed)]), 4)


def sensitivity_at(scores: Floats, positive: Flags, specificity: float) -> float:
    """With the lowest cut-off that clears at least this share of the negatives."""
    if positive.all() or not positive.any():
        return math.nan
    cut_off = np.quantile(scores[~positive], specificity, method="inverted_cdf")
    return float((scores[positive] > cut_off).mean())


def diagnostic_accuracy(
    scores: Floats, positive: Flags, cut_off: float, patients: Sequence[str]
) -> dict[str, Metric]:
    positives, negatives = int(positive.sum()), int((~positive).sum())
    if min(positives, negatives) < MIN_CASES:
        note = f"not estimable: {positives} positive, {negatives} negative; needs {MIN_CASES} each"
        unknown = Metric(value=None, n=len(scores), note=note)
        return {"sensitivity": unknown, "specificity": unknown, "auroc": unknown}
    area = bootstrap(lambda rows: auroc(scores[rows], positive[rows]), patients)
    area.note = f"{positives} positive and {negatives} negative"
    return {
        "sensitivity": proportion(scores[positive] > cut_off),
        "specificity": proportion(scores[~positive] <= cut_off),
        "auroc": area,
    }


def tolerance_bound(values: Floats, coverage: float, confidence: float) -> float:
    """The least of `values` that, with this confidence, exceeds this share of new ones.

    It assumes no distribution (Wilks, 1941). Too few values give their maximum.
    """
    rank = int(stats.binom.ppf(confidence, len(values), coverage))
    return float(np.sort(values)[min(rank, len(values) - 1)])
