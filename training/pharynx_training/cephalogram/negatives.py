"""Negative examples: pictures that are no lateral cephalogram, made from films or noise.

They share the films' textures, so the locator can tell them apart only by anatomy.
"""

import cv2
import numpy as np
from numpy.random import Generator

from pharynx.analyses.cephalogram.film import Film, Floats, Pixels, similarity
from pharynx_training.cephalogram.augment import smooth_noise
from pharynx_training.distributions import log_uniform

SIDE = 256


def _view(
    random: Generator, film: Film, share: float, degrees: float, warp_px: float = 0
) -> Pixels:
    x, y = random.uniform(0.3, 0.7, 2) * [film.width, film.height]
    to_film = similarity(share * film.height / SIDE, degrees, x, y) @ similarity(
        x=-SIDE / 2, y=-SIDE / 2
    )
    warp = smooth_noise(random, (SIDE, SIDE), 7, 2) * warp_px
    return film.sample(to_film, (SIDE, SIDE), warp)[0].astype(np.uint8)


def mirrored(random: Generator, film: Film) -> Pixels:
    """Bone with a mirror axis, as in a frontal skull or a chest."""
    view = _view(random, film, random.uniform(0.7, 1.1), random.normal(0, 8))
    view = view if random.random() < 0.5 else view[:, ::-1]
    half = view[:, : int(random.uniform(0.35, 0.6) * SIDE)]
    whole = np.hstack([half, half[:, ::-1]])
    if random.random() < 0.5:
        return whole
    mean = (view.astype(np.float32) + view[:, ::-1]) / 2
    return mean.astype(np.uint8) if random.random() < 0.5 else np.maximum(view, view[:, ::-1])


def close_up(random: Generator, film: Film) -> Pixels:
    return _view(random, film, random.uniform(0.08, 0.22), random.uniform(0, 360))


def warped(random: Generator, film: Film) -> Pixels:
    return _view(random, film, random.uniform(0.4, 1), random.uniform(0, 360), warp_px=45)


def shuffled(random: Generator, film: Film) -> Pixels:
    tiles = _view(random, film, 0.8, 0).reshape(4, SIDE // 4, 4, SIDE // 4).swapaxes(1, 2)
    mixed = random.permutation(tiles.reshape(16, SIDE // 4, SIDE // 4))
    return mixed.reshape(tiles.shape).swapaxes(1, 2).reshape(SIDE, SIDE)


def dead_leaves(random: Generator, film: Film) -> Pixels:
    """Overlapping shapes under cloudy light, which has the statistics of a photograph."""
    canvas = np.full((SIDE, SIDE), random.integers(256), np.uint8)
    for _ in range(int(log_uniform(random, 1, 200)) - 1):
        x, y = (int(value) for value in random.integers(SIDE, size=2))
        a, b = (int(log_uniform(random, 3, 110)) for _ in range(2))
        shade = int(random.integers(256))
        if random.random() < 0.7:
            cv2.ellipse(canvas, (x, y), (a, b), random.uniform(0, 180), 0, 360, shade, cv2.FILLED)
        else:
            cv2.rectangle(canvas, (x, y), (x + a, y + b), shade, cv2.FILLED)
    clouds = sum(
        smooth_noise(random, (SIDE, SIDE), n) * random.random() / n**0.5 for n in (3, 9, 27, 81)
    )
    softened = cv2.GaussianBlur(canvas, (0, 0), log_uniform(random, 0.3, 5))
    return np.asarray(np.clip(softened + clouds * random.uniform(0, 90), 0, 255), np.uint8)


KINDS = (mirrored, mirrored, close_up, warped, shuffled, dead_leaves, dead_leaves)


def negative_film(random: Generator, film: Film) -> Film:
    return Film(np.ascontiguousarray(KINDS[random.integers(len(KINDS))](random, film)))


def occluded(random: Generator, film: Film, point: Floats, px_per_unit: float) -> Film:
    """The film with a point hidden well under a mask, a lead apron or a label."""
    left, top = (point - random.uniform(10, 25, 2) * px_per_unit).clip(0).astype(int)
    right, bottom = (point + random.uniform(10, 25, 2) * px_per_unit).clip(0).astype(int)
    pixels = film.pixels.copy()
    pixels[top:bottom, left:right] = random.choice([0, 255, int(random.integers(256))])
    return Film(pixels, film.to_upload)
