"""DICOM stills and cines. The pixel data is copied a frame at a time, never decoded."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import BinaryIO, cast

import pydicom
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import generate_frames, itemize_fragment

from pharynx.media.deidentify.jpeg import strip_jpeg, strip_jpeg_2000
from pharynx.media.dicom import counted_header
from pharynx.media.dicom_frames import frame_count, frame_offsets
from pharynx.media.dicom_groups import MACROS
from pharynx.media.dicom_timing import acquisition_times

_PALETTES = (
    f"{segmented}{colour}PaletteColorLookupTable{part}"
    for colour in ("Red", "Green", "Blue")
    for segmented, part in (("", "Descriptor"), ("", "Data"), ("Segmented", "Data"))
)
# Numbers and codes only: no element that is meant for text, a date or a UID of the site's.
_ALLOWLIST = {
    "Modality",
    # Pixels
    "Rows", "Columns", "NumberOfFrames", "SamplesPerPixel", "PhotometricInterpretation",
    "PlanarConfiguration", "BitsAllocated", "BitsStored", "HighBit", "PixelRepresentation",
    "PixelPaddingValue", "LossyImageCompression", *_PALETTES,
    # Display
    "ModalityLUTSequence", "VOILUTSequence", "LUTDescriptor", "LUTData", "RescaleSlope",
    "RescaleIntercept", "WindowCenter", "WindowWidth", "VOILUTFunction", "PresentationLUTShape",
    "ShutterShape", "ShutterLeftVerticalEdge", "ShutterRightVerticalEdge",
    "ShutterUpperHorizontalEdge", "ShutterLowerHorizontalEdge", "CenterOfCircularShutter",
    "RadiusOfCircularShutter", "VerticesOfThePolygonalShutter", "PixelIntensityRelationship",
    # Scale and timing
    "PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing", "PixelAspectRatio",
    "PixelSpacingCalibrationType", "FrameIncrementPointer", "FrameTime", "FrameTimeVector",
    "CineRate", "ObjectPixelSpacingInCenterOfBeam",
    # Enhanced objects
    "SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence", *MACROS,
}  # fmt: skip
_FIRST_FRAME_AT = datetime(1900, 1, 2, tzinfo=UTC)
_EMPTY_OFFSETS, _END_OF_ITEMS = itemize_fragment(b""), b"\xfe\xff\xdd\xe0\0\0\0\0"
_BLOCK = 2**22


def write_dicom(source: Path, target: Path) -> None:
    original = counted_header(source)
    syntax = original.file_meta.TransferSyntaxUID
    with source.open("rb") as file, target.open("wb") as copy:
        _header(original).save_as(copy, enforce_file_format=True)
        opened = pydicom.dcmread(file, stop_before_pixels=True, force=True)
        pixels = cast(BinaryIO, opened.buffer if syntax.is_deflated else file)
        copy.write(element := pixels.read(8 if syntax.is_implicit_VR else 12))
        if syntax.is_encapsulated:
            copy.write(_EMPTY_OFFSETS)
            for frame in _frames(file, original):
                coded = _strip_frame(frame, syntax)
                copy.write(itemize_fragment(coded + bytes(len(coded) % 2)))
            copy.write(_END_OF_ITEMS)
        else:
            # Only this far: private elements and padding may follow.
            size = int.from_bytes(element[-4:], "little" if syntax.is_little_endian else "big")
            for done in range(0, size, _BLOCK):
                copy.write(pixels.read(min(_BLOCK, size - done)))


def _header(original: Dataset) -> Dataset:
    clean, syntax = _allowlisted(original), original.file_meta.TransferSyntaxUID
    clean.file_meta = FileMetaDataset()
    clean.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian if syntax.is_deflated else syntax
    stated = uid.UID(original.get("SOPClassUID") or "")
    clean.SOPClassUID = stated if stated.keyword else uid.SecondaryCaptureImageStorage
    for keyword in "StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID":
        setattr(clean, keyword, uid.generate_uid(None))
    frames = clean.get("PerFrameFunctionalGroupsSequence", [])
    for groups, seconds in zip(frames, acquisition_times(original), strict=False):
        groups.FrameContentSequence = [_frame_content(seconds)]
    return clean


def _allowlisted(dataset: Dataset) -> Dataset:
    clean = Dataset()
    for element in (dataset[keyword] for keyword in _ALLOWLIST if keyword in dataset):
        if element.VR == "SQ":
            clean.add_new(element.tag, "SQ", [_allowlisted(item) for item in element.value])
        else:
            clean.add(element)
    return clean


def _frame_content(seconds: float) -> Dataset:
    """Where only a clock times the frames, their spacing stays and their day goes."""
    content = Dataset()
    moment = _FIRST_FRAME_AT + timedelta(seconds=seconds)
    content.FrameReferenceDateTime = f"{moment:%Y%m%d%H%M%S.%f}"
    return content


def _frames(file: BinaryIO, dataset: Dataset) -> Iterator[bytes]:
    start = file.tell()
    offsets, count = frame_offsets(file, dataset), frame_count(dataset)
    file.seek(start)
    return generate_frames(file, number_of_frames=count, extended_offsets=offsets)


def _strip_frame(frame: bytes, syntax: uid.UID) -> bytes:
    """A photo that was wrapped in DICOM still holds its Exif."""
    if syntax in uid.RLETransferSyntaxes:
        return frame
    return strip_jpeg_2000(frame) if syntax in uid.JPEG2000TransferSyntaxes else strip_jpeg(frame)
