"""Each column's type, from numbers and dates as people write them."""

import datetime
import re
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
from files import cells, read_text
from hypothesis import given
from hypothesis import strategies as st

from nbagent.tables.values.plain import plain_numbers


def column(*texts, name="x", separator=",", **options):
    rows = "".join(f'r{separator}"{text}"\n' for text in texts)
    frame, said = read_text(f"row{separator}{name}\n{rows}", header_row=1, **options)
    return cells(frame[name]), said


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ("1|-2|0", [1, -2, 0]),
        ("1,234.5|12", [1234.5, 12]),
        ("1.234,5|12", [1234.5, 12]),
        ("1,234,567|1,234", [1234567, 1234]),
        ("1.234.567|1.234", [1234567, 1234]),
        ("0,125|1,234", [0.125, 1.234]),
        ("1.234|2.345", [1.234, 2.345]),
        ("1 234,5|2\u00a0000|3\u202f000", [1234.5, 2000, 3000]),
        ("1'234.5|2’000", [1234.5, 2000]),
        ("12,34,567|1,000", [1234567, 1000]),
        ("$5|-$6|$-7|($8.5)|$ (9)| 10 ", [5, -6, -7, -8.5, -9, 10]),
        ("5,5 €|EUR 6|−7 €|8,25-", [5.5, 6, -7, -8.25]),
        ("R$ 1,5|R$ 2", [1.5, 2]),
        ("7%|12.5 %|0|-1%", [0.07, 0.125, 0, -0.01]),
        ("1e-05|2.5E+3|.5|+4", [1e-5, 2500, 0.5, 4]),
        ("１２．５|3", [12.5, 3]),
        ("1.5|inf|-Infinity", [1.5, float("inf"), float("-inf")]),
        ("1|N/A||-|NULL|nan|NA|$ -", [1, *[None] * 7]),
        ("1,5|2.5", [1.5, 2.5]),
        ("TRUE|false|", [True, False, None]),
        ("999999999999999|", [999999999999999, None]),
    ],
)
def test_numbers(texts, expected):
    values, said = column(*texts.split("|"))
    assert (values, said) == (expected, "")
    assert not any(isinstance(value, str) for value in values)


@pytest.mark.parametrize(
    "texts",
    [
        "00123|456",
        "1234567890123456|1",
        "NA|SE|None",
        "NA|NA",
        "+4791234567|+4791234568",
        "12E3|14E2",
        "0x10|0x1F",
        "1.2.10|1.3.11",
        "536|537|C538",
        "10²|5³",
        "USD100|USD200",
        "yes|no",
        "2024-05|2024-06",
        " padded |text",
    ],
)
def test_what_stays_text(texts):
    assert column(*texts.split("|")) == (texts.split("|"), "")


def test_the_type_comes_from_the_whole_column():
    for late, kind in (("2.5", float), ("007", str), ("1,000", int)):
        values, _ = column(*["1"] * 2001, late, *["1"] * 2000)
        assert type(values[0]) is kind


@pytest.mark.parametrize(
    ("texts", "reason"),
    [
        ("1|2|3|tbd", "1 value, such as 'tbd', cannot be a number"),
        ("1|2|3|#DIV/0!", "'#DIV/0!'"),
        ("$1|€2", "mixes $, €"),
        ("5%|5", "mixes plain numbers, %"),
        ("1,5|2.5|1,234", "thousands or a decimal. Give decimal="),
        ("03/04/2025|05/06/2025", "day or the month first. Give dayfirst="),
        ("13/04/2025|04/13/2025|05/06/2025", "'05/06/2025' may have the day or the month"),
        ("2025-02-27|2025-02-28|2025-02-30", "'2025-02-30', cannot be a date"),
        ("2025-02-27 10:00Z|2025-02-28 10:00", "time zone"),
    ],
)
def test_a_column_in_doubt_stays_as_written_and_says_why(texts, reason):
    values, said = column(*texts.split("|"))
    assert values == texts.split("|")
    assert reason in said


@pytest.mark.parametrize(
    ("text", "separator", "guess"),
    [("1,234", ",", 1234), ("1,234", ";", 1.234), ("1.234", ";", 1.234)],
)
def test_three_digits_after_a_mark_name_both_readings(text, separator, guess):
    values, said = column(text, separator=separator)
    assert values == [guess]
    assert all(word in said for word in ("thousands", "a decimal", "decimal="))
    assert column(text, separator=separator, decimal=text[1]) == ([1.234], "")
    assert column(text, separator=separator, decimal=".,".replace(text[1], "")) == ([1234], "")


def test_one_column_settles_another():
    frame, said = read_text("n;price;from;to\n1.200;3,5;03/04/2025;25/04/2025\n")
    assert (frame.loc[0, "n"], frame.loc[0, "from"], said) == (1200, pd.Timestamp("2025-04-03"), "")


@pytest.mark.parametrize(
    "text",
    [
        "2025-03-04",
        "2025/3/4",
        "2025.03.04",
        "4.3.2025",
        "04.03.25",
        "4 Mar 2025",
        "04-MAR-25",
        "March 4th, 2025",
        "Tue, 4 March 2025",
        "Mar. 4, 2025",
        "4. März 2025",
        "4 de marzo de 2025",
        "2025年3月4日",
    ],
)
def test_spellings_of_a_date(text):
    assert column(text, "2025-01-02") == (
        [pd.Timestamp("2025-03-04"), pd.Timestamp("2025-01-02")],
        "",
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3/14/2025 12:05 AM", "2025-03-14 00:05"),
        ("3/14/2025 12:05:09 p.m.", "2025-03-14 12:05:09"),
        ("14.03.2025, 23:59", "2025-03-14 23:59"),
        ("2025-03-14T01:02:03.123456789", "2025-03-14 01:02:03.123456789"),
        ("2025-03-14T01:02:03Z", "2025-03-14 01:02:03+00:00"),
        ("2025-03-14 00:30-0530", "2025-03-14 00:30-05:30"),
        ("31/12/9999", "9999-12-31"),
    ],
)
def test_times(text, expected):
    (value,), said = column(text)
    assert (value.isoformat(), said) == (pd.Timestamp(expected).isoformat(), "")


def test_several_offsets_become_utc():
    values, _ = column("2025-01-01 00:00+01:00", "2025-07-01 00:00+02:00")
    assert [*map(str, values)] == ["2024-12-31 23:00:00+00:00", "2025-06-30 22:00:00+00:00"]


def test_dayfirst_settles_a_doubt_and_never_overrules_the_data():
    assert column("03/04/2025", dayfirst=True) == ([pd.Timestamp("2025-04-03")], "")
    assert column("03/04/2025", dayfirst=False) == ([pd.Timestamp("2025-03-04")], "")
    values, said = column("03/04/2025", "03/24/2025", dayfirst=True)
    assert [value.month for value in values] == [3, 3]
    assert "do not fit dayfirst=True" in said


def test_a_short_year_that_may_be_of_either_century():
    values, said = column("24.12.45")
    assert values[0].year == 2045
    assert "1950 to 2049" in said


def test_a_spreadsheets_day_numbers_are_pointed_out():
    assert "45292 would be 2024-01-01" in column("45292", name="Order Date")[1]
    assert column("45292", name="salary") == ([45292], "")


def test_as_text():
    assert column("1.10", "1.1", as_text="X") == (["1.10", "1.1"], "")
    assert column("1.10", as_text="*") == (["1.10"], "")
    assert "names no column: y" in column("1.10", as_text=["y"])[1]


@given(
    st.lists(st.decimals(-(10**9), 10**9, places=2), min_size=1, max_size=6),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "${}", "{} €", "CHF {}"]),
    st.sampled_from(["-{}", "({})", "{}-"]),
)
def test_any_amount_in_any_style(amounts, marks, money, negative):
    def written(amount):
        text = money.format(f"{abs(amount):,.2f}".translate(str.maketrans(",.", marks)))
        return negative.format(text) if amount < 0 else text

    values, said = column(*map(written, amounts))
    assert ([Decimal(str(value)) for value in values], said) == (amounts, "")


@given(
    st.lists(
        st.dates(datetime.date(1900, 1, 1), datetime.date(2200, 1, 1)), min_size=1, max_size=4
    ),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%b %d %Y"]),
)
def test_a_date_is_right_or_left_as_text_and_never_swapped(days, style):
    texts = [day.strftime(style) for day in days]
    values, said = column(*texts)
    assert values == (texts if "dayfirst" in said else [*map(pd.Timestamp, days)])


@given(st.lists(st.none() | st.text("0012-./", min_size=1, max_size=5), min_size=1, max_size=4))
def test_the_quick_check_takes_exactly_the_plain_numbers(texts):
    present = [text for text in texts if text]
    plain = present and all(re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", text) for text in present)
    numbers = plain_numbers(pa.array(["skipped", *texts])[1:])
    assert (numbers and numbers.to_pylist()) == ([t and float(t) for t in texts] if plain else None)
