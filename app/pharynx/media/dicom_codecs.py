"""A pydicom decoding plugin on imagecodecs.

One library then reads the whole JPEG family, including the 12-bit lossy files of older CR
readers, which none of pydicom's own plugins can.
"""

import imagecodecs
from pydicom import uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import DecodeRunner

from pharynx.media.jpeg_end import lacks_end, with_end

_NAME = "imagecodecs"
_JPEG = uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1
_JPEG_LS = uid.JPEGLSLossless, uid.JPEGLSNearLossless
_JPEG_2000 = uid.JPEG2000Lossless, uid.JPEG2000, uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K
_SYNTAXES = _JPEG + _JPEG_LS + _JPEG_2000


def register() -> None:
    for syntax in _SYNTAXES:
        get_decoder(syntax).add_plugin(_NAME, (__name__, decode_frame.__name__))


def plugin_for(syntax: uid.UID) -> str:
    return _NAME if is_available(syntax) else ""


def is_available(syntax: str) -> bool:
    return syntax in _SYNTAXES


def decode_frame(source: bytes, runner: DecodeRunner) -> bytes:
    if runner.transfer_syntax in _JPEG and lacks_end(source):
        source = with_end(source, imagecodecs.jpeg8_decode)
    if runner.transfer_syntax in _JPEG_2000:
        frame = imagecodecs.jpeg2k_decode(source)
        if runner.photometric_interpretation in ("YBR_ICT", "YBR_RCT"):
            runner.set_option("photometric_interpretation", "RGB")
    elif runner.transfer_syntax in _JPEG_LS:
        frame = imagecodecs.jpegls_decode(source)
    elif runner.samples_per_pixel == 1:
        frame = imagecodecs.jpeg8_decode(source)
    else:
        # The samples stay as stored, so that pydicom converts their colour, once.
        space = "RGB" if runner.photometric_interpretation == "RGB" else "YCbCr"
        frame = imagecodecs.jpeg8_decode(source, colorspace=space, outcolorspace=space)
    if runner.transfer_syntax == uid.JPEGExtended12Bit:
        # Lossy coding overshoots, and pydicom would wrap the brightest pixels to black.
        frame = frame.clip(0, 2**runner.bits_stored - 1)
    runner.set_option("bits_allocated", 8 * frame.itemsize)
    runner.set_option("planar_configuration", 0)
    return frame.tobytes()
