"""A join in `sql` that loses or multiplies rows warns, and a clean one does not."""

import pandas as pd
import pytest
from kinds import as_kind, ok

FRAMES = {
    "orders": pd.DataFrame({"customer_id": [1, 1, 2], "net": [5, 6, 7], "sku": list("abz")}),
    "customers": pd.DataFrame({"customer_id": [1, 2, 3], "credit": [10, 20, 30]}),
    "items": pd.DataFrame({"sku": list("ab"), "price": [1, 2]}),
    "prices": pd.DataFrame(
        {"sku": list("aabz"), "price": [1, 2, 3, 4], "now": [False, True, True, True]}
    ),
}


def warnings(query, kind="pandas"):
    return ok("sql", {n: as_kind(frame, kind) for n, frame in FRAMES.items()}, query=query).warnings


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM orders JOIN customers USING (customer_id)",
        "SELECT * FROM customers c JOIN orders o ON o.customer_id = c.customer_id",
        "SELECT credit, sum(net) FROM customers JOIN orders USING (customer_id) GROUP BY 1",
        "SELECT sum(net * credit) FROM orders JOIN customers USING (customer_id)",
        "SELECT * FROM orders LEFT JOIN items USING (sku)",
        "SELECT * FROM orders ANTI JOIN items USING (sku)",
        "SELECT * FROM orders JOIN items USING (sku) WHERE net < 7",
        "SELECT * FROM orders JOIN prices USING (sku) WHERE now",
        "SELECT * FROM orders JOIN customers USING (customer_id) WHERE credit > 15",
        "SELECT * FROM orders JOIN (SELECT max(net) AS net FROM orders) USING (net)",
        "SELECT * FROM orders a JOIN orders b USING (customer_id)",
        "SELECT * FROM orders, items",
        "SELECT * FROM orders o JOIN prices p ON (o.sku = p.sku "
        "AND (now OR price > 9)) AND net > 0",
        "SELECT * FROM orders o JOIN prices p ON o.sku = p.sku AND "
        "p.price + 4 = o.net + 0 * p.price",
        "FROM orders o WHERE EXISTS (FROM items JOIN prices USING (sku) WHERE sku = o.sku AND now)",
    ],
)
def test_a_clean_join_is_quiet(query):
    assert warnings(query) == []


@pytest.mark.parametrize(
    ("query", "start"),
    [
        ("FROM orders o JOIN items i ON o.sku IS NOT DISTINCT FROM i.sku", "drops 1 of the 3"),
        ("SELECT * FROM orders JOIN items USING (sku)", "drops 1 of the 3 rows of orders"),
        ("SELECT sum(net) FROM items i, orders o WHERE i.sku = o.sku", "drops 1 of the 3 rows"),
        ("SELECT * FROM orders o JOIN items i ON upper(o.sku) = i.sku", "drops 3 of the 3 rows"),
        (
            "SELECT * FROM orders JOIN customers USING (customer_id) JOIN items USING (sku)",
            "drops 1",
        ),
        (
            "WITH o AS (FROM orders) SELECT * FROM o JOIN items USING (sku)",
            "drops 1 of the 3 rows of o",
        ),
        ("SELECT * FROM orders LEFT JOIN prices USING (sku)", "repeats 1 row of orders"),
        ("SELECT sum(net) FROM orders JOIN prices USING (sku)", "repeats 1 row of orders"),
        ("SELECT sum(net) FROM prices JOIN orders USING (sku)", "repeats 1 row of orders"),
        (
            "SELECT sum(credit) FROM customers JOIN orders USING (customer_id)",
            "repeats 1 row of customers",
        ),
    ],
)
@pytest.mark.parametrize("kind", ["pandas", "relation"])
def test_a_faulty_join_is_counted(query, start, kind):
    (warning,) = warnings(query, kind)
    assert warning.startswith(f"The join {start}")
