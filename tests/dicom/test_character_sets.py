"""Names in every character set of PS3.3 C.12.1.1.2, coded here by Python and not by pydicom."""

import pytest

from pharynx.media.dicom import open_dataset
from pharynx.media.dicom_header import legible_text
from tests.media.files import RAMP, dicom, saved

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# The ISO-IR number, the escape sequence's last bytes, Python's codec and a name.
EXTENSIBLE = [
    (100, b"-A", "latin_1", "Müller"),
    (101, b"-B", "iso8859_2", "Dvořák"),
    (109, b"-C", "iso8859_3", "Ħabib"),
    (110, b"-D", "iso8859_4", "Bērziņš"),
    (144, b"-L", "iso8859_5", "Иванов"),
    (127, b"-G", "iso8859_6", "قباني"),
    (126, b"-F", "iso8859_7", "Διονυσιος"),
    (138, b"-H", "iso8859_8", "שרון"),
    (148, b"-M", "iso8859_9", "Çağrı"),  # noqa: RUF001
    (203, b"-b", "iso8859_15", "Bœuf-Šimek"),
    (166, b"-T", "tis_620", "นามสกุล"),
    (13, b")I", "shift_jis", "ﾔﾏﾀﾞ"),
]
CASES = [
    *((f"ISO_IR {n}", name.encode(codec), name) for n, _, codec, name in EXTENSIBLE),
    *(
        (f"\\ISO 2022 IR {n}", b"\x1b" + escape + name.encode(codec), name)
        for n, escape, codec, name in [
            *EXTENSIBLE,
            (149, b"$)C", "euc_kr", "홍길동"),
            (58, b"$)A", "gb2312", "张小东"),
        ]
    ),
    ("\\ISO 2022 IR 87", "山田".encode("iso2022_jp"), "山田"),
    ("\\ISO 2022 IR 159", "鷗".encode("iso2022_jp_2"), "鷗"),
    *((term, "王镕".encode(term), "王镕") for term in ("GB18030", "GBK")),
    ("ISO_IR 192", "Bœuf".encode(), "Bœuf"),
]


def name_in(folder, term, coded):
    """pydicom would code the name itself, so placeholders are replaced in the file."""
    term, coded = (value + b" " * (len(value) % 2) for value in (term.encode(), coded))
    places = {"C" * len(term): term, "N" * len(coded): coded}
    character_set, name = places
    path = saved(dicom(RAMP, SpecificCharacterSet=character_set, PatientName=name), folder)
    content = path.read_bytes()
    for place, value in places.items():
        content = content.replace(b"\0" + place.encode(), b"\0" + value, 1)
    path.write_bytes(content)
    return legible_text(open_dataset(path, header_only=True), "PatientName")


@pytest.mark.parametrize(("term", "coded", "name"), CASES, ids=[case[0] for case in CASES])
def test_a_name_is_read_in_each_character_set(tmp_path, term, coded, name):
    assert name_in(tmp_path, term, coded + b"^Anna") == f"{name}^Anna"


@pytest.mark.parametrize("term", ["ISO_IR 999", "ISO_IR 192"])
def test_a_name_that_cannot_be_decoded_is_not_passed_on(tmp_path, term):
    assert name_in(tmp_path, term, "Bœuf^Anna".encode("iso8859_15")) == ""
    assert name_in(tmp_path, term, b"Plain^Anna") == "Plain^Anna"
