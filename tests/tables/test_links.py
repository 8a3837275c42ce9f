"""Finding which column refers to which table."""

import pandas as pd
import pytest

from nbagent.core.glimpse import glimpse
from nbagent.tables.links import links_among


def links(**tables):
    found = links_among({name: glimpse(pd.DataFrame(table)) for name, table in tables.items()})
    return [f"{link.table}.{link.column} {link.target}.{link.key}" for link in found]


@pytest.mark.parametrize(
    ("column", "values", "key", "keys"),
    [
        ("berth_id", [1, 1, 2], "berth_id", [1, 2, 3]),
        ("berth_id", ["1", "1", "2"], "berth_id", [1, 2, 3]),
        ("berth_id", [1.0, None, 2.0], "id", [1, 2, 3]),
        ("BerthNo", [1, 2, 3], "number", [1, 2, 3, 4]),
        ("moored_at", ["A1", "B2", "C3", "A1"], "code", ["A1", "B2", "C3"]),
        ("place", [*range(1, 13), 1], "id", range(1, 13)),
        ("MooredAt", [*range(1, 13), 1], "BerthNo", range(1, 13)),
    ],
)
def test_a_key_is_found_by_its_name_or_its_values(column, values, key, keys):
    boats = {"boat_id": range(100, 100 + len(values)), column: values}
    assert links(boats=boats, berths={key: keys, "depth": 2.5}) == [f"boats.{column} berths.{key}"]


@pytest.mark.parametrize(
    ("boats", "berths"),
    [
        ({"id": [1, 2, 3], "sails": 1}, {"id": [1, 2, 3], "depth": 2}),
        ({"boat": list("abcd"), "crew": [1, 2, 3, 3]}, {"id": [1, 2, 3]}),
        ({"boat": list("ab"), "berth_id": [7, 8]}, {"berth_id": [1, 2]}),
        ({"boat": list("ab"), "berth_id": [1, 2]}, {"berth_id": [1, 1, 2], "day": [1, 2, 3]}),
        ({"boat_id": [1, 2], "age": [3, 4]}, {"berth_id": [1, 2], "age": [3, 4]}),
    ],
)
def test_a_coincidence_is_no_link(boats, berths):
    assert not [link for link in links(boats=boats, berths=berths) if link.startswith("boats")]


def test_a_column_that_fits_two_tables_refers_to_neither():
    berths = {"berth_id": [1, 2], "depth": [2, 3]}
    assert links(boats={"boat": list("ab"), "berth_id": 1}, berths=berths, old_berths=berths) == []
