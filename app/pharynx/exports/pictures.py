"""The pixels under a report's marks. Only a child process imports this."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pharynx.analyses.core.report import Figure, Rectangle
from pharynx.analyses.sound.frames import RATE, decibels
from pharynx.media.audio import Audio

Pixels = NDArray[np.uint8]

LONGEST_SIDE = 1100
SOUND_WIDTH, WAVE_SHARE = 1800, 0.35
WINDOW, RANGE_DB = 256, 70
# Blue, green and red. A throat is red, so heat is not.
HEAT_COLOUR, HEAT_OPACITY = (255, 150, 0), 0.65


def frame_picture(png: bytes, figure: Figure) -> bytes:
    pixels = np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR))
    if figure.heat_map:
        _add_heat(pixels, *figure.heat_map)
    height, width = pixels.shape[:2]
    if (shrink := LONGEST_SIDE / max(width * figure.view[2], height * figure.view[3])) < 1:
        size = max(1, round(width * shrink)), max(1, round(height * shrink))
        pixels = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
    return _jpeg(pixels)


def sound_picture(audio: Audio, aspect: float) -> bytes:
    """The waveform above the spectrogram, dark on white for paper."""
    height = round(SOUND_WIDTH / aspect)
    wave_height = round(WAVE_SHARE * height)
    wave = _waveform(audio.samples, wave_height)
    return _jpeg(np.vstack([wave, _spectrogram(audio.resampled(RATE), height - wave_height)]))


def rgb_of(png: bytes) -> Pixels:
    return np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR_RGB), np.uint8)


def _waveform(samples: NDArray[np.float32], height: int) -> Pixels:
    starts = np.arange(SOUND_WIDTH) * len(samples) // SOUND_WIDTH
    lows, highs = np.minimum.reduceat(samples, starts), np.maximum.reduceat(samples, starts)
    # The floor keeps near silence from being drawn as a loud sound.
    top = 1.1 * max(-lows.min(), highs.max(), 0.01)
    levels, step = np.linspace(top, -top, height, retstep=True)
    inked = (levels[:, None] >= lows + step) & (levels[:, None] <= highs - step)
    return np.where(inked, 60, 255).astype(np.uint8)


def _spectrogram(samples: NDArray[np.float32], height: int) -> Pixels:
    # Every sample falls in a window, so that a click shows even in a long recording.
    per_column = len(samples) // (SOUND_WIDTH * WINDOW // 2) + 1
    starts = np.arange(SOUND_WIDTH * per_column) * len(samples) // (SOUND_WIDTH * per_column)
    windows = sliding_window_view(np.pad(samples, WINDOW // 2), WINDOW)[starts]
    power = np.abs(np.fft.rfft(windows * np.hanning(WINDOW).astype(np.float32))) ** 2
    level = decibels(power.reshape(SOUND_WIDTH, per_column, -1).max(1)).T[::-1]
    grey = 255 * ((max(level.max(), 0) - level) / RANGE_DB).clip(0, 1)
    return np.asarray(cv2.resize(grey.astype(np.uint8), (SOUND_WIDTH, height)), np.uint8)


def _add_heat(pixels: Pixels, box: Rectangle, heat: list[list[float]]) -> None:
    left, top, width, height = np.multiply(box, pixels.shape[1::-1] * 2).round().astype(int)
    part = pixels[top : top + height, left : left + width]
    if part.size:
        size = part.shape[1], part.shape[0]
        weight = HEAT_OPACITY * cv2.resize(np.array(heat, np.float32), size)[..., None]
        part[:] = part * (1 - weight) + np.array(HEAT_COLOUR) * weight


def _jpeg(pixels: Pixels) -> bytes:
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
