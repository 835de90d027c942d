"""Composites photos, so that framing, seams and resolution say nothing of what is in them."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from pharynx.analyses.pharyngeal_images.gate import Floats
from pharynx.analyses.pharyngeal_images.views import WHOLE, Pixels, Window, crop, resized
from pharynx_training.pharyngeal_images.gate.faults import (
    LUMA,
    as_pixels,
    blurred,
    mean_luma,
    smooth_noise,
)

# A change of exposure that must not count as a fault stays within these.
USUAL_LUMA = 55, 180
_SKIN = np.array([[60, 38, 30], [245, 205, 185]])


def pick(photos: Sequence[Pixels], random: Generator) -> Pixels:
    return photos[int(random.integers(len(photos)))]


def random_window(width: float, height: float, random: Generator) -> Window:
    """More often near the middle."""
    width, height = min(width, 1), min(height, 1)
    left, top = random.beta(2, 2, 2) * [1 - width, 1 - height]
    return Window(left, top, left + width, top + height)


def random_crop(photo: Pixels, least: float, random: Generator) -> Pixels:
    size = least ** random.random()
    width, height = size * random.uniform(0.85, 1.15, 2)
    return crop(photo, random_window(width, height, random))


def tongue_of(throat: Pixels, random: Generator) -> Pixels:
    width = random.uniform(0.4, 1.3)
    left, _, right, _ = random_window(width, 1, random)
    return crop(throat, Window(left, 1 - random.uniform(0.17, 0.32), right, 1))


def behind_the_tongue(throat: Pixels, random: Generator) -> Pixels:
    """The palate and the tongue, stretched until they meet over the pharynx."""
    rows, columns = throat.shape[:2]
    palate = resized(crop(throat, Window(0, 0, 1, random.uniform(0.1, 0.16))), columns, rows // 2)
    tongue = crop(throat, Window(0, random.uniform(0.75, 0.85), 1, 1))
    ground = np.concatenate([palate, resized(tongue, columns, rows - rows // 2)])
    return pasted(ground, tongue, Window(-0.05, random.uniform(0.25, 0.4), 1.05, 1.2), random)


def drawing(side: int, random: Generator) -> Pixels:
    """Blots, lines and noise, often in the colours of a throat."""
    tint = np.array([1, 0.5, 0.5] if random.random() < 0.6 else [1, 1, 1])

    def colour() -> list[float]:
        return list(tint * (random.uniform(20, 255) + random.normal(0, 25, 3)))

    canvas = np.full((side, side, 3), colour(), np.float32)
    for _ in range(random.choice([0, 3, 10, 40])):
        x, y, a, b = (random.random(4) ** [1, 1, 2, 2] * side).astype(int).tolist()
        line = int(random.choice([-1, 1, 3]))
        cv2.ellipse(
            canvas, (x, y), (a // 2, b // 2), random.uniform(0, 180), 0, 360, colour(), line
        )
    for cells in random.choice([3, 10, 40, side], random.integers(3)):
        canvas += smooth_noise(canvas.shape, cells, random) * random.uniform(5, 80)
    return as_pixels(canvas)


def _opacity(shape: tuple[int, ...], place: Window, roundness: float, softness: float) -> Floats:
    y, x = (np.linspace(0, 1, n, dtype=np.float32) for n in shape[:2])
    across = np.abs((2 * x - place.left - place.right) / place.width).clip(0, 2) ** roundness
    down = np.abs((2 * y - place.top - place.bottom) / place.height).clip(0, 2) ** roundness
    inside = 1 - (across + down[:, None]) ** (1 / roundness)
    return np.asarray((inside / softness).clip(0, 1), np.float32)


def blended(inner: Pixels, outer: Pixels, place: Window) -> Pixels:
    """Two versions of one scene, as the throat and as what lies around it."""
    mask = _opacity(inner.shape, place, roundness=4, softness=0.15)
    return np.asarray(cv2.blendLinear(inner, outer, mask, 1 - mask), np.uint8)


def pasted(ground: Pixels, photo: Pixels, place: Window, random: Generator) -> Pixels:
    """Tilted, with an edge from square and hard to round and soft. `place` may overhang."""
    rows, columns = ground.shape[:2]
    width, height = max(round(place.width * columns), 2), max(round(place.height * rows), 2)
    roundness, softness = random.choice([2.5, 4, 8, 40]), random.choice([0.01, 0.12, 0.3])
    opacity = _opacity((height, width), WHOLE, roundness, softness)
    tilt = random.choice([0, random.normal(0, 9)])
    moved = cv2.getRotationMatrix2D((width / 2, height / 2), float(tilt), 1)
    moved[:, 2] += round(place.left * columns), round(place.top * rows)
    layer = cv2.warpAffine(
        resized(photo, width, height), moved, (columns, rows), borderMode=cv2.BORDER_REPLICATE
    )
    mask = cv2.warpAffine(opacity, moved, (columns, rows))
    return np.asarray(cv2.blendLinear(layer, ground, mask, 1 - mask), np.uint8)


def surrounded(
    photo: Pixels,
    place: Window,
    size: tuple[int, int],
    others: Sequence[Pixels],
    random: Generator,
) -> Pixels:
    """The photo as part of a wider one: in a mouth, on skin, or on a plain ground."""
    width, height = size
    skin = _SKIN[0] + random.random() * (_SKIN[1] - _SKIN[0])
    plain = (skin, skin, np.full(3, random.choice([0, 128, 255])), photo[::8, ::8].mean((0, 1)))
    shade = 1 + random.choice([0, 0.25]) * smooth_noise((height, width), 3, random)
    ground = as_pixels((plain[random.integers(4)].astype(np.float32) * shade).astype(np.float32))
    if random.random() < 0.15:
        return pasted(ground, photo, place, random)
    if random.random() < 0.35:
        ground = resized(random_crop(pick(others, random), 0.5, random), width, height)
    if random.random() < 0.7:
        mouth = colour_jitter(pick(others, random), random)
        ground = pasted(ground, mouth, place.grown(random.uniform(1.7, 3.2)), random)
    if place.area < 0.2 and random.random() < 0.4:
        decoy = random_crop(pick(others, random), 0.3, random)
        ground = pasted(ground, decoy, random_window(place.width, place.height, random), random)
    return pasted(ground, photo, place, random)


def uncropped(
    photo: Pixels, size: tuple[int, int], others: Sequence[Pixels], random: Generator
) -> tuple[Pixels, Window]:
    """As a phone takes it: the throat is a quarter to two thirds of the shorter side."""
    extent = random.uniform(0.25, 0.66) * min(size)
    stretch = np.sqrt(photo.shape[1] / photo.shape[0])
    place = random_window(extent * stretch / size[0], extent / stretch / size[1], random)
    return surrounded(photo, place, size, others, random), place


def colour_jitter(photo: Pixels, random: Generator) -> Pixels:
    """By another camera, under another lamp."""
    values: Floats = photo.astype(np.float32)
    before = mean_luma(values)
    saturation = np.exp(random.normal(0, 0.2))
    mixing = saturation * np.eye(3) + (1 - saturation) * LUMA
    values = np.asarray(cv2.transform(values, mixing * np.exp(random.normal(0, 0.06, (3, 1)))))
    contrast = float(np.exp(random.normal(0, 0.12)))
    values = np.asarray(before + (values - before) * contrast, np.float32)
    low, high = min(USUAL_LUMA[0], before), max(USUAL_LUMA[1], before)
    wanted = np.clip(before * np.exp(random.normal(0, 0.22)), low, high)
    return as_pixels(values * float(wanted / max(mean_luma(values), 1)))


def warped(photo: Pixels, random: Generator) -> Pixels:
    """Another person's anatomy, from another angle."""
    rows, columns = photo.shape[:2]
    y, x = np.mgrid[:rows, :columns].astype(np.float32)
    strength = random.uniform(0, 0.06)
    x += smooth_noise(x.shape, 4, random)[..., 0] * strength * columns
    y += smooth_noise(x.shape, 4, random)[..., 0] * strength * rows
    bent = np.asarray(cv2.remap(photo, x, y, cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT), np.uint8)
    return np.ascontiguousarray(bent[:, :: random.choice([1, -1])])


def camera_artefacts(photo: Pixels, random: Generator) -> Pixels:
    """With a sensor's grain, a phone's sharpening and a JPEG's blocks, or without."""
    values = photo.astype(np.float32)
    if random.random() < 0.25:
        values += (values - blurred(values, 1.2)) * random.uniform(-0.5, 1)
    if random.random() < 0.4:
        grain = random.standard_normal((*values.shape[:2], random.choice([1, 3])), np.float32)
        values += grain * 0.5 * 20 ** random.random()
    if random.random() < 0.4:
        return as_pixels(values)
    return as_jpeg(as_pixels(values), int(random.integers(45, 96)))


def as_jpeg(photo: Pixels, quality: int) -> Pixels:
    _, content = cv2.imencode(".jpg", photo[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(content, cv2.IMREAD_COLOR_RGB), np.uint8)


def framed(
    photo: Pixels, fill: float, side: int, others: Sequence[Pixels], random: Generator
) -> tuple[Pixels, Window]:
    """A square view of which the photo spans about `fill`, and where in the view it lies."""
    if fill >= 1:
        return resized(random_crop(photo, 0.78, random), side, side), WHOLE
    stretch = np.exp(random.normal(0, 0.22 if fill < 0.7 else 0.07))
    place = random_window(fill * stretch, fill / stretch, random)
    return surrounded(photo, place, (side, side), others, random), place
