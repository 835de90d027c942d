"""Runs the quality gate on each uploaded photo or video."""

import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import groupby

import cv2
import numpy as np

from pharynx.analyses.case import Case
from pharynx.analyses.declaration import Form
from pharynx.analyses.pharyngeal_images.config import GATE_FILE, GateConfig
from pharynx.analyses.pharyngeal_images.gate import Gate
from pharynx.analyses.pharyngeal_images.photos import SHORT_SIDE, keep_frame
from pharynx.analyses.pharyngeal_images.reasons import REASONS
from pharynx.analyses.pharyngeal_images.schema import SCORED_PHOTOS, Box, PhotoMark
from pharynx.analyses.pharyngeal_images.views import Pixels
from pharynx.errors import naming_file
from pharynx.media.photos import is_video, read_clip, read_photo
from pharynx.media.video_frame import Frame
from pharynx.packs.pack import Pack

# Decoding takes longer than inference, and releases the GIL.
DECODE_THREADS = 3
# Of a video, the gate sees the sharpest frame in each step, and the best of each group competes.
STEP_S, STEPS_PER_GROUP = 0.2, 3


def gate_of(pack: Pack) -> Gate:
    side = GateConfig.model_validate(pack.card.preprocessing).side
    return Gate(partial(pack.networks.run, GATE_FILE), side, pack.card.thresholds)


def propose(case: Case[Form], gate: Gate) -> list[PhotoMark]:
    marks: list[PhotoMark] = []
    # The readers silence their decoders in a way that only holds across threads within this.
    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(DECODE_THREADS) as pool:
        stills = pool.map(partial(_assess_still, case, gate), range(len(case.files)))
        for file, still in enumerate(stills):
            with naming_file(file, len(case.files)):
                marks += [still] if still else _best_frames(case, gate, file)
            if len(case.files) > DECODE_THREADS:
                case.progress((file + 1) / len(case.files))
    return marks


def _assess_still(case: Case[Form], gate: Gate, file: int) -> PhotoMark | None:
    with naming_file(file, len(case.files)):
        if is_video(case.files[file], case.limits):
            return None
        photo = read_photo(case.files[file], case.limits, SHORT_SIDE)
    return _assess(gate, photo.pixels, file, photo.width, photo.height)


def _assess(gate: Gate, pixels: Pixels, file: int, width: int, height: int) -> PhotoMark:
    result = gate.assess(pixels)
    left, top, right, bottom = map(round, np.multiply(result.window, [width, height] * 2))
    left, top = min(left, width - 1), min(top, height - 1)
    return PhotoMark(
        file=file,
        frame=None,
        time_s=None,
        width=width,
        height=height,
        throat=Box(x=left, y=top, width=max(right - left, 1), height=max(bottom - top, 1)),
        accepted=not result.refusals,
        reasons=[REASONS[code] for code in result.refusals],
        quality=result.quality,
    )


def _best_frames(case: Case[Form], gate: Gate, file: int) -> list[PhotoMark]:
    """Accepted ones only, if there are any. Otherwise the least bad, which a review may accept."""

    def rank(assessed: tuple[PhotoMark, Pixels]) -> tuple[bool, float]:
        return assessed[0].accepted, assessed[0].quality

    best: list[tuple[PhotoMark, Pixels]] = []
    for _, stretch in groupby(_steps(case, gate, file), lambda s: s[0] // STEPS_PER_GROUP):
        best.append(max((assessed for _, assessed in stretch), key=rank))
        best = sorted(best, key=rank, reverse=True)[:SCORED_PHOTOS]
    chosen = [assessed for assessed in best if assessed[0].accepted] or best
    for mark, pixels in chosen:
        keep_frame(case, mark, pixels)
    return sorted((mark for mark, _ in chosen), key=lambda mark: mark.frame or 0)


def _steps(
    case: Case[Form], gate: Gate, file: int
) -> Iterator[tuple[int, tuple[PhotoMark, Pixels]]]:
    frames = enumerate(read_clip(case.files[file], case.limits, case.form.fps))
    for step, within in groupby(frames, lambda timed: int(timed[1][0] / STEP_S)):
        number, (seconds, frame) = max(within, key=lambda timed: _sharpness(timed[1][1]))
        pixels = frame.in_colour(SHORT_SIDE)
        mark = _assess(gate, pixels, file, pixels.shape[1], pixels.shape[0])
        mark.frame = number
        if frame.seconds is not None or case.form.fps:
            mark.time_s = round(seconds, 3)
        case.progress((file + min(frame.progress, 1)) / len(case.files))
        yield step, (mark, pixels)


def _sharpness(frame: Frame) -> float:
    return float(cv2.Laplacian(frame.picture(short_side=180), cv2.CV_32F).var())
