"""Enhanced objects keep window, shutter and spacing in functional groups (PS3.3 C.7.6.16)."""

from pydicom import Dataset

# Each holds one item, whose elements are those that a classic image has at its top level.
MACROS = (
    "PixelMeasuresSequence",
    "FramePixelDataPropertiesSequence",
    "ProjectionPixelCalibrationSequence",
    "PixelValueTransformationSequence",
    "FrameVOILUTSequence",
    "FrameDisplayShutterSequence",
)


def macro_items(dataset: Dataset, index: int) -> list[Dataset]:
    """Those that apply to a frame. A frame beyond the list has the last one's."""
    shared = list(dataset.get("SharedFunctionalGroupsSequence") or [])
    own = dataset.get("PerFrameFunctionalGroupsSequence") or []
    groups = shared[:1] + ([own[min(index, len(own) - 1)]] if own else [])
    return [group[macro][0] for group in groups for macro in MACROS if group.get(macro)]


def for_frame(dataset: Dataset, index: int) -> Dataset:
    """A shallow copy that describes the frame as a classic image does."""
    flat = Dataset()
    flat.file_meta = dataset.file_meta
    is_implicit, is_little = dataset.original_encoding
    flat.set_original_encoding(is_implicit, is_little, dataset.original_character_set)
    for item in dataset, *macro_items(dataset, index):
        flat.update({tag: element for tag, element in item.items() if not tag.is_private})
    return flat
