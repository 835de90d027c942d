"""When each frame of a DICOM cine was taken (PS3.3 C.7.6.5 and C.7.6.16.2.2)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.tag import Tag
from pydicom.valuerep import DT

from pharynx.media.dicom_frames import frame_count
from pharynx.media.dicom_numbers import BadElementError, number, numbers

# From a frame's number to its seconds.
Clock = Callable[[int], float]

_MOMENTS = "FrameReferenceDateTime", "FrameAcquisitionDateTime"


def clock_of(dataset: Dataset) -> Clock | None:
    """By the first source that is stated. Devices write zeros for "unknown"."""
    if (
        frame_count(dataset) == 1
        and dataset.file_meta.TransferSyntaxUID not in uid.MPEGTransferSyntaxes
    ):
        return lambda index: 0
    pointers = np.atleast_1d(dataset.get("FrameIncrementPointer") or [])
    sources = [_by_frame_time] if Tag("FrameTime") in pointers else []
    sources += _by_vector, _by_acquisition, _by_frame_time, _by_cine_rate
    return next(filter(None, (source(dataset) for source in sources)), None)


def acquisition_times(dataset: Dataset) -> NDArray[np.float64]:
    moments = []
    for groups in dataset.get("PerFrameFunctionalGroupsSequence") or []:
        for content in groups.get("FrameContentSequence") or []:
            if keyword := next((keyword for keyword in _MOMENTS if content.get(keyword)), None):
                try:
                    moments.append(DT(str(content.get(keyword)).replace(",", ".")))
                except ValueError as error:
                    raise BadElementError(keyword) from error
    return np.array([(moment - moments[0]).total_seconds() for moment in moments])


def _by_frame_time(dataset: Dataset) -> Clock | None:
    ms = _positive(dataset, "FrameTime")
    return _uniform_clock(ms / 1000) if ms else None


def _by_cine_rate(dataset: Dataset) -> Clock | None:
    rate = _positive(dataset, "CineRate")
    return _uniform_clock(1 / rate) if rate else None


def _by_vector(dataset: Dataset) -> Clock | None:
    gaps, count = numbers(dataset, "FrameTimeVector"), frame_count(dataset)
    # The vector should begin with a zero for the first frame, which some devices leave out.
    if len(gaps) == count or (len(gaps) != count - 1 and gaps[:1] == [0]):
        gaps = gaps[1:]
    if len(gaps) != count - 1 and len(set(gaps)) == 1 and gaps[0] > 0:
        return _uniform_clock(gaps[0] / 1000)
    return _listed_clock(np.cumsum([0, *gaps]) / 1000, count, "FrameTimeVector")


def _by_acquisition(dataset: Dataset) -> Clock | None:
    times = acquisition_times(dataset)
    # The slices of a stack are listed by their place, not by their time.
    if (np.diff(times) < 0).any():
        return None
    return _listed_clock(times, frame_count(dataset), "PerFrameFunctionalGroupsSequence")


def _positive(dataset: Dataset, keyword: str) -> float | None:
    if (value := number(dataset, keyword)) and value < 0:
        raise BadElementError(keyword, "is negative")
    return value


def _uniform_clock(step_s: float) -> Clock:
    return lambda index: index * step_s


def _listed_clock(times: NDArray[np.float64], count: int, keyword: str) -> Clock | None:
    gaps = np.diff(times)
    if not len(gaps) or not np.median(gaps):
        return None
    if len(times) != count:
        raise BadElementError(keyword, f"times {len(times)} frames, but the file holds {count}")
    if (gaps < 0).any():
        raise BadElementError(keyword, "has a negative time")
    # Two frames with one time keep their order.
    ticks = np.arange(count) / 1e4
    return (np.maximum.accumulate(times - ticks) + ticks).item
