"""A still picture for a screen or a page."""

import io

from PIL import Image

from pharynx.media.picture import Picture

LONGEST_SIDE = 3000


def grey_png(picture: Picture) -> bytes:
    """With square pixels and no metadata. It covers the whole frame that marks refer to."""
    image = Image.fromarray(picture.grey_squared())
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    image.save(content := io.BytesIO(), "PNG", compress_level=1)
    return content.getvalue()
