"""How often a ruler is proposed, and its scale against the one that each film is listed with."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from benchmarks.films import device_of, films_of_both_sets, marks_for
from pharynx.analyses.cephalogram.airway import find_airway
from pharynx.analyses.cephalogram.film import Film, Floats
from pharynx.analyses.cephalogram.landmarks import LANDMARKS
from pharynx.analyses.cephalogram.ruler import find_ruler
from pharynx_training.cephalogram.cohort import Case

CHANGED_PER_DEVICE = 5
BICUBIC = Image.Resampling.BICUBIC
# Each change, and how many times as many pixels it gives a millimetre.
CHANGES: dict[str, tuple[Callable[[Image.Image], Image.Image], float]] = {
    "Facing left": (ImageOps.mirror, 1),
    "Turned and inverted": (lambda film: ImageOps.invert(film.rotate(90, expand=True)), 1),
    "Tilted by 10 degrees": (lambda film: film.rotate(10, BICUBIC, expand=True), 1),
    "Twice the size": (lambda film: ImageOps.scale(film, 2), 2),
    "Three quarters the size": (lambda film: ImageOps.scale(film, 0.75), 0.75),
    "Half the size": (lambda film: ImageOps.scale(film, 0.5), 0.5),
}


def scale_from(path: Path) -> float:
    """NaN if no ruler is proposed."""
    marks = marks_for(path)
    return marks.ruler.length_mm / marks.ruler.length_px(marks.image) if marks.ruler else np.nan


def changed_scale(case: Case, change: Callable[[Image.Image], Image.Image]) -> float:
    with tempfile.TemporaryDirectory() as scratch, Image.open(case.path) as film:
        change(film).save(path := Path(scratch) / "film.bmp")
        return scale_from(path)


def px_per_mm(case: Case) -> float:
    return 1 / (case.mm_per_px or np.nan)


def nasion(case: Case) -> Floats:
    return np.array(case.points[LANDMARKS.index("N")])


def ruler_cut_off(case: Case) -> Callable[[Image.Image], Image.Image]:
    return lambda film: film.crop((0, 0, nasion(case)[0] + 14 * px_per_mm(case), film.height))


def rulers_in_the_skull(case: Case) -> int:
    """Aims the search at teeth, neck and cranium, whose stripes might pass for ticks."""
    with Image.open(case.path) as whole:
        film = Film(np.asarray(ruler_cut_off(case)(whole).convert("L")))
    aims = nasion(case) + np.array([[-90, 120], [-160, 160], [-130, 20]]) * px_per_mm(case)
    return sum(find_ruler(film, aim, px_per_mm(case)) is not None for aim in aims)


def milliseconds(case: Case) -> tuple[float, float]:
    """For the ruler and for the airway."""
    film, marks = Film.of(case.picture()), marks_for(case.path).landmarks
    points = {name: np.array([marks[name].x, marks[name].y]) for name in LANDMARKS if name in marks}
    film.sample(film.whole(128), (128, 128))  # halves the film, as the networks' views have by then
    start = time.thread_time()
    find_ruler(film, nasion(case), px_per_mm(case))
    middle = time.thread_time()
    find_airway(film, points, px_per_mm(case))
    return 1000 * (middle - start), 1000 * (time.thread_time() - middle)


def main() -> None:
    cv2.setNumThreads(1)
    cases = films_of_both_sets(__doc__)
    plain = {case.path: scale_from(case.path) for case in cases}
    devices = defaultdict(list)
    for case in cases:
        devices[device_of(case)].append(case)

    print("| Device | Proposed | Median difference | Range |\n|---|---|---|---|")
    for device, own in sorted(devices.items()):
        ratios = np.array([plain[case.path] * px_per_mm(case) for case in own])
        off = ratios[np.isfinite(ratios)] - 1
        figures = (
            f"{np.median(off):+.1%} | {off.min():+.1%} to {off.max():+.1%}" if off.size else "|"
        )
        print(f"| {device} | {off.size} of {len(own)} | {figures} |")

    some = [case for own in devices.values() for case in own[:CHANGED_PER_DEVICE]]
    before = np.array([plain[case.path] for case in some])
    print("\n| Change | Proposed | Largest change of scale |\n|---|---|---|")
    print(f"| None | {np.isfinite(before).sum()} of {len(some)} | |")
    for name, (change, zoom) in CHANGES.items():
        after = np.array([changed_scale(case, change) * zoom for case in some])
        shifts = abs(after / before - 1)
        largest = f"{np.nanmax(shifts):.1%}" if np.isfinite(shifts).any() else ""
        print(f"| {name} | {np.isfinite(after).sum()} of {len(some)} | {largest} |")
    cut = np.isfinite([changed_scale(case, ruler_cut_off(case)) for case in some])
    print(f"| The ruler cropped away | {cut.sum()} of {len(some)} | |")
    false = sum(map(rulers_in_the_skull, cases))
    print(f"| The search aimed at teeth, neck and cranium | {false} of {3 * len(cases)} | |")

    ruler, airway = np.median([milliseconds(case) for case in some], 0)
    print(f"\nMedian time on one core: ruler {ruler:.1f} ms, airway {airway:.1f} ms")


if __name__ == "__main__":
    main()
