"""Writes the photos that the tests send."""

import numpy as np
from PIL import ExifTags, Image

from tests.harness import encoded

KIND = "pharyngeal-images"
GPS = ExifTags.GPS
# In the bytes of a file, this rational and this text show that its location is still there.
SECONDS, DATUM = 54321 / 1000, "WGS-84 of a home"


def located(orientation=1):
    exif = Image.Exif()
    exif[ExifTags.Base.Make], exif[ExifTags.Base.Orientation] = "Camera", orientation
    exif[ExifTags.IFD.GPSInfo] = {
        GPS.GPSLatitudeRef: "N",
        GPS.GPSLatitude: (48.0, 51.0, SECONDS),
        GPS.GPSMapDatum: DATUM,
    }
    return exif


def tells_location(content):
    return any(trace in content for trace in (DATUM.encode(), b"\0\0\xd41", b"1\xd4\0\0"))


def flat(red, green, size=(400, 300)):
    return np.full((*size[::-1], 3), (red, green, 90), np.uint8)


def jpeg(pixels, **options):
    return encoded(Image.fromarray(pixels), "JPEG", **{"quality": 92} | options)


def written(path, content):
    path.write_bytes(content)
    return path


def send_photos(client, *contents, headers=None, **fields):
    files = [("file", ("photo", content)) for content in contents]
    return client.post(f"/v1/analyses/{KIND}", files=files, data=fields, headers=headers)


def codes(assessed):
    return [reason["code"] for reason in assessed["reasons"]]
