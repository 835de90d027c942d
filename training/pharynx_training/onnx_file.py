"""Writes a pack's ONNX file, with proof that it answers as the trained model does."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

from pharynx.packs.card import Network

log = logging.getLogger(__name__)

Array = NDArray[np.floating[Any]]


class ParityError(RuntimeError):
    pass


def write_checked(
    model: onnx.ModelProto,
    samples: Array,
    expected: Sequence[Array],
    tolerances: Mapping[str, float],
    path: Path,
) -> Network:
    """`model` takes one sample at a time. `tolerances` names its outputs, in order."""
    _strip_provenance(model)
    content = model.SerializeToString()
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    runs = [session.run(list(tolerances), {"input": sample[None]}) for sample in samples]
    for index, (output, tolerance) in enumerate(tolerances.items()):
        difference = np.abs(np.concatenate([run[index] for run in runs]) - expected[index]).max()
        report = (
            f"{path.name} and the trained model differ by {difference:.4f} in `{output}` "
            f"(limit {tolerance})"
        )
        if not difference <= tolerance:
            raise ParityError(report)
        log.info(report)
    path.write_bytes(content)
    return Network(
        sha256=hashlib.sha256(content).hexdigest(),
        inputs={tensor.name: tensor.shape for tensor in session.get_inputs()},
        outputs={tensor.name: tensor.shape for tensor in session.get_outputs()},
    )


def _strip_provenance(model: onnx.ModelProto) -> None:
    """Torch's exporter notes each node's stack trace, with the paths of the training machine."""
    graph = model.graph
    del graph.value_info[:]
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
