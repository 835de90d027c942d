"""Starts a network from a pack's, with batch normalisation restored and any new landmarks added."""

import copy
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from pharynx_training.cephalogram.designs import PARITY
from pharynx_training.cephalogram.networks import PyramidNet
from pharynx_training.marks.weights import load_weights

# That of the ImageNet encoders' kernels, for which the learning rates were chosen.
KERNEL_RMS = 0.12
# The encoder's finest layers cost half of a step, and find only edges.
FROZEN = "conv_stem", "bn1", "blocks.0", "blocks.1"


@torch.no_grad()
def warm_start(
    network: PyramidNet, names: Sequence[str], file: Path, known: Sequence[str], samples: Tensor
) -> None:
    """`network` finds `names`, and the one in `file` finds `known`."""
    folded, head = copy.deepcopy(network), network.head
    folded.head = nn.Conv2d(head.in_channels, len(known), 1)
    poses = {"poses": 0.001} if hasattr(network, "classifier") else {}
    size = [axis.dim_value for axis in onnx.load(file).graph.input[0].type.tensor_type.shape.dim]
    load_weights(folded, file, functional.interpolate(samples[:2], size[2:]), PARITY | poses)
    stored = folded.state_dict()
    shared = {key: stored[key] for key in network.state_dict().keys() & stored.keys()}
    network.load_state_dict({k: v for k, v in shared.items() if not k.startswith("head.")}, False)
    for row, name in enumerate(names):
        if name in known:
            head.weight[row] = folded.head.weight[known.index(name)]
    _unfold(network, folded, samples)
    for name in FROZEN:
        network.encoder.get_submodule(name).requires_grad_(False)
    # On a CPU, their gradients would take as long as all the rest.
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d) and layer.groups > 1:
            layer.requires_grad_(False)


def _unfold(network: nn.Module, folded: nn.Module, samples: Tensor) -> None:
    """Sets each batch normalisation so that it changes nothing on pictures like `samples`."""
    moments: dict[nn.Module, tuple[Tensor, Tensor]] = {}

    def note(layer: nn.Module, _: object, output: Tensor) -> None:
        moments[layer] = torch.var_mean(output, (0, 2, 3), correction=0)

    for layer in folded.modules():
        if isinstance(layer, nn.Conv2d):
            layer.register_forward_hook(note)
    folded(samples)
    for (name, convolution), (_, normalisation) in pairwise(network.named_modules()):
        if isinstance(convolution, nn.Conv2d) and isinstance(normalisation, nn.BatchNorm2d):
            source = folded.get_submodule(name)
            variance, mean = moments[source]
            gain = convolution.weight.square().mean((1, 2, 3)).sqrt().clamp_min(1e-12) / KERNEL_RMS
            convolution.weight /= gain[:, None, None, None]
            state = normalisation.state_dict()
            state["running_mean"].copy_((mean - source.get_parameter("bias")) / gain)
            state["running_var"].copy_(variance / gain**2)
            state["weight"].copy_(gain * (variance / gain**2 + normalisation.eps).sqrt())
            state["bias"].copy_(mean)
