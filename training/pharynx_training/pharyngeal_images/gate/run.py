"""The stages of a gate's training, a fold to a core. Each leaves a file that a rerun reuses."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from pharynx.analyses.pharyngeal_images.config import GATE_FILE
from pharynx.analyses.pharyngeal_images.gate import Gate
from pharynx.analyses.pharyngeal_images.views import WHOLE, network_input, view_of
from pharynx.disk import replacing
from pharynx.packs.card import Network
from pharynx.packs.networks import Networks
from pharynx_training.export import export
from pharynx_training.pharyngeal_images.gate import samples
from pharynx_training.pharyngeal_images.gate.cohort import FOLDS, Still, pools_of
from pharynx_training.pharyngeal_images.gate.evaluation import Trial, try_gate
from pharynx_training.pharyngeal_images.gate.fitting import Bank, Forward, fit_top, joined
from pharynx_training.pharyngeal_images.gate.network import GateNetwork, Top, Trunk
from pharynx_training.pharyngeal_images.gate.plan import SIDE, STEPS, THRESHOLDS, VIEWS_A_FOLD
from pharynx_training.processes import in_processes

log = logging.getLogger(__name__)

TRUNK_FILE = "trunk.onnx"
# Past the last fold, so that nothing is held out.
FINAL = FOLDS


@dataclass(frozen=True)
class Run:
    stills: list[Still]
    seed: int
    effort: float
    folder: Path

    def fit_all(self) -> list[Trial]:
        """Each photo's trials, by the gate that was fitted without its fold."""
        tolerances = {"maps": 0.01, "statistics": 0.01}
        trunk = export(Trunk(), self._some_views(), tolerances, self.folder / TRUNK_FILE)
        log.info("Drawing views")
        in_processes(partial(self._draw, trunk), range(FOLDS))
        log.info("Fitting %d folds, and the gate itself", FOLDS)
        folds = in_processes(partial(self._fit_and_try, trunk), range(FOLDS + 1))
        return [trial for trials in folds for trial in trials]

    def export(self, to: Path) -> dict[str, Network]:
        network = GateNetwork(Trunk(), self._top(FINAL))
        tolerances = {"flaws": 0.01, "centres": 0.01, "boxes": 0.001}
        return {GATE_FILE: export(network, self._some_views(), tolerances, to / GATE_FILE)}

    def _some_views(self) -> torch.Tensor:
        views = [view_of(still.pixels(), WHOLE, SIDE) for still in self.stills[:8]]
        return torch.from_numpy(np.concatenate([network_input(view) for view in views]))

    def _on_one_core(self, trunk: Network) -> Forward:
        torch.set_num_threads(1)
        cv2.setNumThreads(1)
        return partial(Networks(self.folder, {TRUNK_FILE: trunk}, 1).run, TRUNK_FILE)

    def _draw(self, trunk: Network, fold: int) -> None:
        forward, random = self._on_one_core(trunk), np.random.default_rng([self.seed, fold])
        draw = partial(samples.draw, *pools_of(self.stills, fold), random)
        count = math.ceil(VIEWS_A_FOLD * self.effort)
        self._keep(f"bank-{fold}", lambda: vars(Bank.of(draw, count, forward)))

    def _fit_and_try(self, trunk: Network, fold: int) -> list[Trial]:
        def fitted() -> dict[str, Any]:
            banks = [Bank(**self._kept(f"bank-{n}")) for n in range(FOLDS) if n != fold]
            return fit_top(banks, math.ceil(STEPS * self.effort), self.seed, "gate").state_dict()

        forward = self._on_one_core(trunk)
        self._keep(f"top-{fold}", fitted)
        gate = Gate(joined(forward, self._top(fold)), SIDE, THRESHOLDS)
        unseen = [still for still in self.stills if still.fold == fold]
        return try_gate(gate, unseen, pools_of(self.stills, fold)[1])

    def _top(self, fold: int) -> Top:
        state = self._kept(f"top-{fold}")
        top = Top(state["usual"], state["spread"])
        top.load_state_dict(state)
        return top.eval()

    def _keep(self, name: str, make: Callable[[], dict[str, Any]]) -> None:
        if not (path := self.folder / f"{name}.pt").is_file():
            with replacing(path) as draft:
                torch.save(make(), draft)

    def _kept(self, name: str) -> dict[str, Any]:
        return dict(torch.load(self.folder / f"{name}.pt", weights_only=True))
