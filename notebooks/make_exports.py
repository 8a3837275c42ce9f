"""Made-up monthly exports for the sixth tutorial, each saved in another way."""

from pathlib import Path

import numpy as np
import pandas as pd


def make_exports(folder: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Writes the files. Gives the customers, and the orders as they really were."""
    random = np.random.default_rng(7)
    customers = pd.DataFrame({"customer_id": [f"{n:04}" for n in range(1, 31)]})
    customers["email"] = "buyer" + customers["customer_id"] + "@example.com"
    customers.loc[[4, 17], "email"] = ["buyer0005@example", "buyer0018 at example.com"]
    customers["country"] = random.choice(["DE", "NA", "NO", "US"], 30)
    days = np.r_[np.sort(random.integers(59, size=80)), 59 + np.sort(random.integers(31, size=40))]
    orders = pd.DataFrame(
        {
            "order_id": np.arange(1001, 1121),
            "customer_id": random.choice(customers["customer_id"], 120),
            "order_date": pd.Timestamp("2025-01-01") + pd.to_timedelta(days, "D"),
            "amount": random.integers(-20_000, 250_000, 120) / 100,
        }
    )
    january, february, march = (month for _, month in orders.groupby(orders["order_date"].dt.month))
    Path(folder).mkdir(parents=True, exist_ok=True)
    _american(january, Path(folder, "2025-01.csv"))
    _german(pd.concat([january.tail(3), february]), Path(folder, "2025-02.csv"))
    _workbook(march, Path(folder, "2025-03.xlsx"))
    return customers, orders


def _american(orders: pd.DataFrame, path: Path) -> None:
    """With dollar signs, an accountant's negatives, and two cells typed over."""
    amounts = [f"${a:,.2f}" if a >= 0 else f"(${-a:,.2f})" for a in orders["amount"]]
    typed = orders.assign(order_date=orders["order_date"].dt.strftime("%m/%d/%Y"), amount=amounts)
    typed.loc[5, "amount"], typed.loc[9, "order_date"] = "see invoice", "pending"
    typed.to_csv(path, index=False)


def _german(orders: pd.DataFrame, path: Path) -> None:
    """With a title, semicolons, decimal commas, and January's last orders again."""
    rows = orders.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
    path.write_text(f"Bestellungen im Februar\n\n{rows}", encoding="cp1252")


def _workbook(orders: pd.DataFrame, path: Path) -> None:
    """With other spellings of the names, and a total row."""
    total = pd.DataFrame({"order_id": ["Total"], "amount": [orders["amount"].sum()]})
    names = ["Order ID", "Customer ID", "Order Date", "Amount"]
    pd.concat([orders, total]).set_axis(names, axis=1).to_excel(path, index=False)
