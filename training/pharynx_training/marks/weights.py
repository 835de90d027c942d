"""A pack's ONNX weights into torch, and tuned weights back into the same graph."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from pharynx.errors import PharynxError
from pharynx.packs.card import Network
from pharynx_training.export import fake_quantise, quantise
from pharynx_training.onnx_file import write_checked


def load_weights(
    network: nn.Module, file: Path, samples: Tensor, tolerances: Mapping[str, float]
) -> None:
    """Makes `network` the one in `file`, and proves on `samples` that they answer alike.

    `tolerances` names the outputs, in order.
    """
    stored = {part.name: numpy_helper.to_array(part) for part in onnx.load(file).graph.initializer}
    _fold_normalisation(network, stored)
    other_design = PharynxError(
        "bad_weights", f"{file.name} of the starting pack is not of the design that is tuned."
    )
    try:
        names = {name: _stored_name(name, stored) for name in network.state_dict()}
        network.load_state_dict(
            {
                name: torch.tensor(stored[key] * stored.get(f"{name}.step", np.float32(1)))
                for name, key in names.items()
            }
        )
    except (KeyError, RuntimeError) as error:
        raise other_design from error
    network.eval()
    session = onnxruntime.InferenceSession(file, providers=["CPUExecutionProvider"])
    for sample in samples[:, None]:
        served = session.run(list(tolerances), {"input": sample.numpy()})
        with torch.no_grad():
            pairs = zip(network(sample), served, tolerances.values(), strict=True)
        if not all(np.abs(ours.numpy() - theirs).max() <= limit for ours, theirs, limit in pairs):
            raise other_design


def store_weights(
    network: nn.Module, start: Path, samples: Tensor, tolerances: Mapping[str, float], path: Path
) -> Network:
    """Writes the graph of `start`, from which `network` was loaded, with its present weights."""
    fake_quantise(network.cpu().eval())
    model = onnx.load(start)
    stored = {part.name: part for part in model.graph.initializer}
    for name, weight in network.state_dict().items():
        key, values = _stored_name(name, stored), weight.contiguous().numpy()
        if key.endswith(".bytes"):
            values, step = quantise(values)
            stored[f"{name}.step"].CopyFrom(numpy_helper.from_array(step, f"{name}.step"))
        stored[key].CopyFrom(numpy_helper.from_array(values, key))
    with torch.no_grad():
        expected = [output.numpy() for output in network(samples)]
    return write_checked(model, samples.numpy(), expected, tolerances, path)


def _fold_normalisation(network: nn.Module, stored: Mapping[str, object]) -> None:
    """Export merged each batch normalisation into its convolution, which gained a bias."""
    for name, layer in list(network.named_modules()):
        if isinstance(layer, nn.Conv2d) and _folded_bias(name) in stored:
            layer.bias = nn.Parameter(torch.zeros(layer.out_channels))
        elif isinstance(layer, nn.BatchNorm2d):
            # timm's normalising layers also hold the activation.
            network.set_submodule(name, getattr(layer, "act", nn.Identity()))


def _folded_bias(layer: str) -> str:
    return f"{layer}.weight_bias"


def _stored_name(name: str, stored: Mapping[str, object]) -> str:
    for key in name, f"{name}.bytes", _folded_bias(name.removesuffix(".bias")):
        if key in stored:
            return key
    raise KeyError(name)
