"""The heatmap networks of our own design, and the read-out that all networks share."""

from itertools import pairwise
from typing import Self

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

HEATMAP_STRIDE = 4


def cell_centres(heatmaps: Tensor) -> tuple[Tensor, Tensor]:
    """The x of each heatmap column and the y of each row, in pixels of the view."""
    rows, columns = heatmaps.shape[-2:]
    x, y = (
        (torch.arange(n, device=heatmaps.device) + 0.5) * HEATMAP_STRIDE for n in (columns, rows)
    )
    return x, y


def integral_regression(heatmaps: Tensor) -> Tensor:
    """Each heatmap's expected position (Sun et al., ECCV 2018)."""
    x, y = cell_centres(heatmaps)
    mass = heatmaps.flatten(2).softmax(-1).reshape(heatmaps.shape)
    return torch.stack([(mass.sum(2) * x).sum(-1), (mass.sum(3) * y).sum(-1)], -1)


def spread_about(heatmaps: Tensor, points: Tensor) -> Tensor:
    """The geometric mean distance of each heatmap's mass from its point.

    A plain mean would be ruled by the faint mass that a softmax leaves far away.
    """
    x, y = cell_centres(heatmaps)
    mass = heatmaps.flatten(2).softmax(-1).reshape(heatmaps.shape)
    across, down = (x - points[..., :1]) ** 2, (y - points[..., 1:]) ** 2
    squared = across[..., None, :] + down[..., None] + 1
    return ((mass * squared.log()).sum((2, 3)) / 2).exp()


class LandmarkNetwork(nn.Module):
    """Maps views to points and spreads. Subclasses supply the heatmaps."""

    # Above 1, the read-out discounts a heatmap's faint far tail, which would drag the point.
    sharpening = 1.0

    def heatmaps(self, views: Tensor) -> list[Tensor]:
        """Logits for each supervised depth, the final ones last."""
        raise NotImplementedError

    def points(self, heatmaps: Tensor) -> Tensor:
        return integral_regression(heatmaps * self.sharpening)

    def forward(self, views: Tensor) -> tuple[Tensor, ...]:
        heatmaps = self.heatmaps(views)[-1]
        points = self.points(heatmaps)
        return points, spread_about(heatmaps, points)


def _block(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class PyramidNet(LandmarkNetwork):
    """An ImageNet encoder under a slim top-down decoder."""

    sharpening = 2.0
    widths = (128, 96, 64, 48)

    def __init__(self, landmarks: int, encoder: str, pretrained: bool) -> None:
        super().__init__()
        self.encoder = timm.create_model(
            encoder,
            pretrained=pretrained,
            features_only=True,
            in_chans=2,
            out_indices=(1, 2, 3, 4),
            drop_path_rate=0.1,
        )
        channels = self.encoder.feature_info.channels()[::-1]  # type: ignore[union-attr, operator]
        widths = self.widths
        self.sideways = nn.ModuleList(
            _block(c, w, 1) for c, w in zip(channels, widths, strict=True)
        )
        self.mix = nn.ModuleList(_block(width, width, 3) for width in widths)
        self.narrow = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in pairwise(widths))
        self.head = nn.Conv2d(widths[-1], landmarks, 1)

    def train(self, mode: bool = True) -> Self:
        """A frozen batch normalisation keeps its statistics too."""
        for layer in super().train(mode).modules():
            if isinstance(layer, nn.BatchNorm2d) and not layer.weight.requires_grad:
                layer.eval()
        return self

    def decode(self, features: list[Tensor]) -> Tensor:
        merged = self.mix[0](self.sideways[0](features[-1]))
        for level, feature in enumerate(features[-2::-1]):
            above = functional.interpolate(
                self.narrow[level](merged), scale_factor=2, mode="bilinear"
            )
            merged = self.mix[level + 1](above + self.sideways[level + 1](feature))
        with torch.autocast(merged.device.type, enabled=False):
            heatmaps: Tensor = self.head(merged.float())
        return heatmaps.contiguous()

    def heatmaps(self, views: Tensor) -> list[Tensor]:
        return [self.decode(self.encoder(views))]


class Locator(PyramidNet):
    """Looks at a whole picture: is it a film, in which pose, and where is the face?"""

    def __init__(self, landmarks: int, classes: int, encoder: str, pretrained: bool) -> None:
        super().__init__(landmarks, encoder, pretrained)
        deepest = self.encoder.feature_info.channels()[-1]  # type: ignore[union-attr, operator]
        self.evidence = _block(deepest, 256, 1)
        self.classifier = nn.Linear(256, classes)

    def heatmaps_and_poses(self, views: Tensor) -> tuple[Tensor, Tensor]:
        features = self.encoder(views)
        return self.decode(features), self.classifier(self.evidence(features[-1]).mean((2, 3)))

    def forward(self, views: Tensor) -> tuple[Tensor, ...]:
        heatmaps, poses = self.heatmaps_and_poses(views)
        points = self.points(heatmaps)
        return points, spread_about(heatmaps, points), poses.softmax(-1)
