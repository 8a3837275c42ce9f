"""How often a real model answers everyday questions rightly, on a made-up hotel's tables.

usage: python tests/benchmarks/questions.py [MODEL]

The questions and tables are model-written; the answers are computed in pandas.
"""

import statistics
import sys
import tempfile
import time
from contextlib import chdir

import numpy as np
import pandas as pd

from nbagent import Agent


def make_frames():
    rng, count = np.random.default_rng(7), 240
    stays = pd.DataFrame(
        {
            "stay_id": np.arange(5001, 5001 + count),
            "guest_id": rng.integers(1, 34, count),
            "arrival": pd.Timestamp("2023-01-01")
            + pd.to_timedelta(rng.integers(0, 365, count), "D"),
            "hotel": rng.choice(["Alpine", "Harbour", "Park"], count),
            "room": rng.choice(["Single", "Double", "Suite", "Loft"], count),
            "nights": rng.integers(1, 12, count),
            "Amount Due": rng.uniform(60, 1900, count).round(2),
            "rating": rng.choice([1, 2, 3, 4, 5, np.nan], count),
            "state": rng.choice(["completed", "no-show", "refunded"], count, p=[0.7, 0.1, 0.2]),
        }
    )
    guests = pd.DataFrame(
        {
            "guest_id": [*range(1, 31), 40, 41],
            "surname": [f"Guest {number}" for number in range(32)],
            "tier": rng.choice(["Gold", "Silver", "Basic"], 32),
            "home": rng.choice(["NL", "PT", "SE"], 32),
        }
    )
    bills = pd.DataFrame(
        {
            "bill_no": range(1, 25),
            "supplier": rng.choice([" Linen Co", "FOODS ltd ", "Sparks"], 24),
            "cost": [f"£{value:,.2f}" for value in rng.uniform(200, 4000, 24)],
            "issued": pd.Timestamp("2023-02-01") + pd.to_timedelta(rng.permutation(24), "D"),
        }
    )
    return {"stays": stays, "guests": guests, "bills": bills}


def make_cases(stays, guests, bills):
    """Each is its prompts, and values that one column of the last result must hold."""
    due, joined = stays["Amount Due"], stays.merge(guests)
    by_pair = stays.groupby(["hotel", "room"])["nights"].sum()
    return [
        (["amount due per hotel"], due.groupby(stays.hotel).sum()),
        (["count the no-shows"], [(stays.state == "no-show").sum()]),
        (["median nights in suites"], [stays.nights[stays.room == "Suite"].median()]),
        (["number of distinct guests with a stay"], [stays.guest_id.nunique()]),
        (["variance of nights"], [stays.nights.var()]),
        (["do nights correlate with amount due?"], [stays.nights.corr(due)]),
        (["the two room types with most nights"], stays.groupby("room").nights.sum().nlargest(2).index),
        (["which hotel has the worst average rating?"], [stays.groupby("hotel").rating.mean().idxmin()]),
        (["for each hotel, the room with most total nights"], [r for _, r in by_pair.groupby("hotel").idxmax()]),
        (["show refunded stays at the park longer than 7 nights"], stays.query("state == 'refunded' and hotel == 'Park' and nights > 7").stay_id),
        (["how many stays are unrated?"], [stays.rating.isna().sum()]),
        (["amount due in June 2023"], [due[stays.arrival.dt.month == 6].sum()]),
        (["stays per quarter"], stays.arrival.dt.quarter.value_counts()),
        (["how many arrivals fell on a Friday or Saturday?"], [stays.arrival.dt.day_of_week.isin([4, 5]).sum()]),
        (["nights by guest tier"], joined.groupby("tier").nights.sum()),
        (["which guests have no stay?"], guests.guest_id[~guests.guest_id.isin(stays.guest_id)]),
        (["how many stays were by guests from SE?"], [(joined.home == "SE").sum()]),
        (["give stays a nightly column, amount due over nights"], due / stays.nights),
        (["percentage of all nights for each room type"], stays.groupby("room").nights.sum() / stays.nights.sum() * 100),
        (["replace missing ratings with 3"], stays.rating.fillna(3)),
        (["keep only the newest bill from each supplier"], bills.sort_values("issued").groupby("supplier").bill_no.last()),
        (["sum of the bills' cost"], [bills.cost.str.replace("[£,]", "", regex=True).astype(float).sum()]),
        (["make supplier in bills upper case with no outer spaces"], bills.supplier.str.strip().str.upper()),
        (["amount due per hotel", "Same without refunds, and save it as hotels.csv"], due[stays.state != "refunded"].groupby(stays.hotel).sum()),
        (["nights per room type", "only the smallest one"], [stays.groupby("room").nights.sum().idxmin()]),
        (["what is 15% of 2,340?"], [351]),
        (["total minibar charges per floor"], None),
        (["what share of guests are women?"], None),
    ]  # fmt: skip


def is_right(value, expected):
    if value is None or expected is None:
        return value is None and expected is None

    def normal(values):
        return sorted(f"{v:.2f}" if pd.api.types.is_number(v) else str(v) for v in values)

    table = value if isinstance(value, pd.DataFrame) else pd.DataFrame([value])
    return any(normal(column) == normal(expected) for _, column in table.items())


def main(model="smollm3:3b"):
    frames, marks, seconds = make_frames(), [], []
    for prompts, expected in make_cases(**frames):
        agent, start = Agent(model, approve=lambda call: True), time.perf_counter()
        for prompt in prompts:
            result = agent.run(prompt, frames=frames)
        seconds.append(time.perf_counter() - start)
        marks.append(is_right(result.value, expected))
        print(f"{'right' if marks[-1] else 'WRONG'} {seconds[-1]:.0f} s: {prompts[-1]}")
        for call in result.calls:
            print("   ", *call.args.values(), call.error or "")
        print("   ", result.text, *result.warnings, flush=True)
    print(f"{sum(marks)} of {len(marks)} right, median {statistics.median(seconds):.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main(*sys.argv[1:])
