import zipfile
from datetime import date

import openpyxl
import pytest

from pharynx.errors import PharynxError
from pharynx.media.table import read_table
from pharynx.media.table_writing import write_table


@pytest.fixture
def rows(tmp_path):
    def rows(content):
        (tmp_path / "t.csv").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        table = read_table(tmp_path / "t.csv", ["patient_id", "x"])
        return [(row.text("patient_id"), row.number("x")) for row in table]

    return rows


@pytest.mark.parametrize(
    "content",
    [
        "patient_id,x\n007,1.5\n",
        "\ufeffpatient_id,x\r\n007,1.5\r\n",
        "patient_id;x\n007;1,5\n",
        "patient_id\tx\n007\t1.5",
        "Films, spring\n\n Patient ID , X ,\n,,\n 007 ,1.5,\n\n",
        '"patient_id","x"\n"007","1,5"\n',
        '"patient_id";"x";"note"\n"007";1,5;"a ""wet""\nvoice"\n',
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(rows, content):
    assert rows(content) == [("007", 1.5)]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ('patient_id,x\n007,"1,234"\n', "line 2.*two ways"),
        ("patient_id,x\n007,1,5\n", "line 2.*more cells"),
        ("patient_id,x\n007,inf\n", "line 2.*plain number"),
        ('patient_id;x;note\n007;1;"hoarse\n008;2;\n', "line 2.*quotes"),
        ('patient_id,x,note\n\n007,1,"hoarse\n008,2,"weak\n009,3,\n', "line 3.*quotes"),
        ("patient_id,x,x\n007,1,2\n", "more than one column"),
        ("patient,x\n007,1\n", "needs the columns"),
        ("patient_id,x\nMüller,1\n".encode("cp1252"), "UTF-8"),
    ],
)
def test_doubt_is_an_error_that_says_where(rows, content, complaint):
    with pytest.raises(PharynxError, match=complaint):
        rows(content)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, lines in sheets.items():
        sheet = book.create_sheet(title)
        for line in lines:
            sheet.append(line)
    book.save(path)
    return book


def with_xml_changed(path, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in part for part in parts.values())
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part.replace(old, new))


def test_a_workbook_reads_as_it_is_shown(tmp_path):
    path = tmp_path / "t.xlsx"
    book = workbook(
        path,
        Notes=[["Ask the ward for more"]],
        Cohort=[
            ["Voices, spring"],
            [],
            [None, "Patient ID", "X", "Day", "Ill"],
            [None, 7, 0.1 + 0.2, date(2024, 1, 2), True, "a remark"],
            [],
            [None, 8, "1,5"],
            [None, 1234567],
            [None, 12345678901234],
        ],
    )
    for cell, shown in {"B4": "0000", "B6": '"P"000', "B7": "000\\-000"}.items():
        book["Cohort"][cell].number_format = shown
    book.save(path)

    first, *rest = read_table(path, ["patient_id", "x"])

    assert first.cells == {"patient_id": "0007", "x": "0.3", "day": "2024-01-02", "ill": "true"}
    assert first.place == "t.xlsx, Cohort, row 4"
    assert [row.text("patient_id") for row in rest] == ["P008", "1234-567", "12345678901234"]
    assert rest[0].number("x") == 1.5


def test_a_formula_reads_as_its_saved_value_and_never_as_a_blank(tmp_path):
    path = tmp_path / "t.xlsx"
    workbook(path, S=[["id", "x"], ["a", "=1+1"], ["b", "=2+2"], ["c", "#REF!"]])
    with_xml_changed(path, b"<f>1+1</f>", b"<f>1+1</f><v>2</v>")

    saved, unsaved, failed = read_table(path, ["x"])

    assert saved.number("x") == 2
    with pytest.raises(PharynxError, match=r"row 3.*no saved value"):
        unsaved.number("x")
    with pytest.raises(PharynxError, match=r"row 4.*failed formula"):
        failed.text("x")


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    book = workbook(path := tmp_path / "t.xlsx", S=[["file", "id"], ["a", 1], ["b"], ["c"]])
    book["S"].merge_cells("B2:B3")
    book.save(path)
    assert [row.text("id") for row in read_table(path, ["id"])] == ["1", "1", ""]


def test_rows_beyond_the_size_that_a_workbook_states_are_read(tmp_path):
    workbook(path := tmp_path / "t.xlsx", S=[["x"], [1], [2]])
    with_xml_changed(path, b'ref="A1:A3"', b'ref="A1:A1"')
    assert [row.number("x") for row in read_table(path, ["x"])] == [1, 2]


def test_two_sheets_of_one_table_are_not_silently_halved(tmp_path):
    book = workbook(path := tmp_path / "t.xlsx", North=[["x"], [1]], South=[["x"], [2]])
    with pytest.raises(PharynxError, match=r"North.*South"):
        read_table(path, ["x"])
    book["South"].sheet_state = "hidden"
    book.save(path)
    assert [row.number("x") for row in read_table(path, ["x"])] == [1]


def test_a_broken_workbook_is_a_plain_error(tmp_path):
    workbook(path := tmp_path / "t.xlsx", S=[["x"], [1]])
    with_xml_changed(path, b"</sheetData>", b"<")
    with pytest.raises(PharynxError, match="no readable workbook"):
        read_table(path, ["x"])


TEXTS = ["=1+1", "+49 30", "-a", "@home", "'=1", "'quoted'", "007", 'a,"b"\nc', "Müller 喉", "-5"]


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_what_is_written_reads_back(tmp_path, name):
    write_table(tmp_path / name, ["text", "x"], ({"text": text, "x": -0.25} for text in TEXTS))
    table = read_table(tmp_path / name, ["text", "x"])
    assert [(row.text("text"), row.number("x")) for row in table] == [(t, -0.25) for t in TEXTS]


def test_a_spreadsheet_finds_no_formula_but_finds_the_numbers(tmp_path):
    columns, line = ["=a", "b", "c"], {"=a": "\t=1+1", "b": -2.5, "c": "=\x07"}
    write_table(tmp_path / "t.csv", columns, [line])
    write_table(tmp_path / "t.xlsx", columns, [line])

    assert (tmp_path / "t.csv").read_text("utf-8-sig") == "'=a,b,c\n'\t=1+1,-2.5,'=\x07\n"
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert ["".join(cell.data_type for cell in row) for row in sheet.rows] == ["sss", "sns"]


def test_a_failed_writing_leaves_the_earlier_table(tmp_path):
    def rows():
        yield {"x": 2}
        raise KeyboardInterrupt

    write_table(path := tmp_path / "t.csv", ["x"], [{"x": 1}])
    with pytest.raises(KeyboardInterrupt):
        write_table(path, ["x"], rows())
    assert list(tmp_path.iterdir()) == [path]
    assert read_table(path, ["x"])[0].number("x") == 1


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_cells_that_look_alike_read_alike_and_spss_nulls_are_blank(tmp_path, ending):
    sites = ["Saint Rémy", "Saint\u00a0Rémy", "Saint \u202fRémy\u200b", "Saint Re\u0301my\u00a0"]
    name = "take\u202f1.wav"
    lines = [["file", "site", "age"], *([name, site, "#NULL!"] for site in sites)]
    (tmp_path / name).touch()
    path = tmp_path / f"table.{ending}"
    if ending == "csv":
        path.write_text("\n".join(map(",".join, lines)), encoding="utf-8")
    else:
        book = openpyxl.Workbook()
        for line in lines:
            book.active.append(line)
        book.save(path)
    rows = read_table(path, ["file"])
    assert [(row.text("site"), row.number("age")) for row in rows] == [("Saint Rémy", None)] * 4
    assert rows[0].file("file", tmp_path).name == name
