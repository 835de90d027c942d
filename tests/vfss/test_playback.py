"""Time that is a playback's and not the patient's."""

import av
import numpy as np
import pytest

from pharynx.analyses.vfss.corrections import correct
from pharynx.analyses.vfss.measures import measure
from pharynx.analyses.vfss.schema import VfssCorrections, VfssForm
from pharynx.errors import PharynxError
from tests.media.files import dicom, saved
from tests.media.videos import numbered, read
from tests.vfss.studies import saved_study, simulated


@pytest.fixture
def swallow():
    """A delayed one, with a second and a half on each side."""
    frames, labels = simulated(6, 12)
    ramus, hyoid = max(labels, key=np.diff)
    return list(frames[ramus - 45 : hyoid + 45]), 45, 45 + hyoid - ramus


def reviewed(marks, ramus, hyoid):
    placed = {"ramus_frame": int(ramus), "hyoid_frame": int(hyoid)}
    changes = VfssCorrections(swallows={s.id: None for s in marks.swallows}, added=[placed])
    return measure(correct(marks, changes), VfssForm(age=40)).result.swallows[0]


def paused(frames, at, count):
    return frames[:at] + [frames[at]] * count + frames[at:]


@pytest.mark.parametrize("count", [12, 24, 90])
def test_a_pause_between_the_marks_gives_no_time(marks_of, swallow, tmp_path, count):
    frames, ramus, hyoid = swallow
    marks = marks_of(saved_study(tmp_path, paused(frames, ramus + 5, count)))
    assert [row.response_time_s for row in measure(marks, VfssForm()).result.swallows] == [None]
    row = reviewed(marks, ramus, hyoid + count)
    assert (row.response_time_s, row.finding) == (None, "not_measurable")
    assert [reason.code for reason in row.reasons] == ["paused_between_marks"]


def test_pauses_outside_the_marks_do_no_harm(marks_of, swallow, tmp_path):
    frames, ramus, hyoid = swallow
    marks = marks_of(saved_study(tmp_path, paused(paused(frames, hyoid + 8, 24), ramus - 8, 24)))
    assert len(marks.freezes) == 2
    row = reviewed(marks, ramus + 24, hyoid + 24)
    assert row.response_time_s == pytest.approx((hyoid - ramus) / 30, abs=1e-3)


@pytest.mark.parametrize("repeats", [1, 2, 4, 8])
def test_slow_pulses_are_no_pause(marks_of, swallow, tmp_path, repeats):
    frames = np.repeat(swallow[0][::repeats], repeats, axis=0)
    assert marks_of(saved_study(tmp_path, frames)).freezes == []


def test_a_pause_that_a_screen_recorder_stored_as_a_gap_gives_no_time(marks_of, swallow, tmp_path):
    frames, ramus, hyoid = swallow
    stamps = [round(n * 100 / 3) + 800 * (n > ramus + 5) for n in range(len(frames))]
    marks = marks_of(saved_study(tmp_path, frames, stamps_ms=stamps))
    assert reviewed(marks, ramus, hyoid).response_time_s is None


def test_lost_frames_keep_their_time(marks_of, swallow, tmp_path):
    frames, ramus, hyoid = swallow
    kept = [n for n in range(len(frames)) if not ramus < n <= ramus + 8]
    stamps = [round(n * 100 / 3) for n in kept]
    marks = marks_of(saved_study(tmp_path, [frames[n] for n in kept], stamps_ms=stamps))
    row = reviewed(marks, ramus, hyoid - 8)
    assert row.response_time_s == pytest.approx((hyoid - ramus) / 30, abs=0.005)


def test_a_gap_on_the_fluoroscopes_own_clock_is_the_patients(marks_of, swallow, tmp_path):
    frames, ramus, hyoid = swallow
    gaps = [0] + [40 + 500 * (n == ramus + 5) for n in range(1, len(frames))]
    marks = marks_of(saved(dicom(np.array(frames), FrameTimeVector=gaps), tmp_path))
    row = reviewed(marks, ramus, hyoid)
    assert row.response_time_s == pytest.approx((hyoid - ramus) * 0.04 + 0.5, abs=1e-3)


def test_slow_motion_with_no_tag_gives_no_time_unless_the_caller_vouches(
    marks_of, swallow, tmp_path
):
    marks = marks_of(saved_study(tmp_path, np.repeat(swallow[0], 4, axis=0)))
    (row,) = measure(marks, VfssForm()).result.swallows
    assert (row.response_time_s, row.reasons[-1].code) == (None, "slow_motion")
    assert measure(marks, VfssForm(fps=120)).result.swallows[0].response_time_s is None
    assert measure(marks, VfssForm(fps=30)).result.swallows[0].response_time_s > 0


def filmed(path, captured_fps, fps):
    with av.open(str(path), "w", options={"movflags": "use_metadata_tags"}) as file:
        file.metadata["com.android.capture.fps"] = f"{captured_fps:f}"
        stream = file.add_stream("libx264", fps, width=192, height=96)
        for picture in numbered(10):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "gray")))
        file.mux(stream.encode())
    return path


@pytest.mark.parametrize("name", ["film.mp4", "film.mkv"])
@pytest.mark.parametrize("captured_fps", [60, 120, 240, 5])
def test_slow_motion_is_timed_only_by_the_caller(tmp_path, name, captured_fps):
    path = filmed(tmp_path / name, captured_fps, 30)
    with pytest.raises(PharynxError, match=f"slow motion.* {captured_fps} frames a second"):
        read(path)
    assert read(path, captured_fps)[0][-1] == pytest.approx(9 / captured_fps)


@pytest.mark.parametrize(("captured_fps", "fps"), [(30, 30), (30, 15), (60, 55), (120, 120)])
def test_a_phones_film_at_its_true_speed_keeps_its_times(tmp_path, captured_fps, fps):
    assert read(filmed(tmp_path / "film.mp4", captured_fps, fps))[0][-1] == pytest.approx(9 / fps)
