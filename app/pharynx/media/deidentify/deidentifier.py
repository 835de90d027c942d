"""Writes a de-identified copy, and keeps it only if it reads back as the original does."""

import hashlib
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pharynx import disk
from pharynx.errors import PharynxError
from pharynx.media.audio import Audio
from pharynx.media.audio_reading import read_audio, read_background, read_stored_audio
from pharynx.media.deidentify.dicom import write_dicom
from pharynx.media.deidentify.raster import write_jpeg, write_png
from pharynx.media.deidentify.sound import write_wav
from pharynx.media.deidentify.video import write_packets, write_pictures
from pharynx.media.dicom import is_dicom
from pharynx.media.limits import Limits
from pharynx.media.photos import read_clip, read_photo
from pharynx.media.picture import Picture
from pharynx.media.reading import read_picture
from pharynx.media.video_reading import read_video

_FULL_SIZE = 2**20
# For seconds and for a pixel's aspect, which a new container rounds.
_TOLERANCE = 1e-4

# A file suffix, and the function that writes that format.
Writer = tuple[str, Callable[[Path], None]]


@dataclass(frozen=True)
class _Reading:
    digest: str
    exact: tuple[object, ...] = ()
    near: Sequence[float] = ()

    def matches(self, other: "_Reading") -> bool:
        same = (self.digest, self.exact) == (other.digest, other.exact)
        return same and np.allclose(self.near, other.near, rtol=0, atol=_TOLERANCE)


class Deidentifier:
    """Each method adds a suffix to `stem`, and gives that file and a hash of what it shows."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits

    def film(self, source: Path, stem: Path) -> tuple[Path, str]:
        wanted = _still(read_picture(source, self._limits))
        writers = self._still_writers(source, as_exposed=False)
        return _write_verified(
            stem, writers, wanted, lambda path: _still(read_picture(path, self._limits))
        )

    def photo(self, source: Path, stem: Path) -> tuple[Path, str]:
        writers = self._still_writers(source, as_exposed=True)
        return _write_verified(stem, writers, self._photo(source), self._photo)

    def frame(self, source: Path, stem: Path) -> tuple[Path, str]:
        """A picture that was taken from a video, as a video of that one frame."""
        pixels = read_photo(source, self._limits, _FULL_SIZE).pixels

        def read(path: Path) -> _Reading:
            clip = read_clip(path, self._limits, None)
            return _Reading(_digest(frame.in_colour() for _, frame in clip))

        writers = [(".mp4", partial(write_pictures, [(0, pixels)]))]
        return _write_verified(stem, writers, _Reading(_digest([pixels])), read)

    def sound(self, source: Path, stem: Path, *marked: int) -> tuple[Path, str]:
        """One channel. `marked` is a record's, with how many it says that there are."""
        read = read_stored_audio if marked else read_audio
        return self._mono(read(source, self._limits, *marked), stem)

    def background(self, source: Path, stem: Path, channel: int, channels: int) -> tuple[Path, str]:
        return self._mono(read_background(source, self._limits, channel, channels), stem)

    def speech(
        self, source: Path, stem: Path, channel: int, channels: int, start_s: float, end_s: float
    ) -> tuple[Path, str]:
        """That span alone. The hash is of the whole, so another span of it has the same."""
        whole = read_stored_audio(source, self._limits, channel, channels)
        copy, _ = self._mono(replace(whole, samples=whole.between(start_s, end_s)), stem)
        return copy, _sound(whole).digest

    def video(self, source: Path, stem: Path, fps: float | None = None) -> tuple[Path, str]:
        shown = ((at, frame.picture()) for at, frame in read_video(source, self._limits, fps))
        writers: list[Writer] = [
            (".mp4", partial(write_packets, source)),
            (".mp4", partial(write_pictures, shown)),
        ]
        if is_dicom(source):
            writers.insert(0, (".dcm", partial(write_dicom, source)))
        return _write_verified(
            stem, writers, self._video(source, fps), partial(self._video, fps=fps)
        )

    def _still_writers(self, source: Path, as_exposed: bool) -> list[Writer]:
        def redraw(target: Path) -> None:
            write_png(read_picture(source, self._limits, as_exposed=as_exposed), target)

        as_coded = (".dcm", write_dicom) if is_dicom(source) else (".jpg", write_jpeg)
        return [(as_coded[0], partial(as_coded[1], source)), (".png", redraw)]

    def _photo(self, path: Path) -> _Reading:
        return _still(read_photo(path, self._limits, _FULL_SIZE))

    def _mono(self, audio: Audio, stem: Path) -> tuple[Path, str]:
        writers = [(".wav", partial(write_wav, audio))]
        return _write_verified(
            stem, writers, _sound(audio), lambda path: _sound(read_audio(path, self._limits))
        )

    def _video(self, path: Path, fps: float | None) -> _Reading:
        times: list[float] = []

        def pictures() -> Iterable[NDArray[np.uint8]]:
            for seconds, frame in read_video(path, self._limits, fps):
                times.append(seconds)
                yield frame.picture()

        return _Reading(_digest(pictures()), near=times)


def _write_verified(
    stem: Path, writers: Iterable[Writer], wanted: _Reading, read: Callable[[Path], _Reading]
) -> tuple[Path, str]:
    """The first writer that works. The coded pixels are tried first, as they are the smallest."""
    for ending, write in writers:
        target = stem.with_suffix(ending)
        try:
            with warnings.catch_warnings(action="ignore"):
                write(target)
            if read(target).matches(wanted):
                return target, wanted.digest
        except Exception as error:
            if disk.is_full(error):
                raise PharynxError("disk_full", "The disk is full. Make room.") from error
        target.unlink(missing_ok=True)
    raise PharynxError("not_copied", "No copy without metadata reads as the file does.")


def _sound(audio: Audio) -> _Reading:
    # Adding zero makes one value of 0.0 and -0.0.
    return _Reading(_digest([audio.samples + 0]), (audio.rate, audio.codec, audio.lossy))


def _still(picture: Picture) -> _Reading:
    exact = picture.width, picture.height, picture.scale
    return _Reading(_digest([picture.pixels]), exact, [picture.pixel_aspect])


def _digest(arrays: Iterable[NDArray[np.generic]]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(str(array.shape).encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
