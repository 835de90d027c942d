"""The neural additive model, with recursive feature addition."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from pharynx.analyses.phonation.risk import network_input
from pharynx.analyses.phonation.schema import FEATURES
from pharynx.analyses.scoring import MODEL_FILE
from pharynx.packs.card import Network
from pharynx.packs.estimates import Floats
from pharynx_training.export import export
from pharynx_training.optimise import training_device
from pharynx_training.scores.cohort import Example, labels_of
from pharynx_training.scores.cross_validation import Model
from pharynx_training.scores.folds import INNER_FOLDS, folds_of

HIDDEN = 8
STEPS = 120
# The precision of a normal prior on each weight, so that a larger cohort outweighs it.
PRIOR = 1.5
MAX_FEATURES = 10
MIN_IMPROVEMENT = 0.003  # in log loss
PARITY = {"risk": 1e-4, "contributions": 1e-4, "offset": 1e-4}


class Subnets(nn.Module):
    """Many additive models at once: one small net of (feature, age, sex) for each term."""

    def __init__(self, models: int, terms: int, seed: int) -> None:
        super().__init__()
        # The same start for every net, so that candidates differ only in their feature.
        start = torch.randn(5, HIDDEN, generator=torch.Generator().manual_seed(seed))
        start = start.repeat(models, terms, 1, 1)
        self.inner = nn.Parameter(0.7 * start[..., :3, :])
        self.shift = nn.Parameter(0.7 * start[..., 3:4, :])
        self.outer = nn.Parameter(0.05 * start[..., 4:, :].mT)
        self.direct = nn.Parameter(torch.zeros(models, terms, 3, 1))
        self.offset = nn.Parameter(torch.zeros(models, 1))

    def forward(self, inputs: Tensor) -> Tensor:
        """From (models, terms, rows, 3) to each term's log-odds: (models, terms, rows)."""
        hidden = torch.tanh(inputs @ self.inner + self.shift)
        return (hidden @ self.outer + inputs @ self.direct)[..., 0]

    def log_odds(self, inputs: Tensor) -> Tensor:
        return self.forward(inputs).sum(1) + self.offset

    def penalty(self) -> Tensor:
        # The curves are held back less than a line, which they would otherwise never be worth.
        curved = self.inner.square().sum() / 4 + self.outer.square().sum()
        return PRIOR / 2 * (curved + self.direct.square().sum())


class Scaling(nn.Module):
    """Centres each column. The inverse sinh tames the long tails of jitter and shimmer."""

    centre: Tensor
    spread: Tensor

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        low, centre, high = torch.quantile(table, torch.tensor([0.16, 0.5, 0.84]), dim=0)
        centre[-1], low[-1], high[-1] = 0.5, -0.5, 1.5  # sex
        spread = torch.where(high > low, (high - low) / 2, table.std(0))
        self.register_buffer("centre", centre)
        self.register_buffer("spread", torch.where(spread > 0, spread, 1))

    def forward(self, table: Tensor) -> Tensor:
        """From rows of features, age and sex to (terms, rows, 3)."""
        scaled = torch.asinh((table - self.centre) / self.spread)
        terms = scaled.shape[1] - 2
        return torch.cat(
            [scaled[:, :terms].T[..., None], scaled[:, terms:].expand(terms, -1, 2)], -1
        )


class AdditiveModel(nn.Module):
    """What is served. Each contribution averages zero over the training cohort."""

    usual: Tensor

    def __init__(self, scaling: Scaling, subnets: Subnets, table: Tensor) -> None:
        super().__init__()
        self.scaling, self.subnets = scaling, subnets
        self.register_buffer("usual", subnets(scaling(table))[0].mean(1).detach())

    def forward(self, table: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        contributions = self.subnets(self.scaling(table))[0].T - self.usual
        offset = (self.subnets.offset[0] + self.usual.sum()).expand(len(table))
        return torch.sigmoid(offset + contributions.sum(1)), contributions, offset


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
        device = training_device()
        subnets = Subnets(len(seen), inputs.shape[1], seed).to(device)
        inputs, seen, start, truth = (
            torch.as_tensor(part, device=device) for part in (inputs, seen, start, labels)
        )
        optimiser = torch.optim.Adam(subnets.parameters(), 0.08)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
        for _ in range(steps):
            optimiser.zero_grad()
            losses = _losses(start + subnets.log_odds(inputs), truth)
            ((losses * seen).sum() + subnets.penalty()).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            schedule.step()
        return subnets.cpu().requires_grad_(False)

    everything = _table(examples, candidates)
    terms = Scaling(everything)(everything)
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
    scaling = Scaling(table)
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
