"""Saving a file and reading it back, for the tests of read_table."""

import warnings
from pathlib import Path

import pandas as pd

from nbagent import read_table

CLEAN = """\
shop,net,sold
Malmö,2345.6,2024-05-31
León,70.15,2024-06-02
Brno,-9.5,2024-11-23
"""
TABLE = pd.DataFrame(
    {
        "shop": ["Malmö", "León", "Brno"],
        "net": [2345.6, 70.15, -9.5],
        "sold": pd.to_datetime(["2024-05-31", "2024-06-02", "2024-11-23"]).as_unit("us"),
    }
)


def saved(content, name="t.csv"):
    path = Path(name)
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(path, **options):
    """The frame, and all that was said of it."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        frame = read_table(path, **options)
    return frame, " ".join(str(warning.message) for warning in caught)


def read_text(content, **options):
    return read(saved(content), **options)


def cells(values):
    return [None if value is None or pd.isna(value) else value for value in values]


def assert_is_the_table(frame):
    pd.testing.assert_frame_equal(frame, TABLE, check_exact=True)
