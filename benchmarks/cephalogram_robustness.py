"""Whether changed films give the same answer, and other pictures give none."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from benchmarks.films import chosen_films, marks_for
from pharynx.analyses.cephalogram.film import Floats
from pharynx.analyses.cephalogram.landmarks import LANDMARKS
from pharynx.analyses.cephalogram.measures import measure
from pharynx.errors import PharynxError

Change = Callable[[Image.Image, Floats], Image.Image]
PX_PER_MM = 5


def cropped(film: Image.Image, points: Floats, margin_mm: float) -> Image.Image:
    low = np.maximum(np.nanmin(points, 0) - margin_mm * PX_PER_MM, 0)
    high = np.minimum(np.nanmax(points, 0) + margin_mm * PX_PER_MM, film.size)
    return film.crop((*low, *high))


def noisy(film: Image.Image, _: Floats) -> Image.Image:
    noise = np.random.default_rng(0).normal(0, 8, film.size[::-1])
    return Image.fromarray((np.asarray(film) + noise).clip(0, 255).astype(np.uint8))


def covered(film: Image.Image, points: Floats) -> Image.Image:
    film, (x, y) = film.copy(), points[LANDMARKS.index("Ad")].astype(int)
    film.paste(0, (x - 60, y - 60, x + 60, y + 60))
    return film


def symmetric(film: Image.Image, points: Floats) -> Image.Image:
    half = np.asarray(film)[:, : int(points[LANDMARKS.index("Or"), 0])]
    return Image.fromarray(np.hstack([half, half[:, ::-1]]))


SAME_FILM: dict[str, Change] = {
    "Facing left": lambda film, _: ImageOps.mirror(film),
    "Inverted": lambda film, _: ImageOps.invert(film),
    "Turned by a quarter": lambda film, _: film.rotate(90, expand=True),
    "Turned and inverted": lambda film, _: ImageOps.invert(film.rotate(-90, expand=True)),
    "Tilted by 15 degrees": lambda film, _: film.rotate(15, Image.Resampling.BICUBIC, expand=True),
    "Cropped to 10 mm around the landmarks": lambda film, points: cropped(film, points, 10),
    "In a wide black border": lambda film, _: ImageOps.expand(film, (700, 150), 0),
    "In a white border": lambda film, _: ImageOps.expand(film, 200, 255),
    "Twice the size": lambda film, _: film.resize((film.width * 2, film.height * 2)),
    "0.6 mm a pixel": lambda film, _: film.reduce(3),
    "Gamma 2": lambda film, _: film.point(lambda value: 255 * (value / 255) ** 2),
    "Equalised": lambda film, _: ImageOps.equalize(film),
    "Edge-enhanced": lambda film, _: film.filter(ImageFilter.UnsharpMask(12, 200, 0)),
    "Noise of 8 grey levels": noisy,
}
SPOILT_FILM: dict[str, Change] = {
    "Films with the adenoid covered": covered,
    "Films cut in front of Ar": lambda film, points: film.crop(
        (points[LANDMARKS.index("Ar"), 0] + 10, 0, *film.size)
    ),
    "Films' rear halves, mirrored into a symmetric skull": symmetric,
}


def ratios(paths: Iterable[Path]) -> Floats:
    """NaN where there is none. Files that are no still picture are left out."""
    found = []
    for path in paths:
        with suppress(PharynxError):
            found.append(measure(marks_for(path), None).result.an_ratio)
    return np.array(found, float)


def main() -> None:
    data, cases = chosen_films(__doc__)

    def changed(change: Change) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as scratch:
            for case in cases:
                with Image.open(case.path) as film:
                    change(film, case.points).save(path := Path(scratch) / "film.bmp")
                yield path

    plain = ratios(case.path for case in cases)
    print("| Change | Ratio given | Mean change in A/N | Largest |\n|---|---|---|---|")
    print(f"| None | {np.isfinite(plain).sum()} of {len(plain)} | | |")
    for name, change in SAME_FILM.items():
        after = ratios(changed(change))
        shift, given = np.abs(after - plain), f"{np.isfinite(after).sum()} of {len(after)}"
        print(f"| {name} | {given} | {np.nanmean(shift):.3f} | {np.nanmax(shift):.3f} |")

    wrong: dict[str, Iterable[Path]] = {
        "Other radiographs and test patterns": data.glob("formats/dicom/*"),
        "Photographs": [*data.glob("formats/photo/*"), *data.glob("pharyngeal_images/*/*")],
        **{name: changed(change) for name, change in SPOILT_FILM.items()},
    }
    print("\n| Wrong input | Ratio given |\n|---|---|")
    for name, paths in wrong.items():
        found = ratios(paths)
        print(f"| {name} | {np.isfinite(found).sum()} of {len(found)} |")


if __name__ == "__main__":
    main()
