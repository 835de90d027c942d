"""Photographs, scans and screenshots: everything that is not DICOM."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile

from pharynx.media.jpeg_end import lacks_end, with_end
from pharynx.media.limits import Limits
from pharynx.media.picture import Picture, scale_by_bit_depth, stretch_contrast

# Named one by one, because Pillow hands some other formats to outside programs.
FORMATS = ("JPEG", "PNG", "TIFF", "HEIF", "AVIF", "WEBP", "BMP", "GIF", "JPEG2000", "PPM")
SEPARATE_PLANES = 2
_JPEG_START = b"\xff\xd8\xff"
EXIF_TRANSPOSES = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
QUARTER_TURNS = (5, 6, 7, 8)
_DECODERS_16_BIT: dict[str, Callable[[bytes], NDArray[Any]]] = {
    "PNG": imagecodecs.png_decode,
    "TIFF": imagecodecs.tiff_decode,
    "JPEG2000": imagecodecs.jpeg2k_decode,
}

pillow_heif.register_heif_opener(thumbnails=False)
Image.MAX_IMAGE_PIXELS = None  # Limits holds the one limit.


def inspect(path: Path, limits: Limits) -> None:
    with Image.open(path, formats=FORMATS) as image:
        limits.check_picture_size(*image.size)


def read(path: Path, short_side: int | None, as_exposed: bool) -> Picture:
    # An open file, not a name: Pillow maps a named TIFF into memory and then misturns it.
    with _open_repaired(path) as file, Image.open(file, formats=FORMATS) as image:
        (width, height), aspect = image.size, _pixel_aspect(image)
        if short_side:
            image.draft(None, (short_side, short_side))
        profile = image.info.get("icc_profile")
        tiff_tags = dict(image.getexif()) if image.format == "TIFF" else {}
        source = _read_16_bit_colour(image, path, as_exposed) if _is_16_bit_colour(image) else image
        source.load()
        orientation = source.getexif().get(ExifTags.Base.Orientation)
        # Not exif_transpose, which rewrites the other tags and fails on odd ones.
        upright = (
            source.transpose(EXIF_TRANSPOSES[orientation])
            if orientation in EXIF_TRANSPOSES
            else source
        )
        pixels = _displayed(upright, tiff_tags.get(ExifTags.Base.PhotometricInterpretation) == 0)
    if tiff_tags.get(ExifTags.Base.Orientation) in QUARTER_TURNS:
        # Pillow gives a TIFF's size already turned.
        aspect = 1 / aspect
    elif orientation in QUARTER_TURNS:
        width, height, aspect = height, width, 1 / aspect
    return Picture(pixels, width, height, aspect, colour_profile=profile)


def _open_repaired(path: Path) -> BinaryIO:
    with path.open("rb") as file:
        is_jpeg = file.read(len(_JPEG_START)) == _JPEG_START
    if not is_jpeg:
        return path.open("rb")
    content = path.read_bytes()
    return io.BytesIO(with_end(content, _jpeg_pixels) if lacks_end(content) else content)


def _jpeg_pixels(content: bytes) -> NDArray[np.uint8]:
    with Image.open(io.BytesIO(content), formats=["JPEG"]) as image:
        return np.asarray(image)


def _pixel_aspect(image: Image.Image) -> float:
    """A stated density is seldom a true scale, but two unlike ones do mean oblong pixels."""
    densities = (image.info.get(key) for key in ("dpi", "resolution", "aspect", "jfif_density"))
    across, down = map(float, next(filter(None, densities), (1, 1)))
    aspect = across / down if down > 0 else 1
    return aspect if 0.25 <= aspect <= 4 and abs(aspect - 1) > 0.01 else 1


def _is_16_bit_colour(image: ImageFile.ImageFile) -> bool:
    if image.mode not in ("RGB", "RGBA"):
        return False
    if image.format == "TIFF":
        return bool(np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 8)) > 8)
    # Pillow does not tell the depth of a JPEG 2000.
    return image.format == "JPEG2000" or (
        image.format == "PNG" and ";16" in str(image.tile[0].args)
    )


def _read_16_bit_colour(image: Image.Image, path: Path, as_exposed: bool) -> Image.Image:
    """Pillow keeps only the top byte of 16-bit colour, which leaves 12-bit data nearly black."""
    samples, tags = _DECODERS_16_BIT[str(image.format)](path.read_bytes()), image.getexif()
    if samples.dtype == np.uint8:
        return image
    if tags.get(ExifTags.Base.PlanarConfiguration) == SEPARATE_PLANES:
        samples = np.moveaxis(samples, 0, -1)
    colour = samples[..., :3] if samples.shape[-1] >= 3 else samples[..., 0]
    shallow = Image.fromarray(
        scale_by_bit_depth(colour) if as_exposed else stretch_contrast(colour)
    )
    if image.mode == "RGBA":
        shallow.putalpha(Image.fromarray((samples[..., -1] >> 8).astype(np.uint8)))
    shallow.getexif()[ExifTags.Base.Orientation] = tags.get(ExifTags.Base.Orientation, 1)
    return shallow


def _displayed(image: Image.Image, white_is_zero: bool) -> NDArray[np.uint8]:
    if image.mode.startswith(("I", "F")):
        grey = stretch_contrast(np.asarray(image))
        # Pillow honours this tag only up to 8 bits.
        return 255 - grey if white_is_zero else grey
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))
