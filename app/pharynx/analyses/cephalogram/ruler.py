"""Finds the ticks of a ruler in front of the forehead, and two of them to take the scale from.

Lengths are in the upright film's pixels, or in template units, which are about a millimetre.
"""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pharynx.analyses.cephalogram.film import Film, Floats, Pixels, Planes

# For each spacing of ticks in millimetres, the shortest span that is proposed.
MIN_LENGTH_MM = {1: 20, 5: 30, 10: 40}
# From a small child to a large adult. It spans less than a factor of two, so one spacing fits.
MM_PER_UNIT = (0.72, 1.4)
# Where to look, in units from nasion: left, top, right, bottom.
REGION = np.array([8, -110, 95, 25])
# On a coarser film, millimetre ticks alias into a moiré that passes for wider ticks.
MIN_PX_PER_UNIT = 2.9
MAX_PX_PER_UNIT = 6.5
TILTS = np.radians(np.arange(-24, 25, 2))
# The strip that is read, in units.
HALF_LENGTH = 55
ACROSS = np.linspace(-6, 6, 31)

MIN_PERIOD_PX = 2.4
SAMPLES = 8  # to a period
MIN_TICKS = 5
MIN_LIKENESS = 0.9
MAX_JITTER = 0.08  # of a period
MIN_LONG_TICK = 1.15  # times a short one's ink


@dataclass(frozen=True)
class Span:
    """Two ticks, the upper first."""

    ends: Floats
    length_mm: int


@dataclass(frozen=True)
class _Line:
    """A line that is measured in periods."""

    origin: Floats
    step: Floats

    @property
    def period(self) -> float:
        return math.hypot(*self.step)

    @property
    def normal(self) -> Floats:
        return np.array([self.step[1] / self.period, -self.step[0] / self.period])

    def at(self, periods: Floats) -> Floats:
        return np.asarray(self.origin + np.multiply.outer(periods, self.step))


@dataclass(frozen=True)
class _Ticks:
    """Where on a line there are ticks, how alike they are, and how unevenly spaced."""

    line: _Line
    numbers: Floats
    likeness: float
    are_thin: bool
    jitter: float


def find_ruler(film: Film, nasion: Floats, px_per_unit: float) -> Span | None:
    """None unless the ticks leave no doubt of their spacing."""
    left, top, right, bottom = (np.tile(nasion, 2) + REGION * px_per_unit).clip(0).astype(int)
    region = film.pixels[top:bottom, left:right]
    if px_per_unit < MIN_PX_PER_UNIT or min(region.shape) < 4 * px_per_unit:
        return None
    shrink = int(np.ceil(px_per_unit / MAX_PX_PER_UNIT))
    if shrink > 1:
        region = np.asarray(cv2.resize(region, None, None, 1 / shrink, 1 / shrink, cv2.INTER_AREA))
    unit = px_per_unit / shrink
    for picture, spacing in _pictures(region, unit):
        periods = spacing * unit / np.array(MM_PER_UNIT[::-1])
        for seed in _seeds(picture, periods, unit):
            line = _strongest_line(picture, seed, periods, unit)
            if span := _ends(picture, line, spacing, unit):
                return Span((span.ends + 0.5) * shrink + [left, top], span.length_mm)
    return None


def _pictures(region: Pixels, unit: float) -> Iterator[tuple[Pixels, int]]:
    """What to search for each spacing. Sparse ticks would be lost among the edges of bone."""
    yield region, 1
    kernel = np.ones((2 * round(0.7 * unit) + 1, 1), np.uint8)
    dark, light = (
        cv2.morphologyEx(region, how, kernel) for how in (cv2.MORPH_BLACKHAT, cv2.MORPH_TOPHAT)
    )
    thin_lines = np.asarray(cv2.blur(cv2.max(dark, light), (1, len(kernel))), np.uint8)
    yield thin_lines, 5
    yield thin_lines, 10


def _seeds(region: Pixels, periods: Floats, unit: float) -> Iterator[Floats]:
    """The places where a column comes nearest to a strong, pure wave of such a period."""
    height, window, hop = max(1, round(periods.mean() / 4.5)), 28, 7
    if len(region) // height <= window:
        return
    width = round(0.8 * unit)
    columns = np.asarray(cv2.blur(region, (width, 1))[:, ::width], np.float32)
    # Smoothing turns a row of thin lines into a wave.
    smooth = columns if height == 1 else cv2.blur(columns, (1, 2 * height))
    slopes = np.diff(_block_means(np.asarray(smooth), height), axis=0)
    windows = sliding_window_view(slopes, window, axis=0)[::hop].swapaxes(1, 2)
    turns = np.outer(np.linspace(height / periods[0], height / periods[1], 9), np.arange(window))
    waves = np.concatenate([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])
    parts = (waves.astype(np.float32) @ windows) ** 2
    power = (parts[:, :9] + parts[:, 9:]).max(1) * 2 / window
    purity = power / (np.einsum("wrc,wrc->wc", windows, windows) + window)
    scores = np.where(purity > 0.5, power * np.square(purity * purity * purity), 0)
    for _ in range(2):
        row, column = np.unravel_index(scores.argmax(), scores.shape)
        if not scores[row, column]:
            return
        yield np.array([column * width, (row * hop + window / 2) * height])
        scores[:, max(0, column - 8) : column + 9] = 0


def _block_means(rows: Planes, height: int) -> Planes:
    if height == 1:
        return rows
    return np.asarray(cv2.blur(rows, (1, height), anchor=(0, 0))[: len(rows) - height + 1 : height])


def _sample(region: Pixels, x: Floats, y: Floats) -> Planes:
    maps = x.astype(np.float32), y.astype(np.float32)
    grey = cv2.remap(region, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(grey, np.float32)


def _strongest_line(region: Pixels, seed: Floats, periods: Floats, unit: float) -> _Line:
    """The tilt and period with the highest peak in the spectrum of a line through the seed."""
    along = np.arange(-round(HALF_LENGTH * unit), HALF_LENGTH * unit, dtype=np.float32)
    directions = np.stack([np.sin(TILTS), np.cos(TILTS)], 1).astype(np.float32)
    x, y = (float(seed[axis]) + np.outer(directions[:, axis], along) for axis in (0, 1))
    slopes = np.diff(_sample(region, x, y))
    size = 1024
    lowest, highest = np.round(size / periods[::-1].clip(2)).astype(int)
    spectra = abs(np.fft.rfft(slopes, size)[:, lowest : highest + 1])
    tilt = spectra.max(1).argmax()
    fine = abs(np.fft.rfft(slopes[tilt], 8 * size)[8 * lowest : 8 * highest + 1])
    return _Line(seed, directions[tilt] * size / (lowest + fine.argmax() / 8))


def _strip(region: Pixels, line: _Line, along: Floats, across: Floats) -> Planes:
    """A row for each of `along`, in periods, and a column for each of `across`, in pixels."""
    centres, sideways = line.at(along), np.outer(across, line.normal)
    return _sample(region, *(centres[:, None, axis] + sideways[:, axis] for axis in (0, 1)))


def _follow(region: Pixels, line: _Line, unit: float) -> _Ticks | None:
    """The run of periods that look like those at the line's origin, and a line fitted to them."""
    reach, fine = int(HALF_LENGTH * unit / line.period) + 1, int(np.ceil(line.period / SAMPLES))
    numbers: Floats = np.arange(-reach, reach + 1, dtype=float)
    within = (np.arange(SAMPLES * fine) - (fine - 1) / 2) / (SAMPLES * fine)
    across = ACROSS * unit
    strip = _strip(region, line, (numbers[:, None] + within).ravel(), across)
    cells = _block_means(strip, fine).reshape(len(numbers), SAMPLES, -1)
    cells -= np.full((1, SAMPLES), 1 / SAMPLES, np.float32) @ cells

    typical = np.median(cells[reach - 2 : reach + 3], 0)
    energy = (typical**2).sum(0)
    # Stripes that fill the strip come from a scanner or a grid.
    if min(energy[0], energy[-1]) >= 0.2 * energy.max():
        return None
    inked = energy > 0.15 * energy.max()
    seen, expected = cells[..., inked].reshape(len(cells), -1), typical[:, inked].ravel()
    strength = seen @ expected / (expected @ expected)
    likeness = strength * np.linalg.norm(expected) / (np.linalg.norm(seen, axis=1) + 1e-3)
    kept = _longest_run((likeness > 0.5) & (strength > 0.15))
    if len(kept) < MIN_TICKS:
        return None

    # Each period's phase refines the spacing, and the middle of its ink refines the tilt.
    turn = np.exp(2j * np.pi * np.arange(SAMPLES) / SAMPLES)
    usual, waves, numbers = turn @ typical, turn @ cells[kept], numbers[kept]
    phases = np.angle(waves[:, inked] @ usual[inked].conj()) / (2 * np.pi)
    drift, shift = _fit(numbers, phases)
    jitter = np.median(abs(phases - drift * numbers - shift))
    lean, side = _fit(numbers, abs(waves) ** 4 @ across / (abs(waves) ** 4).sum(1))

    # A tick is the thinner of the light stripe and the dark one.
    column = energy.argmax()
    profile = typical[:, column] - np.median(typical[:, column])
    shift += (np.angle(usual[column]) / (2 * np.pi) + (profile.max() < -profile.min()) / 2) % 1
    middle = numbers[len(numbers) // 2]
    step = line.step * (1 + drift) + lean * line.normal
    # Ticks are square to the ruler, so turning the line must not stretch it.
    step *= (1 + drift) * line.period / np.linalg.norm(step)
    origin = line.at(middle * (1 + drift) + shift) + (side + lean * middle) * line.normal
    are_thin = np.count_nonzero(abs(profile) > abs(profile).max() / 2) <= 3
    alike = np.median(likeness[kept])
    return _Ticks(_Line(origin, step), numbers - middle, alike, bool(are_thin), jitter)


def _fit(x: Floats, y: Floats) -> tuple[float, float]:
    """Slope and intercept, by medians: a long tick or the ruler's end must not pull them."""
    half = len(x) // 2
    slope = statistics.median(((y[-half:] - y[:half]) / (x[-half:] - x[:half])).tolist())
    return slope, statistics.median((y - slope * x).tolist())


def _longest_run(good: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Its indices. It may skip one in five, since a long tick differs from the rest."""
    indices = np.flatnonzero(good)
    run = max(np.split(indices, np.flatnonzero(np.diff(indices) > 2) + 1), key=len)
    return run if len(run) and len(run) >= 0.8 * (run[-1] - run[0] + 1) else run[:0]


def _ends(region: Pixels, line: _Line, spacing: int, unit: float) -> Span | None:
    ticks = _follow(region, line, unit)
    # The first line may cross the ruler at a slant, and lose its ends.
    ticks = ticks and _follow(region, ticks.line, unit)
    if not ticks or ticks.line.period < MIN_PERIOD_PX or ticks.jitter > MAX_JITTER:
        return None
    if spacing == 1:
        marks = _long_ticks(region, ticks, unit)
    # With no long ticks to vouch for them, these must differ from teeth, vertebrae and text.
    elif ticks.are_thin and ticks.likeness >= MIN_LIKENESS and ticks.jitter <= MAX_JITTER / 3:
        marks = ticks.numbers
    else:
        return None
    y = ticks.line.at(marks)[:, 1]
    marks = marks[(y > unit / 2) & (y < len(region) - unit / 2)]
    if not len(marks) or (length := round(marks[-1] - marks[0]) * spacing) < MIN_LENGTH_MM[spacing]:
        return None
    return Span(ticks.line.at(marks[[0, -1]]), length)


def _long_ticks(region: Pixels, ticks: _Ticks, unit: float) -> Floats:
    """The centimetre ticks, or on a short ruler the half centimetres too.

    There are none unless every fifth tick is longer, which tells millimetres from other stripes.
    """
    # Both light and dark stripes are tried, since on a fine ruler they are equally wide.
    stripes = np.arange(ticks.numbers[0] - 1, ticks.numbers[-1] + 1.1, 0.5)
    if len(stripes) < 40:
        return stripes[:0]
    grey = _strip(region, ticks.line, stripes, ACROSS * unit)
    ink, stripes = np.abs(np.diff(grey, 2, axis=0)).sum(1), stripes[1:-1]
    fifths = np.array([statistics.median(ink[first::10].tolist()) for first in range(10)])
    first = int(fifths.argmax())
    if fifths[first] < MIN_LONG_TICK * np.roll(fifths, -first)[2:-1].max():
        return stripes[:0]
    if np.median(ink[first + 10 :: 20]) > np.median(ink[first::20]):
        first += 10
    return stripes[first::20] if len(stripes[first::20]) > 3 else stripes[first % 10 :: 10]
