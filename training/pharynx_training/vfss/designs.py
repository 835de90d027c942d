"""Each design's way from checked data to networks, their figures and a card."""

import logging
from functools import partial
from pathlib import Path

import numpy as np
import torch

from pharynx.analyses.vfss.config import ENCODER, LOCATOR, TIMER, InferenceConfig, Run
from pharynx.analyses.vfss.proposal import marks_from
from pharynx.disk import digest
from pharynx.errors import PharynxError
from pharynx.packs.card import Card, Network
from pharynx.packs.networks import Networks
from pharynx.settings import usable_cpus
from pharynx_training.cephalogram.cohort import Case
from pharynx_training.export import export
from pharynx_training.marks.checkpoints import fit_once
from pharynx_training.marks.listing import sightings_of
from pharynx_training.marks.report import change_in_words, error_change, report_of
from pharynx_training.marks.start import Start
from pharynx_training.packing import Trained
from pharynx_training.request import Request
from pharynx_training.seen import Seen
from pharynx_training.vfss import card, tuning
from pharynx_training.vfss.clips import draw_clip
from pharynx_training.vfss.cohort import Recording, read_recordings
from pharynx_training.vfss.evaluation import Comparison, evaluate, share_without_interval
from pharynx_training.vfss.fitting import Pupil, fit_locator, fit_timer
from pharynx_training.vfss.folds import FOLDS, folds, judged
from pharynx_training.vfss.i3d import I3D
from pharynx_training.vfss.networks import Encoder, Locator, TemporalHead
from pharynx_training.vfss.results import WORDING, results_of, scored, standing_of
from pharynx_training.vfss.simulator.recording import SimulatedRecording
from pharynx_training.vfss.simulator.skulls import skull_of
from pharynx_training.vfss.sliding import Slider, fit_network, slider_of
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

    facts = [film.facts for film in learning], request.seed, request.effort
    rng, locator = _seeded(request, 0), Locator()
    fit = partial(fit_locator, rng, locator, skulls, steps(LOCATOR_STEPS))
    fit_once(request.cache, "throat-locator", facts, locator, fit)
    rng, pupil = _seeded(request, 1), Pupil(Encoder(), TemporalHead())
    draw = partial(draw_clip, rng, skulls)
    fit = partial(fit_timer, rng, pupil, draw, steps(TIMER_STEPS), TIMER_RATE, 1)
    fit_once(request.cache, "timer", facts, pupil, fit)
    rng = _seeded(request, 3)
    views = np.array([draw_view(rng, draw_still(rng, skulls))[0] for _ in range(4)])
    files = {
        file: export(network, samples, tolerances, folder / file)
        for file, network, samples, tolerances in (
            (LOCATOR, locator, torch.from_numpy(views)[:, None], {"cells": PARITY}),
            (ENCODER, pupil.encoder, tuning.sample_block(), tuning.PARITY[ENCODER]),
            (TIMER, pupil.timer, tuning.sample_span(pupil.encoder), tuning.PARITY[TIMER]),
        )
    }

    run, unseen = Networks(folder, files, usable_cpus()).run, []
    skulls = [skull_of(film) for film in films if film.split == "test"]
    for number in range(min(steps(HELD_OUT_STUDIES), HELD_OUT_STUDIES)):
        study = SimulatedRecording((request.seed, 2, number), skulls, STUDY_S)
        marks = marks_from(study.frames(), InferenceConfig(), run)
        unseen.append(Comparison.of(str(number), study.seconds, study.labels, marks))
    metrics = {"unseen_simulated_studies": evaluate(unseen)}
    # The research data keeps its few real clips beside the films.
    films_folder = request.manifest if request.manifest.is_dir() else request.manifest.parent
    if (clips := films_folder.resolve().with_name("vfss") / "swallows.csv").is_file():
        real = read_recordings(clips, by_patient=False)
        metrics[card.REAL_CHECK] = evaluate(
            [_compare(clip, InferenceConfig(), run) for clip in real]
        )
    made = card.Made(files, metrics, {}, request.command("vfss", "simulated"))
    return card.describe_simulated(made, learning)


def fast(request: Request, start: Start, recordings: list[Recording], folder: Path) -> Trained:
    """Tunes the starting pack, which is also the baseline. Its locator, which refuses, is kept."""
    torch.manual_seed(request.seed)
    tuner, run, cache = (
        tuning.Tuner(request, start, recordings),
        start.pack.networks.run,
        request.cache,
    )
    taught = []
    for recording in recordings:
        if tuner.can_learn_from(recording):
            taught.append(recording)
        else:
            why = "it is only scored, as no throat is seen clear of unconfirmed swallows"
            request.checkup.leave_out(recording.row, why)
    held_out, measured = {}, judged(recordings)
    for number, patients in enumerate(folds(recordings, request.seed), 1):
        log.info("Fold %d of %d: holding out %d patients", number, FOLDS, len(patients))
        if not (shown := [one for one in taught if one.patient not in patients]):
            message = "The starting pack sees a throat from the side in too few of these videos."
            raise PharynxError("too_few_patients", message)
        fold, facts = tuning.runner(tuner.tuned(shown), run), tuner.facts(shown)
        for one in measured:
            if one.patient in patients:
                held_out[one.path] = scored(one, tuner.config, fold, cache, facts)
    results = results_of([held_out[one.path] for one in measured])
    first = start.pack.ref.sha256
    before = results_of([scored(one, tuner.config, run, cache, first) for one in measured])
    change = results.metrics["response_time_error_change_s"] = error_change(results, before)
    standing = standing_of(recordings, results, start)
    made = card.Made(
        {LOCATOR: start.kept(LOCATOR, folder)} | tuner.store(tuner.tuned(taught), folder),
        {"five_folds": results.metrics},
        before.metrics,
        request.command("vfss", "fast"),
    )
    described = card.describe_tuned(made, recordings, standing, start)
    described.limitations.insert(1, change_in_words(change, WORDING.measure))
    # The shipped pack learnt from no patient's video.
    parents = [] if start.is_shipped else [Seen.read(start.folder)]
    seen = Seen.of(sightings_of(recordings), *parents)
    return Trained(described, report_of(WORDING, results, standing, before), card.BASIS, seen)


def i3d(request: Request, recordings: list[Recording], folder: Path) -> Trained:
    if weights := request.initial_weights:
        I3D(I3D_WIDTH).start_from(weights)
    excerpts = [
        excerpt
        for number, recording in enumerate(recordings)
        for excerpt in cut_excerpts(recording, I3D_SIDE, folder.with_name(f"{number}.pictures"))
    ]

    def fitted(shown: list[Excerpt]) -> Slider:
        rng, network = _seeded(request, 0), I3D(I3D_WIDTH)
        if weights:
            network.start_from(weights)
        videos = [excerpt.recording.facts for excerpt in shown]
        facts = videos, weights and digest(weights), request.seed, request.effort
        fit = partial(fit_network, rng, network, shown, request.effort, bool(weights))
        fit_once(request.cache, "i3d", facts, network, fit)
        return slider_of(network, shown)

    held_out, measured = [], {recording.patient for recording in judged(recordings)}
    for number, patients in enumerate(folds([e.recording for e in excerpts], request.seed), 1):
        log.info("Fold %d of %d: holding out %d patients", number, FOLDS, len(patients))
        slider = fitted([e for e in excerpts if e.recording.patient not in patients])
        own = (e for e in excerpts if e.recording.patient in patients & measured)
        held_out += [(excerpt.recording, slider.compare(excerpt)) for excerpt in own]
    results = results_of(held_out)
    labels = [label for recording in recordings for label in recording.labels]
    results.metrics["left_out_of_iou"] = share_without_interval(labels)
    slider = fitted(excerpts)
    samples = torch.from_numpy(np.array([excerpt.window(0) for excerpt in excerpts[:2]]))
    files = {"i3d.onnx": export_i3d(slider.network, samples, folder / "i3d.onnx")}
    standing = standing_of(recordings, results, None)
    made = card.Made(files, {"five_folds": results.metrics}, {}, request.command("vfss", "i3d"))
    return Trained(
        card.describe_i3d(
            made, recordings, standing, slider.trim, weights.name if weights else None
        ),
        report_of(WORDING, results, standing),
        card.BASIS,
        Seen.of(sightings_of(recordings)),
    )


def export_i3d(network: I3D, samples: torch.Tensor, path: Path) -> Network:
    return export(network, samples, {"logits": PARITY}, path)


def _seeded(request: Request, part: int) -> np.random.Generator:
    torch.manual_seed(request.seed)
    return np.random.default_rng((request.seed, part))


def _compare(recording: Recording, config: InferenceConfig, run: Run) -> Comparison:
    marks = marks_from(recording.frames(), config, run)
    return Comparison.of(recording.patient, recording.seconds, recording.labels, marks)
