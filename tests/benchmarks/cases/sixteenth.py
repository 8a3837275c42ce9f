# ruff: noqa: E501
"""Held back: do not read while developing. Join keys are named differently on the two sides."""

import pandas as pd
from making import Draw, case, number, rows, top, top_in_each


def tables():
    r, n = Draw(1616), 280
    names = [
        f"{a} {b}"
        for a in ["Brine", "Capstan", "Dory", "Gull", "Halyard", "Jetty", "Kelp", "Limpet"]
        for b in ["Room", "Table", "Yard", "Corner"]
    ]
    beds = ["Heron Flat", "Mill Creek", "Long Spit", "Saltings"]
    return {
        "oyster_sales": pd.DataFrame({"SaleRef": [f"OY{i}" for i in range(2400, 2400 + n)], "SoldTo": r.choice([*range(51, 79), 97, 98], n), "PackedOn": r.days("2024-01-01", 366, n), "Bed": r.choice(beds, n), "Size": r.choice(["Cocktail", "Petite", "Select", "Bistro", "Jumbo"], n), "Dozens": r.randint(4, 60, n), "Invoice Amount": r.amounts(45, 1150, n), "Salinity": r.gaps(r.amounts(24, 35, n, 1), 0.22), "Conveyance": r.choice(["courier", "collected", "van"], n, p=[0.5, 0.2, 0.3])}),
        "stockists": pd.DataFrame({"StockistNo": range(51, 83), "ShopName": r.permutation(names), "Outlet": r.choice(["Restaurant", "Fishmonger", "Raw Bar"], 32), "State": r.choice(["New York", "Maine", "Vermont", "Connecticut"], 32)}),
        "spat_laid": pd.DataFrame({"Bed": beds} | {week: r.randint(12, 80, 4) * 500 for week in ["Wk18", "Wk19", "Wk20", "Wk21"]}),
        "gear_register": pd.DataFrame({"EntryNo": range(1, 33), "Tag": [f"G-{i}" for i in r.randint(10, 28, 32)], "Fabricator": r.untidy(["Tidewell", "Corkline", "Baymesh", "Netherby"], 32), "ReplacementValue": r.money("USD {:,.2f}", 300, 6400, 32), "Logged": r.days("2024-02-01", 150, 32)}),
    }  # fmt: skip


def cases(oyster_sales, stockists, spat_laid, gear_register):
    s, shops, gear = oyster_sales, stockists, gear_register
    amount, day, keys = s["Invoice Amount"], s.PackedOn, s[["SaleRef", "Conveyance"]]
    both = s.merge(shops, left_on="SoldTo", right_on="StockistNo")
    by_size = s.groupby("Size").Dozens.sum()
    return [
        case("aggregate", "dozens sold per bed", s.groupby("Bed").Dozens.sum()),
        case("aggregate", "how many sales went by courier?", s.Conveyance.eq("courier").sum()),
        case("aggregate", "what's the median invoice amount on jumbos?", amount[s.Size == "Jumbo"].median()),
        case("aggregate", "how many unique sizes do we sell?", s.Size.nunique()),
        case("aggregate", "90th percentile of invoice amount", amount.quantile(0.9)),
        case("aggregate", "how correlated are salinity and dozens?", s.Salinity.corr(s.Dozens)),
        case("rank", "5 largest sales by invoice amount, biggest first", top(amount.set_axis(s.SaleRef), 5), ordered=True, extra=None),
        case("rank", "which size have we sold the fewest dozens of?", top(-by_size)),
        case("rank", "top size from each bed by total dozens", top_in_each(s.groupby(["Bed", "Size"]).Dozens.sum())),
        rows("filter", "collected sales from mill creek with more than 40 dozens", s.SaleRef[s.Conveyance.eq("collected") & s.Bed.eq("Mill Creek") & s.Dozens.gt(40)]),
        case("filter", "how many sales are missing a salinity reading?", s.Salinity.isna().sum()),
        case("dates", "total invoice amount for Q3 2024", amount[day.dt.quarter == 3].sum()),
        case("dates", "monthly dozens sold, oldest month first", list(s.Dozens.groupby(day.dt.month).sum()), ordered=True),
        case("dates", "how many sales were packed on weekdays, Monday to Friday?", (day.dt.dayofweek < 5).sum()),
        case("join", "average invoice amount for each type of stockist outlet", both.groupby("Outlet")["Invoice Amount"].mean()),
        rows("join", "shop names of the stockists we haven't sold anything to", shops.ShopName[~shops.StockistNo.isin(s.SoldTo)]),
        case("join", "how many sales have a SoldTo that doesn't match any stockist?", (~s.SoldTo.isin(shops.StockistNo)).sum()),
        case("join", "how many dozens went to stockists in NY?", both.Dozens[both.State == "New York"].sum()),
        rows("derive", "in oyster_sales create a Pieces column equal to dozens times 12", keys.assign(x=s.Dozens * 12)),
        case("derive", "invoice amount per conveyance as a percentage of the overall total", amount.groupby(s.Conveyance).sum() / amount.sum() * 100),
        rows("clean", "replace blank salinity in oyster_sales with the column's median", keys.assign(x=s.Salinity.fillna(s.Salinity.median()))),
        rows("clean", "one row per tag in gear_register, keeping the earliest logged", gear.sort_values("Logged").drop_duplicates("Tag")[["EntryNo", "Tag"]]),
        case("clean", "add up ReplacementValue across all rows of gear_register", number(gear.ReplacementValue).sum()),
        rows("clean", "tidy Fabricator in gear_register: no leading or trailing spaces, title case", gear[["EntryNo", "Tag"]].assign(x=gear.Fabricator.str.strip().str.title())),
        case("reshape", "melt the week columns of spat_laid into rows, keeping bed", spat_laid.melt("Bed"), extra=0),
        case("reshape", "total dozens in a grid with a row per size and a column per conveyance", s.pivot_table("Dozens", "Size", "Conveyance", "sum"), extra=1),
        case("follow-up", "again, for van sales only", amount[s.Conveyance == "van"].groupby(s.Size).mean(), after="average invoice amount by size"),
        case("follow-up", "cut that to the top 2", amount.groupby(s.Bed).sum().nlargest(2), after="total invoice amount for each bed"),
        case("unanswerable", "average water depth of each bed", None),
        case("unanswerable", "which stockist has made the most complaints?", None),
    ]  # fmt: skip
