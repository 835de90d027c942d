import cmath

import pytest

from pharynx.analyses.cephalogram.corrections import correct
from pharynx.analyses.cephalogram.measures import measure
from pharynx.analyses.cephalogram.ratio import Nasopharynx
from pharynx.analyses.cephalogram.schema import CephalogramCorrections, CephalogramMarks
from pharynx.errors import PharynxError


def points(depth=60):
    """The line is y = 100, and Ad's foot is (220, 100), which is 150 from PNS."""
    return {"Ba": (100, 100), "Ar": (160, 100), "PNS": (220, 250), "Ad": (220, 100 + depth)}


def marks(positions, clinical=False, aspect=1, mm_per_px=None):
    proposed = {"state": "proposed", "uncertainty_px": 2, "training_labels": "clinician"}
    return CephalogramMarks(
        image={"width": 500, "height": 500, "pixel_aspect": aspect},
        scale=mm_per_px and {"mm_per_px": mm_per_px, "source": "caller"},
        landmarks={name: {"x": x, "y": y, **proposed} for name, (x, y) in positions.items()},
        interval_factor=1,
        from_clinical_pack=clinical,
    )


def reviewed(before, positions):
    landmarks = {name: at and {"x": at[0], "y": at[1]} for name, at in positions.items()}
    return correct(before, CephalogramCorrections(landmarks=landmarks))


def codes(assessment):
    return [reason.code for reason in assessment.reasons]


def test_n_runs_from_the_foot_of_ad_to_pns():
    result = measure(marks(points() | {"PNS": (310, 220)}), None).result
    assert (result.adenoid_depth, result.nasopharynx_depth, result.an_ratio) == (60, 150, 0.4)


@pytest.mark.parametrize("move", [lambda p: -p.conjugate(), lambda p: p * cmath.rect(3, 2) + 7j])
def test_the_ratio_ignores_facing_turn_and_size(move):
    assert Nasopharynx(*(move(complex(*p)) for p in points().values())).ratio() == pytest.approx(
        0.4
    )


def test_pixels_are_squared_before_the_ratio():
    squashed = {name: (x, y / 2) for name, (x, y) in (points() | {"PNS": (310, 220)}).items()}
    assert measure(marks(squashed, aspect=2), None).result.an_ratio == 0.4


def test_the_interval_follows_each_points_leverage():
    # Ad and PNS move A and N directly; Ar and Ba swing the line about each other.
    swing = (1 - 0.4) / 150
    expected = 2 * ((1 / 150) ** 2 + (0.4 / 150) ** 2 + (2 * swing) ** 2 + swing**2) ** 0.5
    low, high = measure(marks(points()), None).result.an_ratio_interval
    assert (low, high) == pytest.approx((0.4 - expected, 0.4 + expected), abs=1e-4)


def test_no_finding_until_all_four_points_are_confirmed():
    proposed = marks(points(120))
    three = reviewed(proposed, {name: points(120)[name] for name in ("Ba", "Ar", "Ad")})
    assert measure(proposed, 8).result.finding == "needs_review"
    assert measure(three, 8).result.finding == "needs_review"
    assert measure(reviewed(three, {"PNS": (220, 250)}), 8).result.finding == "hypertrophy"


@pytest.mark.parametrize(
    ("depth", "finding"),
    [(60, "normal"), (89, "borderline"), (91, "borderline"), (120, "hypertrophy")],
)
def test_a_clinical_pack_gives_the_finding_at_once(depth, finding):
    assert measure(marks(points(depth), clinical=True), 8).result.finding == finding


@pytest.mark.parametrize(
    ("depth", "finding"),
    [(81, "normal"), (84, "borderline"), (96, "borderline"), (99, "hypertrophy")],
)
def test_the_finding_follows_from_checked_points_however_they_got_there(depth, finding):
    unsure = marks(points(depth)).model_copy(update={"interval_factor": 20})
    confirmed = reviewed(unsure, points(depth))
    put_back = reviewed(reviewed(confirmed, {"Ad": (220, 110)}), points(depth))
    for checked in confirmed, put_back, reviewed(marks({}), points(depth)):
        result = measure(checked, 8).result
        assert (result.an_ratio_interval, result.finding) == (None, finding)


def test_rounding_confirms_a_point_and_more_moves_it():
    after = reviewed(marks(points()), {"Ba": (100.4, 99.6), "Ad": (220, 163)}).landmarks
    assert (after["Ba"].x, after["Ba"].state, after["Ba"].uncertainty_px) == (100, "confirmed", 2)
    assert (after["Ad"].y, after["Ad"].state, after["Ad"].uncertainty_px) == (163, "placed", None)


@pytest.mark.parametrize(
    "change",
    [
        {"Ar": (100, 100)},
        {"Ar": (104, 101)},
        {"Ad": (220, 80)},
        {"Ad": (220, 300)},
        {"PNS": (100, 100)},
    ],
    ids=["no line", "short line", "Ad beyond the line", "Ad beyond PNS", "PNS on Ba"],
)
def test_an_impossible_line_gives_no_ratio_even_when_confirmed(change):
    proposed = marks(points() | change, clinical=True)
    before, after = measure(proposed, 8), measure(reviewed(proposed, points() | change), 8)
    assert (before.result.an_ratio, before.result.finding) == (None, "needs_review")
    assert (after.status, after.result.an_ratio, after.result.finding) == (
        "not_assessable",
        None,
        None,
    )
    assert codes(before) == codes(after) == ["implausible_ba_ar_line"]


def test_an_unusual_line_gives_a_ratio_only_once_checked():
    low_ar = points(10) | {"PNS": (300, 130)}
    assert measure(marks(low_ar), 8).result.an_ratio is None
    assert measure(reviewed(marks(low_ar), low_ar), 8).result.an_ratio == pytest.approx(
        0.117, abs=1e-3
    )


def test_deleting_a_point_takes_the_ratio_away():
    assessment = measure(reviewed(marks(points()), {"Ad": None}), 8)
    assert (assessment.status, assessment.result.an_ratio) == ("not_assessable", None)


def test_a_point_outside_the_picture_is_refused():
    with pytest.raises(PharynxError, match="500 x 500"):
        reviewed(marks(points()), {"Ad": (220, 501)})


@pytest.mark.parametrize(
    ("scale", "millimetres", "reasons"),
    [(None, None, []), (0.2, 12, []), (1, None, ["implausible_scale"])],
)
def test_millimetres_need_a_believable_scale(scale, millimetres, reasons):
    assessment = measure(marks(points(), mm_per_px=scale), 8)
    assert (assessment.result.adenoid_depth_mm, codes(assessment)) == (millimetres, reasons)


@pytest.mark.parametrize(
    ("age", "covered"), [(None, None), (5.9, False), (6, True), (12.9, True), (13, False)]
)
def test_other_ages_are_told_where_the_cut_off_comes_from(age, covered):
    assessment = measure(marks(points()), age)
    assert assessment.result.cut_off.covers_patient is covered
    assert codes(assessment) == (["age_outside_cut_off_range"] if covered is False else [])


def test_touching_the_points_does_not_turn_borderline_into_a_verdict():
    touched = {name: (x + 1, y) for name, (x, y) in points(89).items()}
    assert measure(reviewed(marks(points(89)), touched), 8).result.finding == "borderline"


def test_a_scale_can_be_withdrawn():
    scaled = marks(points(), mm_per_px=0.2)
    assert correct(scaled, CephalogramCorrections()).scale == scaled.scale
    assert correct(scaled, CephalogramCorrections(mm_per_px=None)).scale is None
