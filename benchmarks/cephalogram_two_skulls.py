"""Whether pictures of several films are refused, and single films are not."""

import tempfile
from collections import Counter
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from benchmarks.films import chosen_films, marks_for
from pharynx.analyses.cephalogram.film import Pixels
from pharynx.analyses.cephalogram.proposal import SEVERAL_SKULLS

HEIGHT = 1000


def fitted(path: Path) -> Pixels:
    film = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    scale = HEIGHT / len(film)
    return cv2.resize(film, (round(film.shape[1] * scale), HEIGHT), interpolation=cv2.INTER_AREA)


def layouts(one: Pixels, other: Pixels) -> dict[str, Pixels]:
    small = cv2.resize(other, None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA)
    width, pair = min(one.shape[1], other.shape[1]), np.hstack([one, other])
    return {
        "side by side": pair,
        "face to face": np.hstack([one, other[:, ::-1]]),
        "one above the other": np.vstack([one[:, -width:], other[:, -width:]]),
        "the second at 60%": np.hstack([one, np.pad(small, ((0, HEIGHT - len(small)), (20, 0)))]),
        "in a viewer's window": np.pad(pair, ((150, 150), (400, 200)), constant_values=40),
        "four": np.vstack([pair, np.hstack([other, one])]),
    }


def outcome(path: Path) -> str:
    refusal = marks_for(path).refusal
    return "several skulls" if refusal == SEVERAL_SKULLS else "other reason" if refusal else "ratio"


def main() -> None:
    data, cases = chosen_films(__doc__)
    counts = {"single films": Counter(map(outcome, data.glob("cephalogram*/*/*.jpg")))}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "films.bmp"
        for one, other in pairwise(fitted(case.path) for case in cases):
            for name, picture in layouts(one, other).items():
                cv2.imwrite(str(path), picture)
                counts.setdefault(name, Counter())[outcome(path)] += 1
    for name, count in counts.items():
        print(f"{name:24}{dict(count)}")


if __name__ == "__main__":
    main()
