"""Tunes the shipped pack's encoder and timer on a site's own labelled swallows."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
import onnx
import torch
from numpy.random import Generator
from onnx import numpy_helper
from torch import nn

from pharynx.analyses.vfss.pictures import Pictures
from pharynx.analyses.vfss.recipe import ENCODER, HISTORY, TIMER, Floats, Recipe, Run
from pharynx.analyses.vfss.scanning import SHORTEST_TAKE, at_working_rate, blocks
from pharynx.analyses.vfss.views import Grey
from pharynx_training.vfss.clips import LENGTH, Clip, Timing, draw_clip
from pharynx_training.vfss.cohort import Recording
from pharynx_training.vfss.fitting import Pupil, fit_timer
from pharynx_training.vfss.networks import Encoder, Timer

STEPS, RATE = 400, 7e-4
# Simulated clips keep up what the site's few swallows do not show.
SIMULATED_SHARE = 0.25
CLIPS_A_MARK = 3
SWALLOW_S = 0.7


def cut_clips(rng: Generator, recording: Recording, recipe: Recipe, run: Run) -> list[Clip]:
    """Clips around each mark, and as many from anywhere, seen as the service will see them."""

    def just_before(frame: int) -> float:
        return (recording.seconds[max(frame - 1, 0)] + recording.seconds[frame]) / 2

    timings, untimed = [], []
    for label in recording.labels:
        ramus_s = None if label.ramus_frame is None else just_before(label.ramus_frame)
        if label.hyoid_frame is not None:
            hyoid_s = just_before(label.hyoid_frame)
            timings.append(Timing(ramus_s, hyoid_s, max(hyoid_s, ramus_s or 0) + SWALLOW_S))
        elif ramus_s is not None:
            untimed.append(ramus_s)
    marks = [at for timing in timings for at in (timing.ramus_s, timing.hyoid_s) if at is not None]
    clips = []
    for throats, times in _stretches(recording, recipe, run):
        centres = [times.searchsorted(at) for at in marks if times[0] <= at <= times[-1]]
        centres = centres * CLIPS_A_MARK
        centres += list(rng.integers(len(times), size=len(centres) // 2 + 1))
        for centre in centres:
            first = max(min(int(centre - rng.integers(8, LENGTH - 12)), len(times) - LENGTH), 0)
            span = np.s_[first : first + LENGTH]
            # With no hyoid mark, a swallow would be taught as no swallow.
            if not any(times[span][0] - 4 < at < times[span][-1] for at in untimed):
                clips.append(Clip(throats[span].copy(), times[span], timings))
    return clips


def _stretches(recording: Recording, recipe: Recipe, run: Run) -> Iterator[tuple[Grey, Floats]]:
    for _, take in groupby(Pictures(recording.frames()), lambda picture: picture.take):
        seen = [
            (block.throats[HISTORY:], [picture.seconds for picture in block.pictures])
            for block in blocks(at_working_rate(take), recipe, run)
            if block.throats is not None
        ]
        if sum(len(times) for _, times in seen) >= SHORTEST_TAKE:
            throats, times = (np.concatenate(part) for part in zip(*seen, strict=True))
            yield throats, times


def tune(rng: Generator, start: Path, clips: list[Clip], effort: float) -> Pupil:
    pupil = Pupil(Encoder(), Timer())
    load_weights(pupil.encoder, start / ENCODER)
    load_weights(pupil.timer, start / TIMER)

    def draw() -> Clip:
        simulated = rng.random() < SIMULATED_SHARE
        return draw_clip(rng, []) if simulated else clips[rng.integers(len(clips))]

    fit_timer(rng, pupil, draw, max(round(STEPS * effort), 2), RATE, side_weight=0)
    return pupil


def load_weights(network: nn.Module, file: Path) -> None:
    stored = {part.name: numpy_helper.to_array(part) for part in onnx.load(file).graph.initializer}
    network.load_state_dict(
        {
            name: torch.tensor(
                stored[name] if name in stored else stored[f"{name}.bytes"] * stored[f"{name}.step"]
            )
            for name in network.state_dict()
        }
    )


def runner(pupil: Pupil, locator: Run) -> Run:
    """Stands in for a pack, so that a fold is measured by the service's own code."""
    networks = {ENCODER: pupil.encoder, TIMER: pupil.timer}

    @torch.no_grad()
    def run(file: str, batch: Floats) -> list[Floats]:
        if file not in networks:
            return locator(file, batch)
        return [networks[file](torch.from_numpy(batch))[0].numpy()]

    return run
