"""Photographs, scans and screenshots: everything that is not DICOM."""

from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, ImageOps

from pharynx.media.limits import Limits
from pharynx.media.picture import Picture, by_range_in_use

# Named one by one, because Pillow hands some other formats to outside programs.
FORMATS = ("JPEG", "PNG", "TIFF", "HEIF", "AVIF", "WEBP", "BMP", "GIF", "JPEG2000", "PPM")
# Lettering is often burned into 12-bit data at the very top of the 16-bit range.
FULL_WHITE = 65535
WHITE_IS_ZERO = 0
SEPARATE_PLANES = 2

pillow_heif.register_heif_opener(thumbnails=False)
Image.MAX_IMAGE_PIXELS = None  # Limits holds the one limit.


def inspect(path: Path, limits: Limits) -> None:
    with Image.open(path, formats=FORMATS) as image:
        limits.check_picture_size(*image.size)


def read(path: Path, short_side: int | None) -> Picture:
    # An open file, not a name: Pillow maps a named TIFF into memory and then misturns it.
    with path.open("rb") as file, Image.open(file, formats=FORMATS) as image:
        stored_size = image.size
        if short_side:
            image.draft(None, (short_side, short_side))
        drafted_size = image.size
        tags = dict(image.getexif()) if image.format == "TIFF" else {}
        source = _deep_colour(image, path) if _has_deep_colour(image) else image
        upright = ImageOps.exif_transpose(source)
        pixels = _displayed(upright, tags.get(ExifTags.Base.PhotometricInterpretation))
        if stored_size == drafted_size:
            return Picture(pixels, *upright.size)
        turned = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        width, height = stored_size
        return Picture(pixels, height, width) if turned else Picture(pixels, width, height)


def _has_deep_colour(image: ImageFile.ImageFile) -> bool:
    if image.mode not in ("RGB", "RGBA"):
        return False
    if image.format == "TIFF":
        return bool(np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 8)) > 8)
    return image.format == "PNG" and ";16" in str(image.tile[0].args)


def _deep_colour(image: Image.Image, path: Path) -> Image.Image:
    """Pillow keeps only the top byte of 16-bit colour, which leaves 12-bit data nearly black."""
    decode = imagecodecs.tiff_decode if image.format == "TIFF" else imagecodecs.png_decode
    samples, tags = decode(path.read_bytes()), image.getexif()
    if tags.get(ExifTags.Base.PlanarConfiguration) == SEPARATE_PLANES:
        samples = np.moveaxis(samples, 0, -1)
    colour = samples[..., :3] if samples.shape[-1] >= 3 else samples[..., 0]
    shallow = Image.fromarray(by_range_in_use(colour, FULL_WHITE))
    if image.mode == "RGBA":
        shallow.putalpha(Image.fromarray((samples[..., -1] >> 8).astype(np.uint8)))
    shallow.getexif()[ExifTags.Base.Orientation] = tags.get(ExifTags.Base.Orientation, 1)
    return shallow


def _displayed(image: Image.Image, photometric: int | None) -> NDArray[np.uint8]:
    if image.mode.startswith(("I", "F")):
        grey = by_range_in_use(np.asarray(image), FULL_WHITE)
        # Pillow honours this tag only up to 8 bits.
        return 255 - grey if photometric == WHITE_IS_ZERO else grey
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))
