"""How well a cohort's check knows a changed copy of a photo, and tells other throats apart."""

import io

import numpy as np
from PIL import Image

from benchmarks.sounds import data_folder
from pharynx.analyses.pharyngeal_images.photos import SHORT_SIDE
from pharynx.media.limits import Limits
from pharynx.media.photos import read_photo
from pharynx_training.perceptual_hash import PerceptualHashIndex, photo_phash

# The share of the width, and the JPEG quality.
COPIES = (1, 50), (0.5, 75)


def copied(pixels, scale, quality):
    image, file = Image.fromarray(pixels), io.BytesIO()
    image.resize([round(scale * side) for side in image.size]).save(file, "JPEG", quality=quality)
    return np.array(Image.open(file))


def through_a_scope(pixels):
    y, x = np.mgrid[-1:1:400j, -1:1:400j]
    return np.array(Image.fromarray(pixels).resize((400, 400))) * (np.hypot(x, y) < 1)[..., None]


def main() -> None:
    paths = sorted((data_folder(__doc__) / "pharyngeal_images/throat").iterdir())
    photos = [read_photo(path, Limits(), SHORT_SIDE).pixels for path in paths]
    for name, shown in ("as they are", photos), ("in one rim", map(through_a_scope, photos)):
        phashes = list(map(photo_phash, shown))
        matches = PerceptualHashIndex(phashes).matches
        pairs = [(paths[a].name, paths[b].name) for a, s in enumerate(phashes) for b in matches(s)]
        print(f"Of {len(paths)} throats {name}, taken for one:", [p for p in pairs if p[0] < p[1]])
    matches = PerceptualHashIndex(list(map(photo_phash, photos))).matches
    for scale, quality in COPIES:
        copies = (photo_phash(copied(pixels, scale, quality)) for pixels in photos)
        found = sum(place in matches(phash) for place, phash in enumerate(copies))
        print(f"{scale:.0%} of the width, quality {quality}: {found} copies found")


if __name__ == "__main__":
    main()
