"""Size, length and resolution limits for input files."""

from pydantic import BaseModel, PositiveFloat, PositiveInt

from pharynx.errors import PharynxError


def check_channel(channel: int, channels: int) -> None:
    if channel >= channels:
        count = "one channel" if channels == 1 else f"{channels} channels"
        message = (
            f"The recording has only {count}. Choose one that it has, or leave the choice out."
        )
        raise PharynxError("no_such_channel", message)


class Limits(BaseModel):
    picture_megabytes: PositiveFloat = 200
    picture_megapixels: PositiveFloat = 120
    audio_megabytes: PositiveFloat = 500
    audio_seconds: PositiveFloat = 900
    video_megabytes: PositiveFloat = 4 * 2**30 / 1e6
    video_seconds: PositiveFloat = 1800
    photo_video_seconds: PositiveFloat = 60
    video_side_px: PositiveInt = 4096

    def check_picture_size(self, width: int, height: int) -> None:
        if width * height > self.picture_megapixels * 1e6:
            raise PharynxError(
                "too_many_pixels",
                f"The picture is {width} x {height} pixels, over the limit of "
                f"{self.picture_megapixels:g} megapixels. Export it at a smaller size.",
            )

    def check_audio_seconds(self, seconds: float) -> None:
        # Encoders pad the end by a fraction of a second.
        if seconds > self.audio_seconds + 0.25:
            message = f"The recording is over the limit of {self.audio_seconds:g} s. Shorten it."
            raise PharynxError("too_long", message)

    def check_audio_samples(self, count: int) -> None:
        if 2 * count > self.audio_megabytes * 1e6:
            raise PharynxError(
                "too_long",
                f"As 16-bit samples, the recording is over the limit of {self.audio_megabytes:g} "
                "MB. Export fewer channels.",
            )
