"""The shipped gate and population rate. The faults here are not made as in training."""

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter

from pharynx.analyses.pharyngeal_images.config import GATE_PACK, POPULATION_PACK
from pharynx.packs.pack import read_card, shipped_folder
from tests.harness import encoded
from tests.media.videos import write_video
from tests.photos.files import codes, flat, jpeg, located, written


def shaken(image):
    return Image.fromarray(
        np.mean([np.roll(image, n, 1) for n in range(image.width // 10)], 0).astype(np.uint8)
    )


SPOILERS = {
    "out_of_focus": lambda image: image.filter(ImageFilter.BoxBlur(image.width / 35)),
    "motion_blur": shaken,
    "too_dark": lambda image: ImageEnhance.Brightness(image).enhance(0.15),
    "too_bright": lambda image: image.point(lambda value: 2 * value + 90),
    "fog": lambda image: Image.blend(image, Image.new("RGB", image.size, "#e6e6e6"), 0.6),
    "no_pharynx": lambda image: image.crop((0, image.height * 0.78, *image.size)),
    "no_colour": lambda image: image.convert("L"),
    "too_small": lambda image: image.resize((60, 50)),
}


def test_each_fault_gets_its_own_hint_and_a_good_photo_none(analyse, throats, tmp_path):
    for throat in map(Image.fromarray, throats):
        photos = {"good": throat} | {code: spoil(throat) for code, spoil in SPOILERS.items()}
        findings = analyse(*(written(tmp_path / n, encoded(p, "JPEG")) for n, p in photos.items()))
        good, *bad = findings.result["images"]
        assert (findings.status, good["accepted"], good["reasons"]) == ("done", True, [])
        for code, photo in zip(SPOILERS, bad, strict=True):
            assert (photo["accepted"], code in codes(photo)) == (False, True), code


@pytest.mark.parametrize("format", ["JPEG", "HEIF"])
def test_an_uncropped_12_megapixel_photo_passes(analyse, throats, data, tmp_path, format):
    size = (3024, 4032) if format == "JPEG" else (756, 1008)  # HEIC is slow to write
    scale = size[0] / 3024
    face = Image.open(data / "pharyngeal_images/mouth/oral_044.jpg").resize(size)
    left, top, width, height = (round(n * scale) for n in (1000, 1500, 1100, 1000))
    face.paste(Image.fromarray(throats[1]).resize((width, height)), (left, top))
    held_sideways = face.transpose(Image.Transpose.ROTATE_90)
    content = encoded(held_sideways, format, quality=90, exif=located(6).tobytes())
    (photo,) = analyse(written(tmp_path / "photo", content)).result["images"]
    assert (photo["accepted"], photo["width"], photo["height"]) == (True, *size)
    x, y, across, down = photo["throat"].values()
    middle = left + width / 2, top + height / 2
    assert (x + across / 2, y + down / 2) == pytest.approx(middle, abs=width / 8)
    assert 0.55 < width * height / (across * down) < 1.3


def test_the_best_frames_of_a_video_are_taken(analyse, throats, tmp_path):
    sharp = Image.fromarray(throats[0]).resize((480, 400))
    soft, dark = SPOILERS["out_of_focus"](sharp), SPOILERS["too_dark"](sharp)
    frames = [np.asarray(f) for f in [*[dark] * 10, *[soft] * 7, sharp, *[soft] * 12, sharp]]
    images = analyse(write_video(tmp_path / "clip.mp4", frames, fps=10)).result["images"]
    assert [(i["frame"], i["time_s"], i["accepted"]) for i in images] == [(17, 1.7, 1), (30, 3, 1)]


def test_what_is_no_throat_is_not_assessable(analyse, tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8)
    pictures = (
        flat(200, 90),
        flat(0, 0, (1, 1)),
        flat(200, 90, (3000, 2)),
        noise,
        noise // [1, 3, 3],
    )
    files = [written(tmp_path / str(n), jpeg(p.astype(np.uint8))) for n, p in enumerate(pictures)]
    findings = analyse(*files, write_video(tmp_path / "clip.mp4", [noise] * 3))
    assert (findings.status, findings.reasons[0].code) == ("not_assessable", "no_accepted_photo")
    assert [image["file"] for image in findings.result["images"] if image["reasons"]] == [*range(6)]


def test_radiographs_are_refused(analyse, data):
    films = sorted((data / "cephalogram").rglob("*.jpg"))[:3]
    images = analyse(*films, data / "formats/dicom/cr_mono1_jpeg_lossless.dcm").result["images"]
    assert all({"no_pharynx", "no_colour"} & set(codes(image)) for image in images)


def test_the_population_rate_follows_age_and_sex_and_is_worded_as_context(analyse, tmp_path):
    photo = written(tmp_path / "photo", jpeg(flat(200, 90)))

    def rate(**fields):
        return analyse(photo, **fields).result["population_rate"]

    assert rate(sex="male") is rate(age=15.9, sex="male") is None
    assert 0 < rate(age=16) < 0.1 < rate(age=40) < 0.3 < rate(age=60) < 0.6 < rate(age=80) < 0.8
    assert rate(age=40, sex="female") < rate(age=40, sex="other") < rate(age=40, sex="male")
    result = analyse(photo, age=101, sex="female").result
    assert (result["population_rate"], result["hypertension"]) == (rate(age=80, sex="female"), None)
    assert "not this patient's" in result["population_rate_note"]
    assert "women aged 80 or more" in result["population_rate_note"]


def test_the_cards_credit_their_data_and_give_intervals():
    for name in GATE_PACK, POPULATION_PACK:
        card, _ = read_card(shipped_folder(name))
        assert all("not stated" not in source.credit for source in card.training_data)
        assert all(metric.interval for group in card.metrics.values() for metric in group.values())
