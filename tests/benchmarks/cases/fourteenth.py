# ruff: noqa: E501
"""Join keys are named differently on the two sides."""

import pandas as pd
from making import Draw, case, number, rows, top, top_in_each


def tables():
    r, n = Draw(1414), 310
    names = [
        f"{a} {b}"
        for a in ["Anvil", "Bittern", "Corvid", "Dunlin", "Ember", "Fathom", "Gannet", "Halyard"]
        for b in ["Pumps", "Engineering", "Fabrications", "Works"]
    ]
    furnaces = ["Atlas", "Goliath", "Titan", "Vulcan"]
    return {
        "pours": pd.DataFrame({"PourID": range(30401, 30401 + n), "CastFor": [f"M{i}" for i in r.randint(108, 137, n)], "PourDate": r.days("2025-04-01", 365, n), "Furnace": r.choice(furnaces, n), "Alloy": r.choice(["Bronze", "Brass", "Grey Iron", "Aluminium", "Zinc"], n), "Castings": r.randint(4, 90, n), "Melt Mass kg": r.amounts(70, 1250, n), "EnergyKWh": r.randint(110, 980, n), "Porosity": r.gaps(r.amounts(0.1, 4.8, n), 0.25), "Inspection": r.choice(["passed", "reworked", "scrapped"], n, p=[0.72, 0.17, 0.11])}),
        "manufacturers": pd.DataFrame({"MfrCode": [f"M{i}" for i in range(110, 142)], "Firm": r.permutation(names), "Trade": r.choice(["Marine", "Rail", "Architectural", "Mining"], 32), "Terms": r.choice(["Prepaid", "Net 30", "Net 60"], 32)}),
        "lining_wear": pd.DataFrame({"Furnace": furnaces} | {zone: r.randint(3, 48, 4) for zone in ["Floor", "Wall", "Spout"]}),
        "pattern_store": pd.DataFrame({"PatternTag": [f"PT{i}" for i in range(601, 635)], "MadeOf": r.untidy(["Mahogany", "Resin", "Plywood", "Wax"], 34), "Rack": r.gaps(r.choice(["Loft", "Annex", "Cellar"], 34), 0.24), "Insured For": r.money("€{:,.2f}", 240, 7800, 34)}).pipe(lambda store: pd.concat([store, store.iloc[[2, 9, 21, 27]]]).sort_index().reset_index(drop=True)),
    }  # fmt: skip


def cases(pours, manufacturers, lining_wear, pattern_store):
    p, m, store = pours, manufacturers, pattern_store
    mass, energy, day = p["Melt Mass kg"], p.EnergyKWh, p.PourDate
    pm, keys = p.merge(m, left_on="CastFor", right_on="MfrCode"), p[["PourID", "Inspection"]]
    scrapped = p.Inspection == "scrapped"
    return [
        case("aggregate", "sum of melt mass per alloy", mass.groupby(p.Alloy).sum()),
        case("aggregate", "how many pours did each furnace do?", p.groupby("Furnace").size()),
        case("aggregate", "mean energy use of a brass pour", energy[p.Alloy == "Brass"].mean()),
        case("aggregate", "smallest and largest melt mass for each furnace", mass.groupby(p.Furnace).agg(["min", "max"])),
        case("aggregate", "what's the variance of castings per pour?", p.Castings.var()),
        case("aggregate", "how strongly is energy use correlated with melt mass?", energy.corr(mass)),
        case("rank", "bottom 2 alloys by total castings, fewest first", top(-p.groupby("Alloy").Castings.sum(), 2), ordered=True),
        case("rank", "which furnace has had the most scrapped pours?", top(p[scrapped].groupby("Furnace").size())),
        case("rank", "in each furnace, which alloy used the most energy in total?", top_in_each(energy.groupby([p.Furnace, p.Alloy]).sum())),
        rows("filter", "list the reworked bronze or zinc pours with at least 50 castings", p.PourID[p.Inspection.eq("reworked") & p.Alloy.isin(["Bronze", "Zinc"]) & p.Castings.ge(50)]),
        case("filter", "how many Vulcan pours are missing a porosity reading?", (p.Furnace.eq("Vulcan") & p.Porosity.isna()).sum()),
        case("dates", "energy used from 10 November 2025 through 20 January 2026", energy[day.between("2025-11-10", "2026-01-20")].sum()),
        case("dates", "monthly total of castings, oldest month first", list(p.Castings.groupby(day.dt.to_period("M")).sum()), ordered=True),
        case("dates", "how many pours have we done since the start of 2026?", day.ge("2026-01-01").sum()),
        case("join", "average melt mass by the manufacturer's trade, for pours with a known manufacturer", pm.groupby("Trade")["Melt Mass kg"].mean()),
        case("join", "how many manufacturers have we never poured anything for?", (~m.MfrCode.isin(p.CastFor)).sum()),
        rows("join", "show pours that were cast for a code we don't have in manufacturers", p.PourID[~p.CastFor.isin(m.MfrCode)]),
        case("join", "total castings made for firms on prepaid terms", pm.Castings[pm.Terms == "Prepaid"].sum()),
        rows("derive", "put a KgEach column on pours, melt mass over castings", keys.assign(x=mass / p.Castings)),
        case("derive", "for each alloy, what percent of its pours were scrapped?", scrapped.groupby(p.Alloy).mean() * 100),
        rows("clean", "get rid of the identical repeated rows in pattern_store", store.drop_duplicates()[["PatternTag"]]),
        rows("clean", "where a pattern has no rack, set it to 'Unshelved'", store[["PatternTag"]].assign(x=store.Rack.fillna("Unshelved"))),
        case("clean", "what's the highest amount any pattern is insured for?", number(store["Insured For"]).max()),
        rows("clean", "tidy MadeOf in pattern_store: strip the whitespace and use title case", store[["PatternTag"]].assign(x=store.MadeOf.str.strip().str.title())),
        case("reshape", "stack the floor, wall and spout columns of lining_wear so there's a row for each furnace and zone", lining_wear.melt("Furnace")),
        case("reshape", "crosstab of pour counts, a row per furnace and a column per inspection result", pd.crosstab(p.Furnace, p.Inspection), extra=1),
        case("follow-up", "what about Titan?", mass[p.Furnace == "Titan"].sum(), after="total melt mass poured from Goliath"),
        case("follow-up", "keep only the three highest", energy.groupby(p.Alloy).mean().pipe(lambda means: means[top(means, 3)]), after="average energy use by alloy"),
        case("unanswerable", "how long does a bronze pour take to cool on average?", None),
        case("unanswerable", "number of employees at each manufacturer", None),
    ]  # fmt: skip
