# ruff: noqa: E501
"""Join keys have the same name on both sides."""

import pandas as pd
from making import Draw, case, number, rows, top, top_in_each


def tables():
    """An auction house."""
    r, n = Draw(1111), 280
    names = [
        f"{initial}. {surname}"
        for initial in "ADJM"
        for surname in ["Quennell", "Obuya", "Thackeray", "Lindqvist", "Prakash", "Varga", "Wexler", "Yeo", "Zanetti"]
    ]  # fmt: skip
    rooms = ["Bath", "Chester", "Norwich", "York"]
    return {
        "lots": pd.DataFrame({"lot_no": range(3001, 3001 + n), "consignor_no": r.choice([*range(701, 732), 790, 795], n), "auction_date": r.days("2024-01-01", 366, n), "saleroom": r.choice(rooms, n), "speciality": r.choice(["Ceramics", "Clocks", "Jewellery", "Paintings", "Silver"], n), "bid_count": r.randint(1, 25, n), "Hammer Price": r.amounts(60, 4800, n), "reserve": r.gaps(r.randint(2, 13, n) * 5, 0.27), "handover": r.choice(["collected", "posted", "in storage"], n, p=[0.6, 0.25, 0.15])}),
        "consignors": pd.DataFrame({"consignor_no": range(701, 737), "consignor_name": r.permutation(names), "seller_type": r.choice(["Dealer", "Estate", "Private Collector"], 36), "based_in": r.choice(["England", "Ireland", "Netherlands", "United States"], 36)}),
        "catalogue_print_runs": pd.DataFrame({"saleroom": rooms} | {sale: r.randint(20, 95, 4) * 10 for sale in ["Fine Art", "Interiors", "Collectables"]}),
        "appraisals": pd.DataFrame({"appraisal_no": range(101, 135), "item_tag": [f"TAG-{i}" for i in r.randint(40, 62, 34)], "attributed_to": r.untidy(["Wedgwood", "Meissen", "Lalique", "Royal Doulton"], 34), "valued_at": r.money("£{:,.2f}", 150, 7500, 34), "appraised_on": r.days("2024-09-01", 90, 34)}),
    }  # fmt: skip


def cases(lots, consignors, catalogue_print_runs, appraisals):
    s, c, a = lots, consignors, appraisals
    price, day, keys = s["Hammer Price"], s.auction_date, s[["lot_no", "saleroom"]]
    sc = s.merge(c, on="consignor_no")
    return [
        case("aggregate", "average hammer price for each speciality", price.groupby(s.speciality).mean()),
        case("aggregate", "how many lots are still in storage?", s.handover.eq("in storage").sum()),
        case("aggregate", "what's the most bids we've had on a clock?", s.bid_count[s.speciality == "Clocks"].max()),
        case("aggregate", "count the distinct consignors with a lot sold in Norwich", s.consignor_no[s.saleroom == "Norwich"].nunique()),
        case("aggregate", "what hammer price sits at the 90th percentile?", price.quantile(0.9)),
        case("aggregate", "How strongly are bid count and hammer price correlated?", s.bid_count.corr(price)),
        case("rank", "the 4 lots that fetched the highest hammer prices, dearest first", top(price.set_axis(s.lot_no), 4), ordered=True, extra=None),
        case("rank", "which speciality drew the fewest bids in total?", top(-s.groupby("speciality").bid_count.sum())),
        case("rank", "for every speciality, the saleroom with the highest summed hammer price", top_in_each(price.groupby([s.speciality, s.saleroom]).sum())),
        rows("filter", "list the silver lots at Chester that went for under 2000", s.lot_no[s.speciality.eq("Silver") & s.saleroom.eq("Chester") & price.lt(2000)]),
        case("filter", "number of lots where the reserve is blank", s.reserve.isna().sum()),
        case("dates", "what did hammer prices add up to in October 2024?", price[day.between("2024-10-01", "2024-10-31")].sum()),
        case("dates", "lots sold in each quarter, earliest quarter first", list(s.groupby(day.dt.quarter).size()), ordered=True),
        case("dates", "how many lots were auctioned on a Monday or a Tuesday?", day.dt.dayofweek.le(1).sum()),
        case("join", "total bids per seller type, skipping lots with an unknown consignor", sc.groupby("seller_type").bid_count.sum()),
        rows("join", "who in consignors hasn't got a single lot? names please", c.consignor_name[~c.consignor_no.isin(s.consignor_no)]),
        rows("join", "find the lots with a consignor number that's missing from the consignors table", s.lot_no[~s.consignor_no.isin(c.consignor_no)]),
        case("join", "total hammer price of lots from consignors based in the US", sc["Hammer Price"][sc.based_in == "United States"].sum()),
        rows("derive", "give lots a buyers_premium column, 22% of the hammer price", keys.assign(x=price * 0.22)),
        case("derive", "what percentage of all bids does each saleroom account for?", s.groupby("saleroom").bid_count.sum() / s.bid_count.sum() * 100),
        rows("clean", "in lots, replace empty reserves with the median reserve", keys.assign(x=s.reserve.fillna(s.reserve.median()))),
        rows("clean", "some items were appraised more than once - keep only the earliest appraisal for each item tag", a.sort_values("appraised_on").drop_duplicates("item_tag")[["appraisal_no", "item_tag"]]),
        case("clean", "average valued_at over all the rows in appraisals", number(a.valued_at).mean()),
        rows("clean", "tidy attributed_to in appraisals: no spaces at either end, all caps", a[["appraisal_no", "item_tag"]].assign(x=a.attributed_to.str.strip().str.upper())),
        case("reshape", "turn catalogue_print_runs into long format: saleroom, catalogue, copies", catalogue_print_runs.melt("saleroom"), extra=0),
        case("reshape", "count lots in a two-way table: a line for each speciality, a column for each handover value", pd.crosstab(s.speciality, s.handover), extra=1),
        case("follow-up", "now for jewellery only", price[s.speciality == "Jewellery"].groupby(s.saleroom).mean(), after="mean hammer price per saleroom"),
        case("follow-up", "keep the ones with more than 56", s.groupby("speciality").size().loc[lambda counts: counts > 56], after="how many lots in each speciality?"),
        case("unanswerable", "which auctioneer sold the most lots?", None),
        case("unanswerable", "what share of bids were placed online?", None),
    ]  # fmt: skip
