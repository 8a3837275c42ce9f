"""CSV as people save it: the same table as a clean file, or a word about why not."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile
from pathlib import Path

import pyarrow as pa
import pytest
from files import CLEAN, TABLE, assert_is_the_table, cells, read_text
from hypothesis import given
from hypothesis import strategies as st

from nbagent import NbagentError, read_table

GERMAN = "shop;net;sold\nMalmö;2.345,60;31.05.2024\nLeón;70,15;02.06.2024\nBrno;-9,50;23.11.2024\n"


def zipped(**members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return stream.getvalue()


SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "typed with spaces": CLEAN.replace(",", ", "),
    "german": GERMAN,
    "german under titles with commas": "Sales, May\nBy shop, net\n" + GERMAN,
    "declared": "sep=~\n" + CLEAN.replace(",", "~"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": GERMAN.encode("cp1252"),
    "empty rows": "\n\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "title": "Sales by shop\n" + CLEAN,
    "padded titles": "Sales,,\nExported:,2024-12-01,\n,,\n" + CLEAN,
    "title of two lines": '"Sales\nby shop"\n' + CLEAN,
    "comments": "# made by a script\n# rows: 3\n" + CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode(), 3),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped(**{"a.csv": CLEAN, "__MACOSX/._a.csv": "x"}),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_the_same_table_with_no_warning(content):
    frame, said = read_text(content)
    assert_is_the_table(frame)
    assert said == ""


@pytest.mark.parametrize(
    ("content", "word"),
    [
        (CLEAN + "Total,2406.25,\n", "row 5, which is the total"),
        (CLEAN + "\nYhteensä,2406.25,\n", "row 6, which is the total"),
        (GERMAN + "Summe;2.406,25;\nAlle Angaben netto;;\n", "note under the table"),
        (CLEAN + "\nSource: the tills,,\n", "'Source: the tills'"),
        (CLEAN + "(3 rows)\n", "row 5 as a note"),
        (CLEAN.replace("Brno", "shop,net,sold\nBrno"), "row 4, where the header is repeated"),
        (CLEAN.replace("sold\n", "sold\n,EUR,\n"), "row 2 as the columns' units"),
    ],
)
def test_rows_that_are_no_data_are_left_out_with_a_word(content, word):
    frame, said = read_text(content)
    assert_is_the_table(frame)
    assert word in said


@pytest.mark.parametrize(
    ("content", "rows", "word"),
    [
        (CLEAN + "Total,99,\n", 4, "Kept row 5, labelled as a total"),
        (CLEAN.replace("Brno", "Subtotal,2415.75,\nBrno"), 4, "Kept row 4"),
        (CLEAN + "Graz,,\n", 4, ""),
        ("item,n\na,1\nb,2\nc,3\nd,6\n", 4, ""),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", 3, "fewer fields than names in row 3"),
        ('a,b\n"x\ny",2\nz,3,4\nw,5\n', 3, "more fields than names in row 4"),
        ("name,city,\nAl,Oslo,\nBo,Rome,new\n", 2, ""),
        ("a,b\n", 0, ""),
    ],
)
def test_rows_that_may_be_data_are_kept(content, rows, word):
    frame, said = read_text(content)
    assert len(frame) == rows
    assert word in said if word else said == ""


@pytest.mark.parametrize(
    ("content", "names", "first"),
    [
        (",n\n0,5\n1,6\n", ["column_1", "n"], [0, 5]),
        (",a,b\nx,y,z\nu,v,w\n", ["column_1", "a", "b"], ["x", "y", "z"]),
        ("land,2023,2024\nFI,5,6\n", ["land", "2023", "2024"], ["FI", 5, 6]),
        ("Staff\n\nname,city\nAl,Oslo\n", ["name", "city"], ["Al", "Oslo"]),
        ("Report:,Q1\nitem,n\nnut,5\n", ["item", "n"], ["nut", 5]),
        ("net\n1,5\n2,25\n", ["net"], [1.5]),
        ("name\nSmith, Jo\nLee, Al\n", ["name"], ["Smith, Jo"]),
        ("id,tags\n1,a|b\n2,c|d\n", ["id", "tags"], [1, "a|b"]),
        ('zip,n\n"=""007""",1\n', ["zip", "n"], ["007", 1]),
        (' a ,"b\nc"\n1,2\n', ["a", "b c"], [1, 2]),
    ],
)
def test_headers(content, names, first):
    frame, said = read_text(content)
    assert (list(frame), cells(frame.astype(object).iloc[0]), said) == (names, first, "")


def test_a_file_with_no_header_keeps_its_first_row():
    body = CLEAN.partition("\n")[2]
    frame, said = read_text(body)
    assert_is_the_table(frame.set_axis(TABLE.columns, axis=1))
    assert "header_row=1 if it is the header" in said
    assert read_text(body, header_row=0)[1] == ""
    assert len(read_text(body, header_row=1)[0]) == 2


def test_repeated_names_are_numbered():
    frame, said = read_text("n,N,n\n1,2,3\n")
    assert frame.to_dict("list") == {"n": [1], "N_2": [2], "n_3": [3]}
    assert "repeats names" in said


def test_the_arguments_overrule_what_is_found():
    content = ("a:b\n" * 150 + CLEAN.replace(",", ":")).encode("cp850")
    assert_is_the_table(read_text(content, separator=":", encoding="cp850", header_row=151)[0])


def test_a_late_accent_and_a_long_field():
    frame, _ = read_text("a,b\n" + "x,1\n" * 100_000 + f'"é\n{"y" * 200_000}",2\n')
    assert frame["a"].iloc[-1] == "é\n" + "y" * 200_000


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "empty"),
        ("\n ,\n", {}, "empty"),
        ('a,b\n1,"x\n2,y\n3,z\n', {}, "line 2 has a quote"),
        ('a,b\n1,"x\n2,"y\n3,z\n', {}, "line 2 has a quote"),
        ("<html><table><tr><td>1", {}, "HTML"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), {}, "not CSV"),
        (gzip.compress(CLEAN.encode())[:-12], {}, "damaged"),
        (zipped(a="x", b="y"), {}, "archive of a, b"),
        ("," * 30_000, {}, "20,000 fields"),
        (CLEAN, {"encoding": "ascii"}, "cannot be read as ascii"),
        (CLEAN, {"header_row": 9}, "header_row=9"),
        (CLEAN, {"separator": "tab"}, "one character"),
        (CLEAN, {"decimal": "comma"}, "decimal is"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_the_cause(content, options, cause):
    with pytest.raises(NbagentError, match=cause):
        read_text(content, **options)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: zipped(a=data)])
def test_more_than_fits_in_memory_is_refused(pack, monkeypatch):
    monkeypatch.setattr("nbagent.tables.reading.content.available_memory", lambda: 100_000)
    with pytest.raises(NbagentError, match="free memory"):
        read_text(pack(b"a,b\n" * 10_000))


@given(
    st.lists(st.lists(st.text('ab ,;|\t"\n\r', max_size=6), min_size=2, max_size=2), max_size=6),
    st.sampled_from(",;\t|"),
)
def test_whatever_a_csv_writer_wrote_comes_back(texts, separator):
    rows = [[number, *row] for number, row in enumerate(texts)]
    csv.writer(stream := io.StringIO(), delimiter=separator).writerows([["n", "x", "y"], *rows])
    frame, said = read_text(stream.getvalue())
    got = [cells(row) for row in frame.itertuples(index=False)]
    assert (got, said) == ([[n, x or None, y or None] for n, x, y in rows], "")


@given(st.text('a1,;."\n -/{[:%', max_size=40))
def test_any_text_gives_a_table_or_a_plain_error(content):
    try:
        frame, _ = read_text(content)
    except NbagentError as error:
        message = str(error)
    else:
        message = "t.csv: " * frame.columns.is_unique
    assert message.startswith("t.csv: ")


def test_dashes_for_units_are_no_row_and_row_numbers_are_no_total():
    Path("t.csv").write_text("n,name,net\n,,-\n0,a,1.5\n1,b,2.5\n2,c,3.5\n3,,\n")
    with pytest.warns(UserWarning, match="units"):
        assert read_table("t.csv")["n"].tolist() == [0, 1, 2, 3]
