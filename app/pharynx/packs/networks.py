"""A pack's ONNX files, checked against their hashes and ready to run."""

import hashlib
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pharynx.errors import PharynxError
from pharynx.packs.card import Network

# On a network this small, further threads only spin, on cores that a video's decoder needs.
SMALL_BYTES = 1_000_000

Device = Literal["auto", "cpu", "gpu"]

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_CUDA_OPTIONS = {
    "use_tf32": "0",  # it would round to 10 bits what the CPU computes with 23
    "cudnn_conv_algo_search": "HEURISTIC",  # a search for each new batch size would stall a job
}


class Networks:
    def __init__(
        self, folder: Path, files: Mapping[str, Network], threads: int, device: Device = "cpu"
    ) -> None:
        # Imported here to keep it out of the processes that only read cards.
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # Each session has threads of its own, which must not spin while another one runs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # An arena for each session would hold every network's peak for good.
        options.enable_cpu_mem_arena = False
        self._files = files
        self._sessions = {}
        for name, network in files.items():
            path = _verified(folder / name, network.sha256)
            options.intra_op_num_threads = threads if path.stat().st_size > SMALL_BYTES else 1
            # onnxruntime prints what keeps CUDA from starting, where `analyze` prints its record.
            with redirect_stdout(sys.stderr):
                session = _session(path, options, device)
            tensors = session.get_inputs(), session.get_outputs()
            shapes = [{tensor.name: tensor.shape for tensor in side} for side in tensors]
            if shapes != [network.inputs, network.outputs]:
                raise PharynxError("bad_pack", f"{path} has other tensors than its card says.")
            self._sessions[name] = session

    @property
    def provider(self) -> str:
        return str(next(iter(self._sessions.values())).get_providers()[0])

    def run(self, file: str, batch: NDArray[np.float32]) -> list[NDArray[np.float32]]:
        (input_name,) = self._files[file].inputs
        return list(self._sessions[file].run(None, {input_name: batch}))

    def warm_up(self) -> None:
        """Pays the cost of each network's first run before a patient's file arrives."""
        for file, network in self._files.items():
            (shape,) = network.inputs.values()
            self.run(file, np.zeros([n if isinstance(n, int) else 1 for n in shape], np.float32))


def _session(path: Path, options: Any, device: Device) -> Any:
    import onnxruntime

    providers: list[Any] = [_CPU]
    if device != "cpu" and _CUDA in onnxruntime.get_available_providers():
        onnxruntime.preload_dlls()  # CUDA's libraries, where pip put them
        providers.insert(0, (_CUDA, _CUDA_OPTIONS))
    try:
        session = onnxruntime.InferenceSession(path, options, providers)
    except Exception as error:  # onnxruntime's errors share no other base
        raise PharynxError("bad_pack", f"onnxruntime cannot load {path}.") from error
    # Where CUDA does not start, onnxruntime takes the CPU and only prints a warning.
    if device == "gpu" and session.get_providers()[0] != _CUDA:
        raise PharynxError(
            "no_gpu",
            "PHARYNX_DEVICE is `gpu`, but no GPU works here. It takes an NVIDIA card with its "
            "driver, and onnxruntime-gpu in place of onnxruntime, as in the CUDA image.",
        )
    # It would do the same after a failed run, and the record would name the wrong provider.
    session.disable_fallback()
    return session


def _verified(path: Path, sha256: str) -> Path:
    content = path.read_bytes() if path.is_file() else b""
    if hashlib.sha256(content).hexdigest() != sha256:
        raise PharynxError("bad_pack", f"{path} is missing or does not match its card.")
    return path
