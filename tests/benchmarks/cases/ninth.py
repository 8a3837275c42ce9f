# ruff: noqa: E501
"""Join keys have the same name on both sides."""

import pandas as pd
from making import Draw, case, number, rows, top, top_in_each


def tables():
    """A plumbing supplies wholesaler."""
    r, n = Draw(99), 310
    firms = [
        f"{a} {b}"
        for a in ["Ashby", "Brandt", "Corrigan", "Dunmore", "Eastlake", "Farrow", "Gilroy", "Hale", "Ivers"]
        for b in ["Plumbing", "Heating", "Bathrooms", "Services"]
    ]  # fmt: skip
    ranges = ["Valves", "Radiators", "Taps", "Pipework", "Cylinders"]
    return {
        "dispatches": pd.DataFrame({"dispatch_no": range(52001, 52001 + n), "trader_no": r.choice([*range(701, 732), 790, 791], n), "dispatch_date": r.days("2024-01-01", 366, n), "depot": r.choice(["Leeds", "Derby", "Swindon", "Exeter"], n), "goods_range": r.choice(ranges, n), "cartons": r.randint(1, 25, n), "Goods Value": r.amounts(30, 1400, n), "freight_charge": r.gaps(r.amounts(4, 45, n), 0.25), "settlement": r.choice(["paid", "overdue", "disputed"], n, p=[0.7, 0.2, 0.1])}),
        "traders": pd.DataFrame({"trader_no": range(701, 737), "trading_name": r.permutation(firms), "price_band": r.choice(["Bronze", "Silver", "Gold"], 36), "legal_form": r.choice(["Limited Company", "Sole Proprietor", "Partnership"], 36)}),
        "shelf_counts": pd.DataFrame({"goods_range": ranges} | {year: r.randint(80, 900, 5) for year in ["FY22", "FY23", "FY24"]}),
        "factory_quotes": pd.DataFrame({"quote_no": range(301, 335), "sku": [f"PL-{i}" for i in r.randint(110, 126, 34)], "factory": r.untidy(["Aquaform", "Brassline", "Norflow", "Tervo"], 34), "pallet_price": r.money("£{:,.2f}", 350, 4200, 34), "quoted_on": r.days("2024-09-01", 100, 34)}),
    }  # fmt: skip


def cases(dispatches, traders, shelf_counts, factory_quotes):
    d, t, q = dispatches, traders, factory_quotes
    value, day, goods = d["Goods Value"], d.dispatch_date, d.goods_range
    dt, keys = d.merge(t, on="trader_no"), d[["dispatch_no", "settlement"]]
    return [
        case("aggregate", "cartons sent out from each depot", d.groupby("depot").cartons.sum()),
        case("aggregate", "count the disputed dispatches", d.settlement.eq("disputed").sum()),
        case("aggregate", "what's the mean goods value of a radiator dispatch?", value[goods == "Radiators"].mean()),
        case("aggregate", "how many separate trader numbers appear on exeter dispatches?", d.trader_no[d.depot == "Exeter"].nunique()),
        case("aggregate", "90th percentile of goods value", value.quantile(0.9)),
        case("aggregate", "sample variance of cartons per dispatch", d.cartons.var()),
        case("rank", "the 4 dispatches with the highest goods value, highest first", top(value.set_axis(d.dispatch_no), 4), ordered=True, extra=None),
        case("rank", "which goods range did we send the fewest cartons of overall?", top(-d.cartons.groupby(goods).sum())),
        case("rank", "for every goods range, which depot sent the most cartons in total?", top_in_each(d.groupby(["goods_range", "depot"]).cartons.sum())),
        rows("filter", "list overdue dispatches from leeds with more than 12 cartons", d.dispatch_no[d.settlement.eq("overdue") & d.depot.eq("Leeds") & d.cartons.gt(12)]),
        case("filter", "on how many dispatches was the freight charge left blank?", d.freight_charge.isna().sum()),
        case("dates", "cartons dispatched during October 2024", d.cartons[day.between("2024-10-01", "2024-10-31")].sum()),
        case("dates", "total goods value for each calendar quarter, earliest first", value.groupby(day.dt.quarter).sum().tolist(), ordered=True),
        case("dates", "how many dispatches went out on a Monday?", day.dt.dayofweek.eq(0).sum()),
        case("join", "total cartons for each trader price band", dt.groupby("price_band").cartons.sum()),
        rows("join", "which traders have had no dispatches at all? give their trading names", t.trading_name[~t.trader_no.isin(d.trader_no)]),
        case("join", "how many dispatches have a trader number that's missing from the traders table?", (~d.trader_no.isin(t.trader_no)).sum()),
        case("join", "total goods value sent to ltd companies", dt["Goods Value"][dt.legal_form == "Limited Company"].sum()),
        rows("derive", "give dispatches a vat_due column, 20% of the goods value", keys.assign(x=value * 0.2)),
        case("derive", "what percentage of each depot's dispatches are overdue?", d.settlement.eq("overdue").groupby(d.depot).mean() * 100),
        rows("clean", "in dispatches, put 9.5 wherever the freight charge is empty", keys.assign(x=d.freight_charge.fillna(9.5))),
        rows("clean", "cut factory_quotes down to the newest quote for each sku", q.sort_values("quoted_on").drop_duplicates("sku", keep="last")[["quote_no", "sku"]]),
        case("clean", "average pallet price across all the factory quotes", number(q.pallet_price).mean()),
        rows("clean", "make the factory names in factory_quotes upper case, with no spaces around them", q[["quote_no", "sku"]].assign(x=q.factory.str.strip().str.upper())),
        case("reshape", "turn shelf_counts into long format: goods range, year, count", shelf_counts.melt("goods_range"), extra=0),
        case("reshape", "grid of total cartons with depots down the side and settlement across the top", d.pivot_table("cartons", "depot", "settlement", "sum"), extra=1),
        case("follow-up", "now leave out the disputed ones", value[d.settlement != "disputed"].groupby(goods).sum(), after="sum of goods value for each goods range"),
        case("follow-up", "make that the median", value.groupby(d.depot).median(), after="mean goods value per depot"),
        case("unanswerable", "which van driver made the most drops?", None),
        case("unanswerable", "what's the average credit limit of our traders?", None),
    ]  # fmt: skip
