"""Evaluates a gate on held-out photos: as they are, composited, and degraded."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pharynx.analyses.pharyngeal_images.gate import Gate
from pharynx.analyses.pharyngeal_images.views import WHOLE, Pixels
from pharynx.packs.card import Metric
from pharynx.packs.estimates import bootstrap
from pharynx_training.pharyngeal_images.gate import scenes
from pharynx_training.pharyngeal_images.gate.cohort import Still
from pharynx_training.pharyngeal_images.gate.faults import FAULTS, degrade
from pharynx_training.statistics import proportion

# What a 12-megapixel photo is decoded to.
PHONE = 1008, 756


class GateTest(NamedTuple):
    test: str
    patient: str
    wanted: str | None  # the reason that should be given, if any
    refusals: list[str]


def evaluate_gate(gate: Gate, stills: Sequence[Still], others: Sequence[Pixels]) -> list[GateTest]:
    return [
        GateTest(test, still.patient, wanted, gate.assess(photo).refusals)
        for still in stills
        for test, wanted, photo in _versions(still, others)
    ]


def _versions(still: Still, others: Sequence[Pixels]) -> Iterator[tuple[str, str | None, Pixels]]:
    photo, random = still.pixels(), np.random.default_rng(int(still.sha256, 16))
    width, height = PHONE[:: random.choice([1, -1])]
    wide, throat = scenes.uncropped(photo, (width, height), others, random)
    if not still.visible:
        yield f"real_{still.source}", "no_pharynx", photo
        yield "uncropped_no_pharynx", "no_pharynx", scenes.as_jpeg(wide, 90)
        return
    yield "real", None, photo
    yield "uncropped", None, scenes.as_jpeg(wide, 90)
    yield "tongue_only", "no_pharynx", scenes.tongue_of(photo, random)
    for fault in FAULTS:
        yield (
            fault,
            fault,
            scenes.as_jpeg(degrade(photo, WHOLE, fault, random.random(), random), 90),
        )
    soft = degrade(wide, throat, "out_of_focus", random.random(), random)
    only_there = scenes.blended(soft, wide, throat.grown(1.1))
    yield "uncropped_focused_elsewhere", "out_of_focus", scenes.as_jpeg(only_there, 90)
    fault = list(FAULTS)[random.integers(len(FAULTS))]
    degraded = degrade(wide, throat, fault, random.random(), random)
    yield "uncropped_any_fault", fault, scenes.as_jpeg(degraded, 90)


def summarise(results: Sequence[GateTest]) -> dict[str, dict[str, Metric]]:
    good = [result for result in results if result.wanted is None]
    bad = [result for result in results if result.wanted]
    real = [result for result in bad if result.test.startswith("real")]
    return {
        "sensitivity": {test: _share(some, _is_correct) for test, some in _by_test(good).items()},
        "specificity": {"all": _share(bad, _is_correct), "real": _share(real, _is_correct)}
        | {test: _share(some, _is_correct) for test, some in _by_test(bad).items()},
        "right_hint": {test: _share(some, _has_right_hint) for test, some in _by_test(bad).items()},
    }


def _by_test(results: Sequence[GateTest]) -> dict[str, list[GateTest]]:
    return {
        test: [t for t in results if t.test == test] for test in sorted({t.test for t in results})
    }


def _is_correct(result: GateTest) -> bool:
    return bool(result.refusals) == bool(result.wanted)


def _has_right_hint(result: GateTest) -> bool:
    return result.wanted in result.refusals


def _share(results: Sequence[GateTest], holds: Callable[[GateTest], bool]) -> Metric:
    """Wilson's interval forgets that photos come in groups, and the bootstrap's has no width at
    100%, so each end is the wider of the two."""
    hits = np.array(list(map(holds, results)))
    share = proportion(hits)
    grouped = bootstrap(lambda rows: float(hits[rows].mean()), [t.patient for t in results])
    if share.interval and grouped.interval:
        lows, highs = zip(share.interval, grouped.interval, strict=True)
        share.interval = min(lows), max(highs)
    return share
