"""The proposed airway against the model-labelled points in cephalogram_airway.csv.

The labels' lines start at the clinicians' PNS. A blank is a point that could not be seen, because
the soft palate is raised against the wall.
"""

import csv
from pathlib import Path

import numpy as np

from benchmarks.films import device_of, films_of_both_sets, marks_for
from pharynx.analyses.cephalogram.landmarks import AIRWAY_POINTS, LANDMARKS, PointName
from pharynx_training.cephalogram.cohort import Case

MEASURES: dict[str, tuple[PointName, PointName]] = {
    "pns_ad1_mm": ("PNS", "Ad1"),
    "pns_ad2_mm": ("PNS", "Ad2"),
    "airway_gap_mm": ("SP", "PW"),
}


class Film:
    """Positions are complex numbers, in millimetres."""

    def __init__(self, case: Case, row: dict[str, str]) -> None:
        mm, marks = case.mm_per_px or np.nan, marks_for(case.path).landmarks
        self.device = device_of(case)
        self.proposed = {name: complex(point.x, point.y) * mm for name, point in marks.items()}
        self.radii = {name: (point.uncertainty_px or 0) * mm for name, point in marks.items()}
        self.labels: dict[PointName, complex] = {
            name: complex(float(row[f"{name}_x"]), float(row[f"{name}_y"])) * mm
            for name in AIRWAY_POINTS
            if row[f"{name}_x"]
        }
        self.labels["PNS"] = complex(*case.points[LANDMARKS.index("PNS")]) * mm


def errors(films: list[Film], one: PointName, other: PointName) -> list[tuple[float, float]]:
    """Each label and its signed error, which is infinite where nothing was proposed."""
    found = []
    for film in films:
        if film.labels.keys() >= {one, other}:
            label, points = abs(film.labels[one] - film.labels[other]), film.proposed
            value = abs(points[one] - points[other]) if points.keys() >= {one, other} else np.inf
            found.append((label, value - label))
    return found


def print_measures(films: list[Film]) -> None:
    print("| Measure | Proposed | Median error, mm | Within 1.5 mm | Over 3 mm | Bias | Constant |")
    print("|---" * 7 + "|")
    for key, ends in MEASURES.items():
        labels, signed = np.array(errors(films, *ends)).T
        given, sizes = np.isfinite(signed), abs(signed)
        resampled = np.random.default_rng(0).choice(sizes, (2000, len(sizes)))
        low, high = np.quantile(np.median(resampled, 1), [0.025, 0.975], method="nearest")
        print(
            f"| `{key}` | {given.sum()} of {len(given)} "
            f"| {np.median(sizes):.2f} ({low:.2f} to {high:.2f}) | {(sizes <= 1.5).sum()} "
            f"| {(sizes[given] > 3).sum()} | {signed[given].mean():+.2f} "
            f"| {np.median(abs(labels - np.median(labels))):.2f} |"
        )


def print_devices(films: list[Film]) -> None:
    print(
        "\n| Device | Films |", " | ".join(f"`{key}`" for key in MEASURES), "|\n" + "|---" * 5 + "|"
    )
    for device in sorted({film.device for film in films}):
        own = [film for film in films if film.device == device]
        medians = (np.median([abs(e) for _, e in errors(own, *ends)]) for ends in MEASURES.values())
        print(f"| {device} | {len(own)} |", " | ".join(f"{each:.2f}" for each in medians), "|")


def print_points(films: list[Film]) -> None:
    print("\n| Point | Median distance, mm | Inside its radius | Proposed where none was seen |")
    print("|---" * 4 + "|")
    for name in AIRWAY_POINTS:
        both = [film for film in films if name in film.labels and name in film.proposed]
        distances = np.array([abs(film.proposed[name] - film.labels[name]) for film in both])
        inside = (distances <= [film.radii[name] for film in both]).sum()
        unseen = [name in film.proposed for film in films if name not in film.labels]
        print(
            f"| `{name}` | {np.median(distances):.2f} | {inside} of {len(both)} "
            f"| {sum(unseen)} of {len(unseen)} |"
        )


def main() -> None:
    with Path(__file__).with_suffix(".csv").open(newline="") as table:
        rows = {row["file"]: row for row in csv.DictReader(table)}
    cases = films_of_both_sets(__doc__)
    films = [Film(case, rows[case.path.name]) for case in cases if case.path.name in rows]
    print_measures(films)
    gaps = np.abs([error for _, error in errors(films, "SP", "PW") if np.isfinite(error)])
    print(f"\nNine in ten proposed gaps err by at most {np.quantile(gaps, 0.9):.2f} mm")
    print_devices(films)
    print_points(films)


if __name__ == "__main__":
    main()
