"""Reads a whole study once, and turns what the networks saw into marks or into a refusal."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from pharynx.analyses.declaration import Reason
from pharynx.analyses.vfss.events import find_events
from pharynx.analyses.vfss.pictures import Picture, Pictures
from pharynx.analyses.vfss.recipe import Recipe, Run
from pharynx.analyses.vfss.scanning import Trace, scan
from pharynx.analyses.vfss.schema import SwallowMarks, VfssMarks, Video
from pharynx.analyses.vfss.timeline import Timeline
from pharynx.media.limits import Limits
from pharynx.media.video_frame import Frame
from pharynx.media.video_index import indexed
from pharynx.media.video_reading import read_video
from pharynx.packs.pack import Pack

PROGRESS_STEP = 0.01
SHORTEST_UNREAD_S = 2

STILL = Reason(
    code="still_picture",
    message="Nothing moves in this file, or it has too few frames. Send the recording of the "
    "whole study, not a still.",
)
NOT_A_STUDY = Reason(
    code="not_a_lateral_swallow_study",
    message="No throat was recognised. Send a swallow study that shows the jaw and the neck from "
    "the side, upright. If this is one, add its swallows in a review.",
)


def propose(
    file: Path,
    pack: Pack,
    limits: Limits,
    fps: float | None,
    folder: Path | None,
    progress: Callable[[float], None],
) -> VfssMarks:
    """`folder` gets the index that `frame_as_png` needs. `progress` is told shares up to 1."""
    frames = read_video(file, limits, fps)
    recipe = Recipe.model_validate(pack.card.preprocessing)
    marks = marks_from(
        indexed(frames, folder) if folder else frames, recipe, pack.networks.run, progress
    )
    marks.from_clinical_pack = pack.card.evidence == "clinical"
    return marks


def marks_from(
    frames: Iterable[tuple[float, Frame]],
    recipe: Recipe,
    run: Run,
    progress: Callable[[float], None] = lambda share: None,
) -> VfssMarks:
    pictures = Pictures(frames)
    takes = groupby(_reported(pictures, progress), lambda picture: picture.take)
    traces = [scan(take, recipe, run) for _, take in takes]
    events = [find_events(trace, recipe) for trace in traces]
    swallows = [
        SwallowMarks(
            id=number,
            ramus=found.ramus,
            hyoid=found.hyoid,
            first_frame=found.first_frame,
            confidence=round(found.confidence, 3),
            time_resolution_s=round(found.time_resolution_s, 4),
        )
        for number, found in enumerate((s for take in events for s in take.swallows), 1)
    ]
    spacing = pictures.time_resolution()
    marks = VfssMarks(
        video=Video(
            width=pictures.size[0],
            height=pictures.size[1],
            timed_by="file" if pictures.has_own_timing else "caller",
            timeline=Timeline.of(pictures.frame_seconds),
        ),
        time_resolution_s=spacing and round(spacing, 4),
        swallows=swallows,
        last_id=len(swallows),
        unanswered_frames=[frame for take in events for frame in take.unanswered_frames],
    )
    if not swallows and pictures.is_still():
        marks.refusal = STILL
    elif all(trace.confidence.max() < recipe.lateral_view for trace in traces):
        marks.refusal = NOT_A_STUDY
    else:
        marks.unread_s = [span for trace in traces for span in _unread(trace, recipe)]
    progress(1)
    return marks


def _reported(pictures: Pictures, progress: Callable[[float], None]) -> Iterator[Picture]:
    told = 0.0
    for picture in pictures:
        if told + PROGRESS_STEP <= pictures.progress < 1:
            progress(told := pictures.progress)
        yield picture


def _unread(trace: Trace, recipe: Recipe) -> list[tuple[float, float]]:
    blind = np.pad(trace.confidence < recipe.lateral_view, 1)
    edges = np.flatnonzero(np.diff(blind)).reshape(-1, 2)
    spans = ((trace.seconds.item(start), trace.seconds.item(end - 1)) for start, end in edges)
    return [(round(a, 2), round(b, 2)) for a, b in spans if b - a >= SHORTEST_UNREAD_S]
