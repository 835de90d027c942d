"""Whether a picture shows more than one lateral skull, as a before-and-after view does."""

from collections.abc import Iterable, Iterator

import numpy as np

from pharynx.analyses.cephalogram.film import Film, Floats, apply, similarity
from pharynx.analyses.cephalogram.finder import Finder, Sighting

# Left, top, right and bottom.
Box = tuple[int, int, int, int]

# A part narrower than this share of the first skull's landmarks holds no film worth measuring.
NARROWEST = 0.75
FEWEST_PIXELS = 64


def has_two_skulls(film: Film, first: Sighting | None, finder: Finder, max_spread: float) -> bool:
    """`first` is what was seen in the whole film. Several skulls may confuse that look."""
    if first and first.typical_spread() <= max_spread:
        sightings: Iterable[Sighting | None] = [first]
    else:
        sightings = (_skull_in(film, box, finder, max_spread) for box in _parts(film))
    earlier: list[Floats] = []
    for sighting in filter(None, sightings):
        points = _on(film, sighting)
        if any(_are_apart(points, other) for other in earlier) or any(
            _skull_in(film, box, finder, max_spread) for box in _beside(film, points)
        ):
            return True
        earlier.append(points)
    return False


def _are_apart(one: Floats, other: Floats) -> bool:
    return bool((one.min(0) > other.max(0)).any() or (other.min(0) > one.max(0)).any())


def _skull_in(film: Film, box: Box, finder: Finder, max_spread: float) -> Sighting | None:
    left, top, right, bottom = box
    if min(right - left, bottom - top) < FEWEST_PIXELS:
        return None
    pixels = np.ascontiguousarray(film.pixels[top:bottom, left:right])
    seen = finder.find(Film(pixels, film.to_upload @ similarity(x=left, y=top)))
    return seen if seen and seen.typical_spread() <= max_spread else None


def _on(film: Film, sighting: Sighting) -> Floats:
    return apply(np.linalg.inv(film.to_upload) @ sighting.film.to_upload, sighting.points)


def _beside(film: Film, points: Floats) -> Iterator[Box]:
    """What lies to each side of a skull's landmarks."""
    size = film.width, film.height
    (left, top), (right, bottom) = np.clip([points.min(0), points.max(0)], 0, size).astype(int)
    for box in (
        (0, 0, left, film.height),
        (right, 0, film.width, film.height),
        (0, 0, film.width, top),
        (0, bottom, film.width, film.height),
    ):
        if min(box[2] - box[0], box[3] - box[1]) >= NARROWEST * min(right - left, bottom - top):
            yield box


def _parts(film: Film) -> Iterator[Box]:
    for across, down in (2, 1), (1, 2), (3, 1), (2, 2):
        width, height = film.width // across, film.height // down
        for column, row in np.ndindex(across, down):
            yield column * width, row * height, (column + 1) * width, (row + 1) * height
