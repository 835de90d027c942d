"""Each design's way from checked data to networks, their figures and a card."""

import logging
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from pharynx.analyses.vfss.analysis import PACK
from pharynx.analyses.vfss.proposal import marks_from
from pharynx.analyses.vfss.recipe import BLOCK, ENCODER, HISTORY, LOCATOR, SPAN, TIMER, Recipe, Run
from pharynx.analyses.vfss.views import levels
from pharynx.errors import PharynxError
from pharynx.packs.card import Card, Metric, Network
from pharynx.packs.networks import Networks
from pharynx.packs.pack import load_pack, shipped_folder
from pharynx.settings import usable_cpus
from pharynx_training.cephalogram.cohort import Case
from pharynx_training.export import export
from pharynx_training.request import Request
from pharynx_training.statistics import proportion
from pharynx_training.vfss import card, tuning
from pharynx_training.vfss.clips import draw_clip
from pharynx_training.vfss.cohort import Recording, folds, read_recordings
from pharynx_training.vfss.evaluation import Comparison, evaluate, evaluate_as_the_paper, interval
from pharynx_training.vfss.fitting import Pupil, fit_locator, fit_timer
from pharynx_training.vfss.i3d import I3D
from pharynx_training.vfss.networks import Encoder, Locator, Timer
from pharynx_training.vfss.simulator.recording import SimulatedRecording
from pharynx_training.vfss.simulator.skulls import skull_of
from pharynx_training.vfss.sliding import Slider, fit_slider
from pharynx_training.vfss.stills import draw_still, draw_view
from pharynx_training.vfss.windows import Excerpt, cut_excerpts

log = logging.getLogger(__name__)

LOCATOR_STEPS, TIMER_STEPS, TIMER_RATE = 1500, 2700, 3e-3
HELD_OUT_STUDIES, STUDY_S = 30, 20
I3D_SIDE, I3D_WIDTH = 224, 1.0
PARITY = 0.01


def simulated(request: Request, films: list[Case], folder: Path) -> Card:
    """Trains all three networks from nothing. The `test` films lend skulls only to the check."""
    learning = [film for film in films if film.split == "train"]
    skulls = [skull_of(film) for film in learning]

    def steps(full: int) -> int:
        return max(round(full * request.effort), 2)

    rng = _seeded(request, 0)
    locator = Locator()
    _fit_once(request, locator, lambda: fit_locator(rng, locator, skulls, steps(LOCATOR_STEPS)))
    rng = _seeded(request, 1)
    pupil = Pupil(Encoder(), Timer())
    _fit_once(
        request,
        pupil,
        lambda: fit_timer(
            rng, pupil, lambda: draw_clip(rng, skulls), steps(TIMER_STEPS), TIMER_RATE, 1
        ),
    )
    views = np.array([draw_view(rng, draw_still(rng, skulls))[0] for _ in range(4)])
    files = {
        LOCATOR: export(
            locator, torch.from_numpy(views)[:, None], {"cells": PARITY}, folder / LOCATOR
        )
    } | _export_pupil(pupil, folder)

    run, unseen = Networks(folder, files, usable_cpus()).run, []
    skulls = [skull_of(film) for film in films if film.split == "test"]
    for number in range(min(steps(HELD_OUT_STUDIES), HELD_OUT_STUDIES)):
        study = SimulatedRecording((request.seed, 2, number), skulls, STUDY_S)
        marks = marks_from(study.frames(), Recipe(), run)
        unseen.append(Comparison.of(str(number), study.seconds, study.labels, marks))
    metrics = {"unseen_simulated_studies": evaluate(unseen)}
    # The research data keeps its few real clips beside the films.
    films_folder = request.manifest if request.manifest.is_dir() else request.manifest.parent
    if (clips := films_folder.resolve().with_name("vfss") / "swallows.csv").is_file():
        real = read_recordings(clips, by_patient=False)
        metrics[card.REAL_CHECK] = evaluate([_compare(clip, Recipe(), run) for clip in real])
    trained = card.Trained(files, metrics, {}, request.command("vfss", "simulated"))
    return card.describe_simulated(trained, learning)


def fast(request: Request, recordings: list[Recording], folder: Path) -> Card:
    """Tunes the pack given as initial weights, or the shipped one, which is also the baseline."""
    start = request.initial_weights or shipped_folder(PACK)
    pack = load_pack(start, usable_cpus())
    if pack.card.name != PACK:
        raise PharynxError("bad_weights", f"{start} holds the pack {pack.card.name}, not {PACK}.")
    recipe, run = Recipe.model_validate(pack.card.preprocessing), pack.networks.run
    rng = _seeded(request, 0)
    clips = [tuning.cut_clips(rng, recording, recipe, run) for recording in recordings]
    for recording, cut in zip(recordings, clips, strict=True):
        if not cut:
            raise recording.row.error("no throat is seen from the side. Leave this video out.")

    def tuned(without: set[str]) -> Pupil:
        kept = zip(recordings, clips, strict=True)
        shown = [
            clip for recording, cut in kept if recording.patient not in without for clip in cut
        ]
        return tuning.tune(rng, start, shown, request.effort)

    held_out = []
    for number, patients in enumerate(folds(recordings, request.seed), 1):
        log.info("Fold %d: holding out %d patients", number, len(patients))
        fold = tuning.runner(tuned(patients), run)
        held_out += [_compare(r, recipe, fold) for r in recordings if r.patient in patients]
    shutil.copyfile(start / LOCATOR, folder / LOCATOR)
    trained = card.Trained(
        {LOCATOR: pack.card.files[LOCATOR]} | _export_pupil(tuned(set()), folder),
        {"five_folds": _both_ways(held_out)},
        _both_ways([_compare(recording, recipe, run) for recording in recordings]),
        request.command("vfss", "fast"),
    )
    return card.describe_tuned(trained, recordings, pack.card)


def i3d(request: Request, recordings: list[Recording], folder: Path) -> Card:
    if weights := request.initial_weights:
        I3D(I3D_WIDTH).start_from(weights)
    rng = _seeded(request, 0)
    excerpts = [
        excerpt
        for number, recording in enumerate(recordings)
        for excerpt in cut_excerpts(recording, I3D_SIDE, folder.with_name(f"{number}.pictures"))
    ]

    def fitted(shown: list[Excerpt]) -> Slider:
        return fit_slider(rng, shown, request.effort, I3D_WIDTH, weights)

    held_out = []
    for number, patients in enumerate(folds([e.recording for e in excerpts], request.seed), 1):
        log.info("Fold %d: holding out %d patients", number, len(patients))
        slider = fitted([e for e in excerpts if e.recording.patient not in patients])
        held_out += [slider.compare(e) for e in excerpts if e.recording.patient in patients]
    left_out = [not interval(label) for recording in recordings for label in recording.labels]
    metrics = evaluate_as_the_paper(held_out) | {"left_out_of_iou": proportion(np.array(left_out))}
    slider = fitted(excerpts)
    samples = torch.from_numpy(np.array([excerpt.window(0) for excerpt in excerpts[:2]]))
    files = {"i3d.onnx": export_i3d(slider.network, samples, folder / "i3d.onnx")}
    trained = card.Trained(files, {"five_folds": metrics}, {}, request.command("vfss", "i3d"))
    return card.describe_i3d(trained, recordings, slider.trim, weights.name if weights else None)


def export_i3d(network: I3D, samples: torch.Tensor, path: Path) -> Network:
    return export(network, samples, {"logits": PARITY}, path)


def _seeded(request: Request, part: int) -> np.random.Generator:
    torch.manual_seed(request.seed)
    return np.random.default_rng((request.seed, part))


def _fit_once(request: Request, network: nn.Module, fit: Callable[[], None]) -> None:
    name = f"vfss-{type(network).__name__.lower()}-{request.seed}-{request.effort:g}.pt"
    kept = request.checkpoints and request.checkpoints / name
    if kept and kept.is_file():
        log.info("Reusing %s", name)
        network.load_state_dict(torch.load(kept, weights_only=True))
        network.eval()
        return
    fit()
    if kept:
        kept.parent.mkdir(parents=True, exist_ok=True)
        torch.save(network.state_dict(), kept.with_suffix(".part"))
        kept.with_suffix(".part").replace(kept)


def _export_pupil(pupil: Pupil, folder: Path) -> dict[str, Network]:
    pictures = draw_clip(np.random.default_rng(0), []).pictures
    pictures = np.resize(pictures, (HISTORY + BLOCK, *pictures.shape[1:]))
    block = torch.from_numpy(levels(pictures)[pictures])[None]
    with torch.no_grad():
        span = functional.pad(pupil.encoder(block)[0], (0, 1), value=1).repeat(1, SPAN // BLOCK, 1)
    return {
        ENCODER: export(pupil.encoder, block, {"features": PARITY}, folder / ENCODER),
        TIMER: export(pupil.timer, span, {"logits": PARITY}, folder / TIMER),
    }


def _compare(recording: Recording, recipe: Recipe, run: Run) -> Comparison:
    marks = marks_from(recording.frames(), recipe, run)
    return Comparison.of(recording.patient, recording.seconds, recording.labels, marks)


def _both_ways(videos: list[Comparison]) -> dict[str, Metric]:
    return evaluate(videos) | evaluate_as_the_paper(videos)
