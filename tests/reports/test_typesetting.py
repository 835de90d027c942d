"""Text that is hard to set, on a report with no pictures."""

from datetime import UTC, datetime

import pytest

from pharynx.exports.contents import report_of
from pharynx.exports.renderer import Renderer
from pharynx.media.limits import Limits
from pharynx.records import build_record
from tests.reports.reading import Pdf

RIGHT_MARGIN_PT = 545


@pytest.fixture(scope="module")
def typeset():
    renderer, now = Renderer(Limits()), datetime.now(UTC)

    def pdf(patient_id, note=None, demo=False, device=None, **more):
        form = {"patient_id": patient_id, "device": device}
        form |= dict.fromkeys(["accession", "age", "sex"]) | more
        review = dict.fromkeys(["marks", "outcomes", "details", "detail_changes", "signature"])
        review["withdraw"] = False
        review |= {"revision": 1, "created_at": now, "reviewer": "ward-nurse", "note": note}
        record = build_record(
            *("vfss", form, {"status": "queued"}),
            **{"id": "1", "created_at": now, "finished_at": None, "files": [], "models": []},
            reviews=[review] if note else [],
            revision=int(bool(note)),
            demo=demo,
        )
        return Pdf(renderer.typeset(report_of(record), []))

    return pdf


# Each is the word for a patient.
@pytest.mark.parametrize(
    ("word", "font"),
    [
        ("Пациент", "NotoSans"),
        ("Ασθενής", "NotoSans"),
        ("患者", "NotoSansCJK"),
        ("かんじゃ", "NotoSansCJK"),
        ("환자", "NotoSansCJK"),
        ("مريض", "NotoSansArabic"),
        ("מטופל", "NotoSansHebrew"),
        ("रोगी", "NotoSansDevanagari"),
        ("ผู้ป่วย", "NotoSansThai"),
    ],
)
def test_a_name_prints_in_an_embedded_font_of_its_script(typeset, word, font):
    pdf = typeset(word)
    assert set(word) <= set(pdf.text)
    assert font.encode() in pdf.content


@pytest.mark.parametrize("word", ["مريض", "מטופל"])
def test_arabic_and_hebrew_run_from_the_right(typeset, word):
    left_of = {letter: left for letter, left, _ in typeset(f"{word} 7!").letters()}
    places = [left_of[letter] for letter in f"{word}!"]
    assert places == sorted(places, reverse=True)


def test_a_character_with_no_glyph_is_named_rather_than_lost(typeset):
    assert "ward [U+E000] 7" in typeset("ward \ue000 7").text


def test_a_long_id_wraps_whole_within_the_margins(typeset):
    pdf = typeset("Ж" * 128, device="Щ" * 128)
    assert (pdf.text.count("Ж"), pdf.text.count("Щ")) == (128, 128)
    assert max(right for *_, right in pdf.letters()) < RIGHT_MARGIN_PT


@pytest.mark.parametrize("accession", [None, "A-1"])
@pytest.mark.parametrize("taken_on", [None, "2020-02-29"])
def test_a_long_device_leaves_the_patients_details_their_room(typeset, accession, taken_on):
    device = (
        "USB audio; echo cancellation off, noise suppression off, gain control off " + "x " * 20
    )
    pdf = typeset("ЖЖЖЖЖЖЩ", device=device, age=77.7, accession=accession, taken_on=taken_on)
    letters = pdf.letters()
    id_ends = next(right for letter, _, right in letters if letter == "Щ")
    age_begins = letters["".join(letter for letter, *_ in letters).index("77.7")][1]
    assert id_ends < age_begins


def test_every_page_of_a_long_report_has_the_patient_the_status_and_the_stamp(typeset):
    pdf = typeset("demo-009", "\n".join(f"line {n}" for n in range(200)), demo=True)
    assert len(pdf.pages) > 2
    assert all(f"line {n} " in f"{pdf.text} " for n in range(200))
    for page in pdf.pages:
        for words in "demo-009", "PRELIMINARY", "DEMO: not for patient care", "not a certified":
            assert words in page
