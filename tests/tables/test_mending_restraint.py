"""Queries that only look faulty, and faults whose repair would be a guess."""
# ruff: noqa: E501

import pandas as pd
import pyarrow as pa
import pytest
from support import play, query, rows_of, sql

from nbagent.core.closing import saying
from nbagent.tables.mending.mend import first_finding, mended

DAYS = pd.to_datetime(["2024-01-01", "2024-03-02", "2024-03-05", "2024-05-01", "2024-08-01"])
FRAMES = {
    "areas": pd.DataFrame({"area_id": [1, 2], "area": ["North", "South"]}),
    "guests": pd.DataFrame({"guest_id": [1, 2, 3, 4], "name": ["Ann", "Bob", "Cy", "Di"], "area_id": [1, 2, 1, 2]}),
    "rooms": pd.DataFrame({"room_id": [11, 12], "title": ["Loft", "Cellar"], "variance": [1, 5]}),
    "orders": pd.DataFrame(
        {
            "order_id": [101, 102, 103, 104, 105],
            "guest_id": [1, 1, 2, 3, 3],
            "payer": [2, 2, 2, 3, 1],
            "room_id": [11, 11, 11, 12, 12],
            "status": ["paid", "void", "paid", "open", "paid"],
            "amount": [10.0, 20, 30, 40, 50],
            "ordered": DAYS,
            "rebate": ["10%", "5%", "0%", "0%", "0%"],
            "tip": ["$10", "€20", "$1", "$1", "$1"],
            "fee": ["1.200 €", "950 €", "1 €", "1 €", "1 €"],
        }
    ),
    "refunds": pd.DataFrame({"refund_id": [901, 902], "order_id": [101, 103]}),
    "visits": pd.DataFrame({"guest_id": [1, 1, 2], "ordered": DAYS[:3]}),
    "games": pd.DataFrame({"winner": ["Hull", "Hull"], "loser": ["Leeds", "Leeds"]}),
}  # fmt: skip
BOUGHT = "FROM guests JOIN orders USING (guest_id)"

RIGHT = [
    ("matches", "SELECT count(*) FROM orders o JOIN visits v ON o.guest_id = v.guest_id AND o.ordered = v.ordered"),
    ("who foots each bill", "SELECT name, amount FROM orders JOIN guests ON payer = guests.guest_id"),
    ("amount by name of orders that were returned", f"SELECT name, sum(amount) {BOUGHT} JOIN refunds USING (order_id) GROUP BY 1"),
    ("purchases by guest and area", f"SELECT name, area, count(*) {BOUGHT} JOIN areas USING (area_id) GROUP BY 1, 2"),
    ("guests who have orders that have not been paid", f"SELECT DISTINCT name {BOUGHT} WHERE status != 'paid'"),
    ("guests with open or void or both", f"SELECT DISTINCT name {BOUGHT} WHERE status IN ('open', 'void')"),
    ("each with the last", "SELECT status, lag(amount IGNORE NULLS) OVER (ORDER BY ordered) FROM orders"),
    ("SD of the variance", "SELECT stddev(variance) FROM rooms"),
    ("the biggest down to the third biggest", "SELECT amount FROM orders ORDER BY amount DESC LIMIT 3"),
    ("since the start of March 2024", "SELECT * FROM orders WHERE ordered >= '2024-03-01'"),
    ("average amount per order", "SELECT avg(amount) FROM orders"),
    ("guests per area, biggest area first", "SELECT area, count(*) n FROM guests JOIN areas USING (area_id) GROUP BY 1 ORDER BY n DESC"),
    ("total sales revenue", "SELECT sum(amount) AS total_sales_revenue FROM orders"),
    ("orders at or above 30", "SELECT * FROM orders WHERE amount >= 30"),
    ("orders over 10 and up to 30", "SELECT * FROM orders WHERE amount > 10 AND amount <= 30"),
    ("guests with more than 1 order and above average spend", "SELECT guest_id FROM orders GROUP BY 1 HAVING count(*) > 1"),
    ("at least one euro and a rebate over 1%", "SELECT * FROM orders WHERE amount >= 1"),
    ("guests who foot a bill", "SELECT name FROM guests WHERE guest_id IN (SELECT payer FROM orders)"),
    ("for the monthly report, amount per order date", "SELECT ordered, sum(amount) FROM orders GROUP BY ordered"),
    ("amounts, sorted by month", "SELECT ordered, sum(amount) FROM orders GROUP BY ordered"),
    ("average yearly amount by room", "SELECT room_id, avg(amount) FROM orders GROUP BY 1"),
    ("margin on paid orders after 20 of costs", "SELECT (sum(amount) - 20) / sum(amount) FROM orders WHERE status = 'paid'"),
    ("the guest with the highest total amount in one go", "SELECT guest_id, max(amount) FROM orders GROUP BY 1 ORDER BY 2 DESC LIMIT 1"),
    ("standard deviation of amount, dividing by N", "SELECT stddev_pop(amount) FROM orders"),
    ("amount per status, show only its initial", "SELECT left(status, 1) AS status, sum(amount) FROM orders GROUP BY status"),
    ("count all combinations", "SELECT count(*) FROM guests JOIN games ON 1 = 1"),
    ("typical amount in the top quartile", "SELECT median(amount) FROM (SELECT amount, ntile(4) OVER (ORDER BY amount) q FROM orders) WHERE q = 4"),
    ("of all orders, which came first?", "SELECT order_id FROM orders ORDER BY ordered LIMIT 1"),
    ("which status and payer has the highest average amount per order?", "SELECT order_id, payer, avg(amount) FROM orders GROUP BY order_id, payer ORDER BY 3 DESC LIMIT 1"),
    ("second largest", "SELECT amount FROM orders ORDER BY amount DESC OFFSET 1 FETCH FIRST 1 ROWS ONLY"),
]  # fmt: skip

UNCLEAR = [
    ("games that Leeds won", "SELECT count(*) FROM games WHERE winner = 'Leeds'"),
    ("amount by room name", "SELECT r.name, sum(amount) FROM orders JOIN rooms r USING (room_id) GROUP BY r.name"),
    ("largest of each guest", "SELECT order_id FROM orders WHERE amount = max(amount)"),
    ("regulars", "SELECT guest_id FROM orders WHERE 1 < count(*) GROUP BY guest_id"),
    ("rebates", "SELECT sum(amount * rebate) FROM orders"),
    ("tips", "SELECT sum(tip) FROM orders"),
    ("fees", "SELECT sum(fee) FROM orders"),
]  # fmt: skip


@pytest.mark.parametrize(("prompt", "written"), RIGHT)
def test_a_right_query_is_neither_mended_nor_doubted(prompt, written):
    assert query(written, **FRAMES).status == "ok"
    assert mended(written, FRAMES, prompt) == (written, [])
    assert first_finding(written, FRAMES, prompt) is None


@pytest.mark.parametrize(("prompt", "written"), UNCLEAR)
def test_a_fault_with_several_readings_is_not_mended(prompt, written):
    assert mended(written, FRAMES, prompt) == (written, [])


@pytest.mark.parametrize(
    ("prompt", "written"),
    [
        ("how many orders", "SELECT count(*) FROM sales"),
        (
            "which department sold the most?",
            "SELECT dept FROM sales ORDER BY order_qty DESC LIMIT 1",
        ),
    ],
)
def test_a_short_or_shared_name_is_no_sign_of_a_fault(prompt, written):
    sales = pd.DataFrame({"order_id": [1, 2], "order_qty": [5, 6], "dept": ["toys", "hats"]})
    assert first_finding(written, {"sales": sales}, prompt) is None


def test_a_join_added_for_a_filter_does_not_change_what_is_counted():
    run = play([sql("SELECT count(*) FROM guests WHERE title = 'Loft'"), "Done."], FRAMES, "lofts")
    assert rows_of(run.value) == [(2,)]


def test_frames_of_arrow_columns_can_be_asked_about():
    table = pa.table({"guest_id": [1, 1], "amount": [1.5, 2.0], "tags": [["a"], ["b"]]})
    frames = {"guests": FRAMES["guests"], "bills": table.to_pandas(types_mapper=pd.ArrowDtype)}
    run = play([sql("SELECT sum(amount) FROM bills WHERE name = 'ann'"), "Done."], frames, "of Ann")
    assert rows_of(run.value) == [(3.5,)]


@pytest.mark.parametrize(
    ("value", "said"), [(1234567890123.45, "1234567890123.45"), (0.1 + 0.2, "0.3")]
)
def test_a_stated_number_keeps_its_cents_and_loses_its_noise(value, said):
    assert saying(value) == f"The result is {said}."


def test_a_stated_text_ends_in_one_full_stop():
    assert saying("Acme Ltd.") == "The result is Acme Ltd."
