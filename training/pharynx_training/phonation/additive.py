"""Fits the additive model to two classes, with recursive feature addition."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from pharynx.analyses.phonation.risk import network_input
from pharynx.analyses.phonation.schema import FEATURES
from pharynx.analyses.scoring import MODEL_FILE
from pharynx.packs.card import Network
from pharynx.packs.estimates import Floats
from pharynx_training.export import export
from pharynx_training.optimise import training_device
from pharynx_training.phonation.network import AdditiveModel, Scaling, Subnets
from pharynx_training.scores.cohort import Example, labels_of
from pharynx_training.scores.cross_validation import Model
from pharynx_training.scores.folds import INNER_FOLDS, folds_of

STEPS = 120
# Age and sex.
CONTEXT = 2
PRECISION = 1.5
MAX_FEATURES = 10
MIN_IMPROVEMENT = 0.003  # in log loss
PARITY = {"risk": 1e-4, "contributions": 1e-4, "offset": 1e-4}


def fit_additive(
    examples: Sequence[Example], seed: int, candidates: list[str], effort: float
) -> Model:
    """Adds, one at a time, the feature that most lowers the inner folds' held-out log loss."""
    steps = max(1, round(STEPS * effort))
    labels = torch.tensor(labels_of(examples), dtype=torch.float32)
    held = (
        torch.from_numpy(folds_of(examples, INNER_FOLDS, seed))
        == torch.arange(INNER_FOLDS)[:, None]
    )

    def fitted(inputs: Tensor, seen: Tensor, start: Tensor | float = 0) -> Subnets:
        shown, seen, start, truth = (
            torch.as_tensor(part, device=training_device())
            for part in (inputs, seen, start, labels)
        )

        def loss(subnets: Subnets) -> Tensor:
            losses = _losses(start + subnets.log_odds(shown), truth)
            return (losses * seen).sum() + subnets.penalty(PRECISION)

        return Subnets(len(seen), inputs.shape[1], inputs.shape[-1], seed).fit(loss, steps, 0.08)

    everything = _table(examples, candidates)
    terms = Scaling(everything, CONTEXT)(everything)
    chosen: list[int] = []
    log_odds, loss = torch.zeros(held.shape), torch.tensor(torch.inf)
    while len(chosen) < min(MAX_FEATURES, len(candidates)):
        # Every candidate is tried in every fold at once, on top of the terms so far.
        rest = [index for index in range(len(candidates)) if index not in chosen]
        inputs = terms[rest].repeat_interleave(INNER_FOLDS, 0)[:, None]
        unseen, start = held.repeat(len(rest), 1), log_odds.repeat(len(rest), 1)
        tried = start + fitted(inputs, ~unseen, start).log_odds(inputs)
        best = rest[int((_losses(tried, labels) * unseen).reshape(len(rest), -1).sum(1).argmin())]
        together = terms[[*chosen, best]][None]
        refitted = fitted(together, ~held).log_odds(together)
        new_loss = _losses(refitted, labels)[held].mean()
        if new_loss > loss - MIN_IMPROVEMENT:
            break
        chosen, log_odds, loss = [*chosen, best], refitted, new_loss

    features = [candidates[index] for index in chosen]
    table = _table(examples, features)
    scaling = Scaling(table, CONTEXT)
    model = AdditiveModel(scaling, fitted(scaling(table)[None], torch.ones(1, len(table))), table)

    def predict(others: Sequence[Example]) -> Floats:
        return _both_classes(model(_table(others, features))[0])

    def write(folder: Path) -> dict[str, Network]:
        return {MODEL_FILE: export(model, table, PARITY, folder / MODEL_FILE)}

    return Model(features, predict, _both_classes(torch.sigmoid((log_odds * held).sum(0))), write)


def _table(examples: Sequence[Example], features: Sequence[str]) -> Tensor:
    columns = [list(FEATURES).index(name) for name in features]
    rows = [
        network_input(e.rows[0, columns].tolist(), e.capped_age, str(e.entry.form.sex))
        for e in examples
    ]
    return torch.from_numpy(np.stack(rows))


def _losses(log_odds: Tensor, labels: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(log_odds, labels.expand_as(log_odds), reduction="none")


def _both_classes(risk: Tensor) -> Floats:
    return torch.stack([1 - risk, risk], 1).double().numpy()
