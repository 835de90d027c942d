"""Builds and fits each network of a design."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional
from torch.optim import Optimizer
from torch.utils.data import default_collate

from pharynx.analyses.cephalogram.config import Stage
from pharynx.analyses.cephalogram.film import Floats
from pharynx.analyses.cephalogram.finder import NOT_A_FILM
from pharynx_training.cache import Cache
from pharynx_training.cephalogram import losses
from pharynx_training.cephalogram.designs import LocatorPlan, StagePlan
from pharynx_training.cephalogram.headnet import HeadNet
from pharynx_training.cephalogram.networks import LandmarkNetwork, Locator, PyramidNet
from pharynx_training.cephalogram.samples import (
    Example,
    Sample,
    locator_sample,
    stage_sample,
)
from pharynx_training.marks.checkpoints import fit_or_restore
from pharynx_training.optimise import fit, linear_decay, muon_with_adamw, training_device

# timm warns of the ImageNet classifier's weights, which we leave out on purpose.
logging.getLogger("timm").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Fitted:
    network: LandmarkNetwork
    samples: Tensor  # for the parity check


def stepped_annealing(progress: float) -> float:
    """The paper's schedule: a warm-up from 0.001, then a new rate for every 5 of 200 epochs."""
    return min(0.05 + progress * 40, 1) * (1 + math.cos(math.pi * int(progress * 40) / 40)) / 2


@dataclass
class Trainer:
    examples: list[Example]
    template: Floats
    seed: int
    effort: float
    cache: Cache
    # The films and labels behind `examples`.
    cache_key: object

    def __post_init__(self) -> None:
        self._device = training_device()
        torch.set_flush_denormal(True)

    def locator(self, plan: LocatorPlan, landmarks: int) -> Fitted:
        torch.manual_seed(self.seed)
        network = Locator(landmarks, NOT_A_FILM + 1, plan.encoder, pretrained=True)

        def draw(random: Generator, example: Example) -> Sample:
            return locator_sample(random, example, self.template, plan.side)

        def loss(batch: list[Tensor], _: float) -> Tensor:
            views, truth, weights, pose = batch
            heatmaps, poses = network.heatmaps_and_poses(views)
            placing = losses.localisation_loss(heatmaps, network.points(heatmaps), truth, weights)
            return placing + 2 * functional.cross_entropy(poses, pose, label_smoothing=0.01)

        return Fitted(network, self._fit(network, plan, draw, loss))

    def stage(self, plan: StagePlan, stage: Stage) -> Fitted:
        torch.manual_seed(self.seed)
        names: list[str] = list(stage.landmarks)
        network = (
            PyramidNet(len(names), plan.encoder, True) if plan.encoder else HeadNet(len(names))
        )

        def draw(random: Generator, example: Example) -> Sample:
            return stage_sample(random, example, self.template, stage)

        def our_loss(batch: list[Tensor], progress: float) -> Tensor:
            views, truth, weights, _ = batch
            (heatmaps,) = network.heatmaps(views)
            points = network.points(heatmaps)
            loss = losses.localisation_loss(heatmaps, points, truth, weights)
            if plan.ratio_weight:
                ramp = min(1, 4 * progress)
                loss += plan.ratio_weight * ramp * losses.ratio_loss(points, truth, weights, names)
            return loss

        def papers_loss(batch: list[Tensor], _: float) -> Tensor:
            views, truth, weights, _pose = batch
            terms = []
            for points in map(network.points, network.heatmaps(views)):
                terms += [losses.l1_loss(points, truth, weights)]
                terms += losses.line_losses(points, truth, weights, names)
            return torch.stack(terms).sum()

        return Fitted(
            network, self._fit(network, plan, draw, our_loss if plan.encoder else papers_loss)
        )

    def _fit(
        self,
        network: LandmarkNetwork,
        plan: LocatorPlan | StagePlan,
        draw: Callable[[Generator, Example], Sample],
        loss: Callable[[list[Tensor], float], Tensor],
    ) -> Tensor:
        """Trains `network` in place, or restores it. Returns some of its inputs."""
        random, steps = np.random.default_rng(self.seed), math.ceil(plan.steps * self.effort)
        order: list[int] = []

        def batch() -> list[Tensor]:
            while len(order) < plan.batch:
                order.extend(random.permutation(len(self.examples)))
            samples = [draw(random, self.examples[order.pop()]) for _ in range(plan.batch)]
            views, *labels = (tensor.to(self._device) for tensor in default_collate(samples))
            return [views.contiguous(memory_format=torch.channels_last), *labels]

        def train() -> None:
            network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
            optimisers: list[Optimizer]
            if plan.encoder:
                optimisers, schedule = muon_with_adamw(network, plan.rate), linear_decay
            else:
                weights = network.parameters()
                sgd = torch.optim.SGD(weights, plan.rate, momentum=0.9, weight_decay=2e-5)
                optimisers, schedule = [sgd], stepped_annealing
            fit(network, lambda n: loss(batch(), n / steps), optimisers, schedule, steps, plan.name)

        samples = batch()[0].cpu()
        fit_or_restore(
            self.cache, plan.name, (self.cache_key, self.seed, steps, plan), network, train
        )
        return samples
