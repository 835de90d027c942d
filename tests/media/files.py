"""Writes the files that the media tests read."""

import numpy as np
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate

from pharynx.media.limits import Limits
from pharynx.media.reading import read_picture

# Dark at the top left, brightest at the bottom right, and unlike any turn or flip of itself.
RAMP = np.add.outer(np.linspace(0, 60, 48), np.linspace(0, 195, 64)).round().astype(np.uint8)


def read(path, **options):
    return read_picture(path, Limits(), **options)


def assert_shows(picture, expected, tolerance=1):
    pixels = picture.pixels if expected.ndim == 3 else picture.grey_squared()
    assert (picture.height, picture.width) == expected.shape[:2]
    assert np.abs(pixels.astype(int) - expected).max() <= tolerance


def dicom(pixels, photometric="MONOCHROME2", bits=None, **elements):
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.SOPClassUID = uid.SecondaryCaptureImageStorage
    dataset.set_pixel_data(pixels, photometric, bits or 8 * pixels.itemsize)
    dataset.update(elements)
    return dataset


def compressed(dataset, syntax, frame):
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.PixelData = encapsulate([bytes(frame)])
    dataset["PixelData"].VR = "OB"
    return dataset


def saved(dataset, folder):
    path = folder / "IM0001"
    dataset.save_as(path, enforce_file_format=True)
    return path
