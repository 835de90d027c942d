"""`pharynx evaluate` for a VFSS pack."""

from pharynx.analyses.vfss.config import InferenceConfig
from pharynx_training.marks.listing import for_evaluation, labels_in_words, sightings_of
from pharynx_training.marks.report import report_of
from pharynx_training.report.parts import Report
from pharynx_training.trial import Trial
from pharynx_training.validation_report import Fault
from pharynx_training.vfss.cohort import checked_recordings, count
from pharynx_training.vfss.results import WORDING, results_of, scored


def evaluate(trial: Trial) -> Report:
    checkup, pack = trial.checkup, trial.pack
    recordings = for_evaluation(checked_recordings(trial.manifest, checkup, trial.cache))
    count(recordings, checkup)
    if not any(len(label.frames) == 2 for one in recordings for label in one.labels):
        checkup.fault(Fault.SIZE, "No swallow has both of its marks.")
    origins = {origin for recording in recordings for origin in recording.origins}
    trial.settle(sightings_of(recordings))
    config, run = InferenceConfig.model_validate(pack.card.preprocessing), pack.networks.run
    videos = [scored(one, config, run, trial.cache, pack.ref.sha256) for one in recordings]
    return report_of(WORDING, results_of(videos), labels_in_words(origins, recordings))
