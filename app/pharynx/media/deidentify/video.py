"""Video: its one stream of pictures, in a new MP4 file."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.bitstream import BitStreamFilterContext
from av.container import OutputContainer
from numpy.typing import NDArray

from pharynx.media.deidentify.jpeg import strip_jpeg
from pharynx.media.dicom import is_dicom
from pharynx.media.video_container import opened, video_of
from pharynx.media.video_dicom import embedded_video

# Only slices and their parameters pass. Cameras write the day and the place among the others.
_FILTERS = {
    "h264": "h264_mp4toannexb,filter_units=pass_types=1-8",
    "hevc": "hevc_mp4toannexb,filter_units=pass_types=0-21|32-34",
    "mpeg2video": "filter_units=pass_types=0-175|179|181|184",
    "mjpeg": "null",
}
_UNIT_START, _SEI, _PICTURE_TIMING, _RECOVERY_POINT = b"\0\0\1", 6, 1, 6
_MAX_REORDERED = 16
_TICK = Fraction(1, 90_000)


def write_packets(source: Path, target: Path) -> None:
    """As it is coded, which keeps a long study small. Raises for a codec with no filter."""
    with _open_bitstream(source) as file, opened(file) as original, _new_mp4(target) as container:
        stream = video_of(original)
        # A capture's stamps may count from the time of day.
        codec, zero = stream.codec_context, stream.start_time or 0
        name = codec.codec.canonical_name
        bitstream_filter = BitStreamFilterContext(_FILTERS[name], stream)
        # Not from a template, which would bring along whatever else the header holds.
        copy = container.add_mux_stream(
            name, width=codec.width, height=codec.height, time_base=stream.time_base
        )
        packets = (packet for packet in original.demux(stream) if packet.size)
        for number, filtered in enumerate(
            part for p in packets for part in bitstream_filter.filter(p)
        ):
            clean = av.Packet(_strip_packet(name, bytes(filtered)))
            clean.stream, clean.time_base = copy, stream.time_base or _TICK
            clean.duration, clean.is_keyframe = filtered.duration, filtered.is_keyframe
            # Matroska gives its first packets no time to be decoded at, and AVI none to be shown.
            clean.dts = number - _MAX_REORDERED if filtered.dts is None else filtered.dts - zero
            clean.pts = clean.dts if filtered.pts is None else filtered.pts - zero
            container.mux(clean)


def write_pictures(pictures: Iterable[tuple[float, NDArray[np.uint8]]], target: Path) -> None:
    """Grey or RGB pictures with their seconds, without loss."""
    with _new_mp4(target) as container:
        stream = container.add_stream("ffv1")
        assert isinstance(stream, av.VideoStream)
        stream.time_base = stream.codec_context.time_base = _TICK
        for number, (seconds, pixels) in enumerate(pictures):
            grey = pixels.ndim == 2
            if not number:
                stream.height, stream.width = pixels.shape[:2]
                stream.pix_fmt = "gray" if grey else "bgr0"
            frame = av.VideoFrame.from_ndarray(pixels, "gray" if grey else "rgb24")
            frame.pts, frame.time_base = round(seconds / _TICK), _TICK
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def _strip_packet(codec: str, content: bytes) -> bytes:
    if codec == "h264":
        return _UNIT_START.join(unit for unit in content.split(_UNIT_START) if _is_needed(unit))
    return strip_jpeg(content) if codec == "mjpeg" else content


def _is_needed(unit: bytes) -> bool:
    """Of H.264's SEI units, those with one message: the order of fields, or a place to start."""
    if not unit or unit[0] & 0x1F != _SEI:
        return True
    plain = unit.replace(b"\0\0\3", b"\0\0").rstrip(b"\0")
    return plain[1] in (_PICTURE_TIMING, _RECOVERY_POINT) and len(plain) == plain[2] + 4


def _open_bitstream(source: Path) -> AbstractContextManager[BinaryIO]:
    return embedded_video(source) if is_dicom(source) else source.open("rb")


def _new_mp4(target: Path) -> OutputContainer:
    return av.open(str(target), "w", "mp4", {"fflags": "bitexact"})
