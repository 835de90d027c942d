"""The fluoroscope and its recorder: field shape, tone curve, noise and what is burned in."""

import cv2
import numpy as np
from numpy.random import Generator

from pharynx.analyses.vfss.views import Grey, Grid
from pharynx_training.distributions import log_uniform
from pharynx_training.vfss.simulator.canvas import Layer, Points, Series, ramp, scatter
from pharynx_training.vfss.simulator.scenario import smooth_signal


def points_of(grid: Grid) -> Points:
    pixels = np.arange(grid.width) + 1j * np.arange(grid.height)[:, None]
    return np.asarray(grid.corner + grid.step * pixels, np.complex64)


class Field:
    """The part of the room that the detector sees, in units, with the patient's jaw near 0."""

    def __init__(self, rng: Generator) -> None:
        self.radius = rng.uniform(72, 140)
        self.centre = complex(8 + 22j + scatter(rng, 0.13 * self.radius)[0])
        self._round = rng.random() < 0.55
        self._blades = self.radius * rng.uniform(0.62 if self._round else 0.75, 1.15, 4)
        self._penumbra = log_uniform(rng, 0.7, 6)
        self._vignette = rng.uniform(0, 0.35) * self._round

    def brightness(self, points: Points) -> Layer:
        at = points - self.centre
        left, right, top, bottom = self._blades.astype(np.float32)
        inside = np.minimum.reduce(
            [at.real + left, right - at.real, at.imag + top, bottom - at.imag]
        )
        if self._round:
            inside = np.minimum(inside, self.radius - abs(at))
        falloff = 1 - self._vignette * np.minimum(abs(at) / self.radius, 1) ** 3
        return np.asarray(ramp(inside, -self._penumbra, self._penumbra) * falloff, np.float32)


class Recorder:
    """Turns attenuation into the frames of one view."""

    def __init__(self, rng: Generator, field: Field, grid: Grid, times: Series) -> None:
        u = rng.uniform
        self._rng, self._grid = rng, grid
        points = points_of(grid)
        self._field = field.brightness(points)
        self._white, self._black = u(-0.1, 0.65), u(0, 0.12) * (rng.random() < 0.6)
        self._range, self._gamma = u(2.2, 5), log_uniform(rng, 0.8, 4)
        self._top = u(0.75, 1)
        self._noise = log_uniform(rng, 0.004, 0.06) / abs(grid.step)
        self._lag = u(0, 0.45) * (rng.random() < 0.4)
        self._blur = u(0.3, 1.1) / abs(grid.step)
        self._sharpening = u(0, 0.8) * (rng.random() < 0.4)
        steps = rng.normal(0, 0.15, len(times)) * (rng.random(len(times)) < 0.01)
        flicker = rng.normal(0, log_uniform(rng, 0.001, 0.02), len(times))
        drift = u(0, 0.06) * smooth_signal(rng, times, 0.4)
        self._exposure = 0.3 * np.tanh(steps.cumsum() / 0.3) + flicker + drift
        self._lettering = self._letter(field)
        self._previous: Layer | None = None
        # A codec leaves quiet blocks as they were, until the next key frame.
        self._dead_zone = u(0.5, 2.5) * (rng.random() < 0.25)
        self._key_frames = rng.random(len(times)) < 0.06
        self._shown: Grey | None = None
        # A player's controls fade the foot of a screen recording for a while.
        self._panel = ramp(points.imag, u(25, 80), 110) * u(0.5, 2.5)
        self._panel_shown = (smooth_signal(rng, times, 0.3) > 0) & (rng.random() < 0.06)

    def record(self, attenuation: Layer, frame: int, dots: list[complex]) -> Grey:
        sharp = np.asarray(cv2.GaussianBlur(attenuation, (0, 0), self._blur), np.float32)
        if self._sharpening:
            sharp += self._sharpening * (sharp - cv2.blur(sharp, (5, 5)))
        noise = self._rng.standard_normal(sharp.shape, np.float32)
        sharp += self._noise * noise * (0.6 + 0.5 * np.minimum(sharp, 3))
        if self._previous is not None:
            sharp += self._lag * (self._previous - sharp)
        self._previous = sharp
        if self._panel_shown[frame]:
            sharp = sharp + self._panel
        depth = np.maximum(sharp - float(self._white + self._exposure[frame]), 0) / self._range
        shade = np.exp(-self._gamma * depth * (1 + depth)) * self._field
        picture = (255 * (self._black + (self._top - self._black) * shade) + 0.5).astype(np.uint8)
        for dot in dots:
            self._dot(picture, dot)
        return self._compressed(np.maximum(picture, self._lettering), frame)

    def _compressed(self, picture: Grey, frame: int) -> Grey:
        if self._dead_zone and self._shown is not None and not self._key_frames[frame]:
            quiet = cv2.blur(cv2.absdiff(picture, self._shown), (3, 3)) < self._dead_zone + 0.5
            picture = np.where(quiet, self._shown, picture)
        self._shown = picture
        return picture

    def _pixel(self, point: complex, fraction: int = 1) -> tuple[int, int]:
        at = fraction * (point - self._grid.corner) / self._grid.step
        return round(at.real), round(at.imag)

    def _dot(self, picture: Grey, at: complex) -> None:
        radius = round(16 * 1.2 / abs(self._grid.step))
        cv2.circle(picture, self._pixel(at, 16), radius, int(self._top * 220), -1, cv2.LINE_AA, 4)

    def _letter(self, field: Field) -> Grey:
        """Text, rulers and side panels, mostly at the field's edge and beyond."""
        rng, per_unit = self._rng, 1 / abs(self._grid.step)
        layer = np.zeros((self._grid.height, self._grid.width), np.uint8)
        for _ in range(rng.integers(12) * (rng.random() < 0.6)):
            away = field.radius * rng.uniform(0.7, 1.6) * np.exp(2j * np.pi * rng.random())
            at, shade = field.centre + away, int(rng.integers(60, 256))
            if rng.random() < 0.75:
                text = "".join(map(chr, rng.integers(48, 91, rng.integers(2, 10))))
                size = rng.uniform(0.15, 0.35) * per_unit
                cv2.putText(layer, text, self._pixel(at), 0, size, shade, 1, cv2.LINE_AA)
            else:
                far = at + np.sign(away.real) * log_uniform(rng, 1, 60) + 1j * rng.normal(0, 40)
                cv2.rectangle(layer, self._pixel(at), self._pixel(far), shade, rng.choice([-1, 1]))
        return layer
