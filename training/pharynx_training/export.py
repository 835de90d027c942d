"""From torch to a pack's ONNX file, with proof that both give the same answers."""

import copy
import hashlib
import logging
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from torch import Tensor, nn

from pharynx.packs.card import Network

log = logging.getLogger(__name__)

LARGE_KERNEL = 10_000


class ParityError(RuntimeError):
    pass


def export(
    network: nn.Module, samples: Tensor, tolerances: Mapping[str, float], path: Path
) -> Network:
    """Writes `network` for one sample at a time. `tolerances` names its outputs, in order."""
    network = copy.deepcopy(network).cpu().eval()
    _round_kernels(network)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            (samples[:1],),
            input_names=["input"],
            output_names=list(tolerances),
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    _strip_provenance(model)
    _store_kernels_as_bytes(model)
    content = model.SerializeToString()
    check_parity(network, content, samples, tolerances, path.name)
    path.write_bytes(content)
    return Network(
        sha256=hashlib.sha256(content).hexdigest(),
        inputs={value.name: _shape(value) for value in model.graph.input},
        outputs={value.name: _shape(value) for value in model.graph.output},
    )


def check_parity(
    network: nn.Module, model: bytes, samples: Tensor, tolerances: Mapping[str, float], name: str
) -> None:
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    runs = [session.run(None, {"input": sample[None].numpy()}) for sample in samples]
    with torch.no_grad():
        expected = network(samples)
    for index, (output, tolerance) in enumerate(tolerances.items()):
        actual = np.concatenate([run[index] for run in runs])
        difference = np.abs(actual - expected[index].numpy()).max()
        report = (
            f"{name}: ONNX and torch differ by {difference:.4f} in `{output}` (limit {tolerance})"
        )
        if not difference <= tolerance:
            raise ParityError(report)
        log.info(report)


def _shape(value: onnx.ValueInfoProto) -> list[int | str]:
    return [axis.dim_param or axis.dim_value for axis in value.type.tensor_type.shape.dim]


def _strip_provenance(model: onnx.ModelProto) -> None:
    """The exporter notes each node's stack trace, with the paths of the training machine."""
    graph = model.graph
    del graph.value_info[:]
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")


def _as_bytes(kernel: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Whole numbers, and the step between them for each output channel."""
    step = np.abs(kernel).max((1, 2, 3), keepdims=True).clip(1e-30) / np.float32(127)
    return np.round(kernel / step).astype(np.int8), step


def _round_kernels(network: nn.Module) -> None:
    """Rounds before export, so that storing bytes loses nothing more and parity stays exact.

    Folding batch normalisation scales each output channel, which changes only its step.
    """
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d) and layer.weight.numel() > LARGE_KERNEL:
            counts, step = _as_bytes(layer.weight.detach().numpy())
            layer.weight.data = torch.from_numpy(counts * step)


def _store_kernels_as_bytes(model: onnx.ModelProto) -> None:
    """Quarters the file. onnxruntime widens the kernels again, once, as it loads them."""
    graph = model.graph
    kernels = {node.input[1] for node in graph.node if node.op_type == "Conv"}
    for weight in list(graph.initializer):
        if weight.name in kernels and np.prod(weight.dims) > LARGE_KERNEL:
            name, (counts, step) = weight.name, _as_bytes(numpy_helper.to_array(weight))
            weight.CopyFrom(numpy_helper.from_array(counts, f"{name}.bytes"))
            graph.initializer.append(numpy_helper.from_array(step, f"{name}.step"))
            widen = helper.make_node(
                "Cast", [weight.name], [f"{name}.counts"], to=onnx.TensorProto.FLOAT
            )
            graph.node.insert(
                0, helper.make_node("Mul", [f"{name}.counts", f"{name}.step"], [name])
            )
            graph.node.insert(0, widen)
