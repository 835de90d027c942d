"""Whether a playback that is paused or slowed is noticed, and a still patient is not."""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.studies import marks_for, parser, write_h264
from pharynx.analyses.vfss.measures import measure
from pharynx.analyses.vfss.schema import Mark, SwallowMarks, VfssForm
from pharynx_training.vfss.simulator.recording import SimulatedRecording

PAUSES_S = 0, 0.25, 0.5, 0.8, 3
STUDY_S, MARGIN = 12, 45
# The thresholds were chosen on other streams.
STREAM = 4


def is_withheld(path: Path, ramus: int, hyoid: int) -> bool:
    """With the true marks, as a reviewer would place them."""
    marks = marks_for(path)
    placed = {"ramus": Mark(frame=ramus), "hyoid": Mark(frame=hyoid)}
    marks.swallows = [SwallowMarks(id=1, first_frame=ramus, **placed)]
    return measure(marks, VfssForm()).result.swallows[0].response_time_s is None


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--studies", type=int, default=40)
    random, withheld, tried = np.random.default_rng(0), Counter(), 0
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(options.parse_args().studies):
            study = SimulatedRecording((0, STREAM, number), [], STUDY_S)
            frames = [frame.stored for _, frame in study.frames()]
            for label in study.labels:
                ramus, hyoid = label.ramus_frame, label.hyoid_frame
                if ramus is None or hyoid is None or hyoid <= ramus:
                    continue
                tried += 1
                start, at = max(ramus - MARGIN, 0), random.integers(ramus, hyoid)
                for pause_s in PAUSES_S:
                    held = [frames[at]] * round(pause_s * study.fps)
                    shown = frames[start:at] + held + frames[at : hyoid + MARGIN]
                    path = write_h264(Path(scratch) / "study.mp4", shown, study.fps)
                    withheld[f"Paused for {pause_s:g} s"] += is_withheld(
                        path, ramus - start, hyoid - start + len(held)
                    )
                for times in 2, 4:
                    shown = frames[start : hyoid + MARGIN]
                    path = write_h264(Path(scratch) / "study.mp4", shown, study.fps / times)
                    withheld[f"{times} times slower"] += is_withheld(
                        path, ramus - start, hyoid - start
                    )
    for name, count in withheld.items():
        print(f"{name}: no time for {count} of {tried} swallows")


if __name__ == "__main__":
    main()
