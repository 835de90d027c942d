"""MobileNetV2 with two heads: where the throat is, and what is wrong with the view."""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from pharynx.analyses.pharyngeal_images.config import FLAWS
from pharynx_training.pharyngeal_images.gate.faults import LUMA
from pharynx_training.pharyngeal_images.gate.hyperparameters import ENCODER

FROZEN_STAGES = 5


class Backbone(nn.Module):
    """The early stages, with frozen ImageNet weights. All folds share their output."""

    def __init__(self) -> None:
        super().__init__()
        encoder: Any = timm.create_model(ENCODER, pretrained=True)
        self.stem = nn.Sequential(encoder.conv_stem, encoder.bn1)
        self.stages = encoder.blocks[:FROZEN_STAGES]
        self.mean, self.deviation = (
            nn.Buffer(torch.tensor(encoder.pretrained_cfg[name]).view(3, 1, 1))
            for name in ("mean", "std")
        )
        self.luma = nn.Buffer(torch.from_numpy(LUMA).view(1, 3, 1, 1))
        self.eval()

    def forward(self, views: Tensor) -> tuple[Tensor, Tensor]:
        """The feature maps, and statistics of tone and texture that deeper layers discard."""
        maps, statistics = self.stem((views - self.mean) / self.deviation), self._tone(views)
        for depth, stage in enumerate(self.stages):
            maps = stage(maps)
            if depth in (1, 2):
                statistics += _moments(maps)
        return maps, torch.cat(statistics, 1)

    def _tone(self, views: Tensor) -> list[Tensor]:
        luma = functional.conv2d(views, self.luma)
        small = functional.avg_pool2d(torch.cat([views, luma], 1), 4)
        levels = torch.linspace(0.05, 0.95, 10).view(10, 1, 1)
        darker = [((levels - small[:, c, None]) * 40).sigmoid().mean((2, 3)) for c in (0, 3)]
        return [*_moments(small), *darker, *_sharpness(luma)]


def _moments(maps: Tensor) -> list[Tensor]:
    mean = maps.mean((2, 3), keepdim=True)
    return [mean.flatten(1), ((maps - mean).square().mean((2, 3)) + 1e-5).log()]


def _sharpness(luma: Tensor) -> list[Tensor]:
    """Curvature by direction, at three scales. Sorted, since a shake may go any way."""
    bends = torch.zeros(4, 1, 3, 3)
    for kernel, (row, column) in zip(bends, ((0, 0), (0, 1), (0, 2), (1, 0)), strict=True):
        kernel[0, row, column], kernel[0, 1, 1], kernel[0, 2 - row, 2 - column] = 1, -2, 1
    found = []
    for _ in range(3):
        bent = functional.conv2d(luma, bends).abs()
        for energy in bent.mean((2, 3)), bent.square().mean((2, 3)).sqrt(), bent.amax((2, 3)):
            found.append((energy + 1e-4).log().topk(4).values)
        luma = functional.avg_pool2d(luma, 2)
    return found


class Head(nn.Module):
    """The trainable part."""

    def __init__(self, usual: Tensor, spread: Tensor) -> None:
        super().__init__()
        encoder: Any = timm.create_model(ENCODER, pretrained=True)
        self.stages = encoder.blocks[FROZEN_STAGES:]
        self.widen = nn.Sequential(encoder.conv_head, encoder.bn2)
        self.usual, self.spread = nn.Buffer(usual), nn.Buffer(spread)
        self.pharynx = nn.Sequential(nn.Dropout(0.2), nn.Linear(1280, 1))
        self.gist = nn.Linear(1280, 64)
        self.faults = nn.Sequential(
            nn.Linear(len(usual) + 64, 256),
            nn.SiLU(),
            nn.Linear(256, 128),
            nn.SiLU(),
            nn.Linear(128, len(FLAWS) - 1),
        )
        self.deep, self.shallow = nn.Conv2d(320, 48, 1), nn.Conv2d(96, 48, 1)
        self.place = nn.Sequential(
            nn.BatchNorm2d(48),
            nn.ReLU(),
            nn.Conv2d(48, 48, 3, padding=1),
            nn.BatchNorm2d(48),
            nn.ReLU(),
            nn.Conv2d(48, 5, 3, padding=1),
        )

    def forward(self, maps: Tensor, statistics: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Log-odds of each flaw; for each cell, its logit as the throat's centre and its box."""
        deep = self.stages(maps)
        gist = self.widen(deep).mean((2, 3))
        texture = ((statistics - self.usual) / self.spread).clamp(-6, 6)
        faults = self.faults(torch.cat([texture, self.gist(gist)], 1))
        context = functional.interpolate(self.deep(deep), scale_factor=2.0, mode="bilinear")
        cells = self.place(context + self.shallow(maps)).flatten(2).transpose(1, 2)
        centres, reach = cell_centres(maps), (cells[..., 1:] - 1).sigmoid()
        boxes = torch.cat([centres - reach[..., :2], centres + reach[..., 2:]], 2)
        return torch.cat([self.pharynx(gist), faults], 1), cells[..., 0], boxes


def cell_centres(maps: Tensor) -> Tensor:
    """x and y of each cell, in shares of the view."""
    steps = (torch.arange(maps.shape[-1], device=maps.device) + 0.5) / maps.shape[-1]
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"), 2).flatten(0, 1)


class GateNetwork(nn.Module):
    def __init__(self, trunk: Backbone, top: Head) -> None:
        super().__init__()
        self.trunk, self.top = trunk, top

    def forward(self, views: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.top(*self.trunk(views)))
