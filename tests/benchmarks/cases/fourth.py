# ruff: noqa: E501
"""Join keys have the same name on both sides."""

import pandas as pd
from making import Draw, case, number, rows, top, top_in_each


def tables():
    r, n = Draw(44), 360
    codes = [f"BL-{i}" for i in range(10, 52)]
    wages = pd.DataFrame(
        {
            "slip_no": range(801, 841),
            "role": r.untidy(["Picker", "Driver", "Pruner", "Packer"], 40),
            "Gross Pay": r.money("${:,.2f} ", 420, 3100, 40),
        }
    )
    return {
        "blocks": pd.DataFrame({"block_code": codes[:40], "variety": r.choice(["Gala", "Fuji", "Braeburn", "Jonagold"], 40), "soil": r.choice(["Clay", "Loam", "Sand"], 40), "hectares": r.amounts(1, 9, 40), "trees": r.randint(400, 5200, 40)}),
        "harvests": pd.DataFrame({"load_id": range(9001, 9001 + n), "block_code": r.choice(codes[5:], n), "picked_on": r.days("2024-08-01", 122, n), "foreman": r.choice(["Alvarez", "Tane", "Kowal", "Singh", "Doyle"], n), "destination": r.choice(["Export", "Domestic", "Juice"], n), "bins": r.randint(2, 25, n), "Picked Kg": r.amounts(600, 8200, n, 1), "brix": r.gaps(r.amounts(10, 17, n, 1), 0.15)}),
        "irrigation": pd.DataFrame({"pump": ["Creek", "Dam", "Bore", "Tank", "River"]} | {month: r.randint(120, 980, 5) for month in ["May", "June", "July"]}),
        "payroll_import": pd.concat([wages, wages.iloc[r.choice(40, 8)]]).sample(frac=1, random_state=r).reset_index(drop=True),
    }  # fmt: skip


def cases(blocks, harvests, irrigation, payroll_import):
    b, h, p, kg = blocks, harvests, payroll_import, harvests["Picked Kg"]
    both, bins = h.merge(b), h.groupby("foreman").bins.sum()
    return [
        case("aggregate", "kilos picked for each destination", kg.groupby(h.destination).sum()),
        case("aggregate", "how many loads went to juice", h.destination.eq("Juice").sum()),
        case("aggregate", "median brix on kowal's loads", h.brix[h.foreman == "Kowal"].median()),
        case("aggregate", "total area planted with fuji?", b.hectares[b.variety == "Fuji"].sum()),
        case("aggregate", "distinct blocks harvested per foreman", h.groupby("foreman").block_code.nunique()),
        case("aggregate", "corr of hectares vs number of trees", b.hectares.corr(b.trees)),
        case("rank", "five best blocks by total kg picked, descending", top(kg.groupby(h.block_code).sum(), 5), ordered=True),
        case("rank", "foreman with the lowest average brix", top(-h.groupby("foreman").brix.mean())),
        rows("rank", "largest block by hectares within every soil type", top_in_each(b.set_index(["soil", "block_code"]).hectares)),
        rows("filter", "show export loads from singh with fewer than 10 bins", h.load_id[(h.destination == "Export") & (h.foreman == "Singh") & (h.bins < 10)]),
        case("filter", "how many domestic loads are missing a brix reading?", h.brix[h.destination == "Domestic"].isna().sum()),
        case("dates", "bins picked during october 2024", h.bins[h.picked_on.dt.month == 10].sum()),
        case("dates", "total kg picked month by month, first to last", list(kg.groupby(h.picked_on.dt.month).sum()), ordered=True),
        case("dates", "number of loads picked on sundays", h.picked_on.dt.dayofweek.eq(6).sum()),
        case("join", "total kg per apple variety, drop loads from unlisted blocks", both.groupby("variety")["Picked Kg"].sum()),
        rows("join", "list blocks with no harvest at all", b.block_code[~b.block_code.isin(h.block_code)]),
        rows("join", "find the loads with a block code that blocks doesn't have", h.load_id[~h.block_code.isin(b.block_code)]),
        case("join", "how many bins came off clay soil?", both.bins[both.soil == "Clay"].sum()),
        rows("derive", "extend blocks with a density column, trees per hectare", b[["block_code", "variety"]].assign(x=b.trees / b.hectares)),
        case("derive", "split of total bins by destination, in percent", h.groupby("destination").bins.sum() / h.bins.sum() * 100),
        rows("clean", "replace null brix in harvests with the overall median", h[["load_id", "foreman"]].assign(x=h.brix.fillna(h.brix.median()))),
        case("clean", "how many rows are left in payroll_import once exact duplicates are gone", len(p.drop_duplicates())),
        rows("clean", "convert gross pay in payroll_import to numeric, keep all rows", p[["slip_no"]].assign(x=number(p["Gross Pay"]))),
        case("clean", "total gross pay, counting each slip only once", number(p.drop_duplicates()["Gross Pay"]).sum()),
        case("reshape", "irrigation from wide to long, a row for every pump and month", irrigation.melt("pump"), extra=0),
        case("reshape", "pivot table of summed bins, foreman rows x destination columns", h.pivot_table("bins", "foreman", "destination", "sum"), extra=1),
        case("follow-up", "again, export loads only", kg[h.destination == "Export"].groupby(h.foreman).sum(), after="total picked kg per foreman"),
        case("follow-up", "only show the lowest two", bins[top(-bins, 2)], after="sum of bins for each foreman"),
        case("unanswerable", "how much pesticide was sprayed on each block", None),
        case("unanswerable", "what selling price per kg did export fruit get?", None),
    ]  # fmt: skip
