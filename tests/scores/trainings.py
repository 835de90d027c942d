"""Trains and serves a score on simulated patients, in this process."""

import numpy as np

from pharynx.analyses.analyser import Analyser
from pharynx.analyses.pack_checks import SCORERS, admit
from pharynx.cli.train import train, trainers_module
from pharynx.packs.registry import PackRegistry
from pharynx.settings import DemoSettings
from pharynx_training.scores.simulation import Patient, write_cohort


def trained(kind, folder, patients, effect, **options):
    simulator = trainers_module(kind, "simulation").SIMULATOR
    manifest = write_cohort(simulator, folder / "cohort", patients, effect, seed=0)
    train(kind, manifest, folder / "pack", SCORERS[kind].score.outcome, "simulated", **options)
    return folder / "pack"


def served(pack, kind, folder, override=None):
    """Gives the findings for a new simulated patient, once the demo has admitted the pack."""
    settings = DemoSettings(data_dir=folder / "demo")
    admit(pack, settings, override)
    PackRegistry(settings.data_dir).install(pack, lambda _: override)
    analyser, simulator = Analyser(settings, [kind]), trainers_module(kind, "simulation").SIMULATOR

    def findings(illness):
        patient, random = Patient(60, "male", illness), np.random.default_rng(1)
        files = simulator.write(folder / f"new-{illness}", patient, random)
        return analyser.analyse(kind, files, SCORERS[kind].form(age=60, sex="male"))[0]

    return findings
