"""The paper's method: an I3D trained on shifted windows, and slid over each swallow."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from pharynx.analyses.runs import runs
from pharynx_training.optimise import fit, linear_decay, training_device
from pharynx_training.vfss.cohort import Label
from pharynx_training.vfss.evaluation import Comparison
from pharynx_training.vfss.i3d import DURING, I3D
from pharynx_training.vfss.windows import LENGTH, MARGIN, Excerpt, window_starts

BATCH_WINDOWS, EPOCHS = 6, 10
CALIBRATION_SWALLOWS = 20
DEVICE = training_device()


@dataclass(frozen=True)
class SlidingWindow:
    """`trim` is how far a run of "during" windows reaches beyond the reflex at each end."""

    network: I3D
    trim: tuple[int, int]

    def compare(self, excerpt: Excerpt) -> Comparison:
        proposals = []
        for first, last in _reflexes(self.network, excerpt):
            start = int(np.clip(first + self.trim[0], 0, len(excerpt.sources) - 2))
            end = int(np.clip(last - self.trim[1], start + 1, len(excerpt.sources) - 1))
            proposals.append(Label(excerpt.sources[start], excerpt.sources[end]))
        recording = excerpt.recording
        return Comparison(recording.patient, recording.seconds, [excerpt.label], proposals)


def fit_network(
    rng: Generator, network: I3D, excerpts: list[Excerpt], effort: float, is_pretrained: bool
) -> None:
    network.to(DEVICE)
    samples = [
        (excerpt, first, kind)
        for excerpt in excerpts
        for kind, starts in enumerate(window_starts(MARGIN, excerpt.end))
        for first in starts
    ]

    def loss_at(step: int) -> Tensor:
        batch = [samples[at] for at in rng.integers(len(samples), size=BATCH_WINDOWS)]
        windows = np.array([excerpt.window(first) for excerpt, first, _ in batch])
        kinds = torch.tensor([kind for _, _, kind in batch], device=DEVICE)
        return functional.cross_entropy(network(torch.from_numpy(windows).to(DEVICE))[0], kinds)

    steps = max(round(EPOCHS * effort * len(samples) / BATCH_WINDOWS), 2)
    optimiser = torch.optim.AdamW(network.parameters(), 1e-4 if is_pretrained else 1e-3)
    fit(network, loss_at, [optimiser], linear_decay, steps, "I3D")


def calibrate_window(network: I3D, excerpts: list[Excerpt]) -> SlidingWindow:
    """The paper does not say how windows become an interval, so the training swallows decide."""
    network.to(DEVICE)
    overhangs = [
        (MARGIN - first, last - excerpt.end)
        for excerpt in excerpts[:: -(-len(excerpts) // CALIBRATION_SWALLOWS)]
        for first, last in _reflexes(network, excerpt)
        if first < excerpt.end and last > MARGIN
    ]
    before, after = np.median(overhangs or [(0, 0)], axis=0).round()
    return SlidingWindow(network, (int(before), int(after)))


@torch.no_grad()
def _reflexes(network: I3D, excerpt: Excerpt) -> list[tuple[int, int]]:
    """The stretches of pictures at whose middle the window is classed "during"."""
    firsts = range(len(excerpt.pictures) - LENGTH + 1)
    windows = (torch.from_numpy(excerpt.window(first))[None].to(DEVICE) for first in firsts)
    during = [bool(network(window)[0].argmax() == DURING) for window in windows]
    return [(first + LENGTH // 2, last + LENGTH // 2) for first, last in runs(np.array(during))]
