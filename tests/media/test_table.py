import pytest

from pharynx.errors import PharynxError
from pharynx.media.table import read_table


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
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(rows, content):
    assert rows(content) == [("007", 1.5)]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ('patient_id,x\n007,"1,234"\n', "line 2.*two ways"),
        ("patient_id,x\n007,1,5\n", "line 2.*more cells"),
        ("patient_id,x\n007,nan\n", "line 2.*plain number"),
        ("patient_id,x,x\n007,1,2\n", "more than one column"),
        ("patient,x\n007,1\n", "needs the columns"),
        ("patient_id,x\nMüller,1\n".encode("cp1252"), "UTF-8"),
    ],
)
def test_doubt_is_an_error_that_says_where(rows, content, complaint):
    with pytest.raises(PharynxError, match=complaint):
        rows(content)
