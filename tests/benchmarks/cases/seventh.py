# ruff: noqa: E501
"""A stone quarry."""

import pandas as pd
from making import Draw, case, number, rows, top, top_in_each


def tables():
    r, n = Draw(77), 310
    pits = ["Crag", "Dell", "Fell", "Scar"]
    firms = ["Askew Haulage", "Birkett Freight", "Coulter Transport", "Dacre Bulk", "Egan Bros"]
    return {
        "weighbridge": pd.DataFrame({"DOCKET_NO": range(41001, 41001 + n), "TRUCK_ID": r.randint(101, 134, n), "PIT": r.choice(pits, n), "MATERIAL": r.choice(["Gravel", "Ballast", "Sand", "Armourstone", "Chippings"], n), "WEIGH_DATE": r.days("2022-01-01", 365, n), "GROSS_TONNES": r.amounts(24, 44, n), "TARE_TONNES": r.amounts(9, 15, n), "HAUL_KM": r.randint(4, 160, n), "MOISTURE_PCT": r.gaps(r.amounts(1, 12, n, 1), 0.2)}),
        "trucks": pd.DataFrame({"TRUCK_ID": range(103, 138), "HAULIER": r.choice(firms, 35), "AXLES": r.choice([3, 4, 6], 35), "BODY_TYPE": r.choice(["Tipper", "Flatbed", "Walking floor"], 35), "ODOMETER_KM": r.randint(20000, 480000, 35)}),
        "stockpiles": pd.DataFrame({"PIT": pits} | {grade: r.randint(400, 9000, 4) for grade in ["FINE", "MEDIUM", "COARSE"]}),
        "blast_notes": pd.DataFrame({"BLAST_NO": range(601, 649), "BENCH": [f"BN-{i}" for i in r.randint(10, 32, 48)], "FIRED_DATE": r.days("2022-01-01", 365, 48), "EXPLOSIVE": r.untidy(["Emulsion", "Watergel", "Anfo"], 48), "ROCK_YIELD": r.money("{:,.1f} t", 600, 14000, 48), "SHOTFIRER": r.gaps(r.choice(["Tyson", "Mbeki", "Larsen"], 48), 0.2)}),
    }  # fmt: skip


def cases(weighbridge, trucks, stockpiles, blast_notes):
    w, t, b = weighbridge, trucks, blast_notes
    wt, keys, day = w.merge(t, on="TRUCK_ID"), w[["DOCKET_NO", "PIT"]], w.WEIGH_DATE
    return [
        case("aggregate", "mean haul distance per material", w.groupby("MATERIAL").HAUL_KM.mean()),
        case("aggregate", "What do the gross tonnes add up to for ballast out of the Crag pit?", w.GROSS_TONNES[w.MATERIAL.eq("Ballast") & w.PIT.eq("Crag")].sum()),
        case("aggregate", "Please give me a count of our trucks for each body type.", t.groupby("BODY_TYPE").size()),
        case("aggregate", "highest moisture reading on any sand docket", w.MOISTURE_PCT[w.MATERIAL == "Sand"].max()),
        case("aggregate", "For each pit, could I get both the number of dockets and the total gross tonnes?", w.groupby("PIT").GROSS_TONNES.agg(["size", "sum"])),
        case("aggregate", "lower quartile of tare tonnes", w.TARE_TONNES.quantile(0.25)),
        case("rank", "Put the pits in order of average gross tonnes per docket, heaviest first.", top(w.groupby("PIT").GROSS_TONNES.mean(), 4), ordered=True),
        case("rank", "truck with the most km on its odometer", top(t.set_index("TRUCK_ID").ODOMETER_KM), extra=None),
        case("rank", "For each material, which pit has the lowest average moisture?", top_in_each(-w.groupby(["MATERIAL", "PIT"]).MOISTURE_PCT.mean())),
        rows("filter", "chippings dockets hauled 50 to 80 km inclusive", w.DOCKET_NO[w.MATERIAL.eq("Chippings") & w.HAUL_KM.between(50, 80)]),
        case("filter", "How many of the Dell pit's dockets actually have a moisture reading recorded?", w.MOISTURE_PCT[w.PIT == "Dell"].count()),
        case("dates", "How many weighbridge dockets are dated after 15 October 2022?", day.gt("2022-10-15").sum()),
        case("dates", "gross tonnes summed by quarter, earliest to latest", list(w.GROSS_TONNES.groupby(day.dt.quarter).sum()), ordered=True),
        case("dates", "I'd like to see the five most recently fired blasts, newest at the top.", top(b.set_index("BLAST_NO").FIRED_DATE, 5), ordered=True, extra=None),
        case("join", "haul km totalled per haulier, known trucks only", wt.groupby("HAULIER").HAUL_KM.sum()),
        rows("join", "Which of the registered trucks have yet to go over the weighbridge?", t.TRUCK_ID[~t.TRUCK_ID.isin(w.TRUCK_ID)]),
        case("join", "What's the average gross weight of a docket when the truck has six axles?", wt.GROSS_TONNES[wt.AXLES == 6].mean()),
        rows("join", "gravel dockets that went out on a flatbed", wt.DOCKET_NO[wt.MATERIAL.eq("Gravel") & wt.BODY_TYPE.eq("Flatbed")]),
        rows("derive", "Could you put the payload on the weighbridge table as PAYLOAD_TONNES? That's gross less tare.", keys.assign(x=w.GROSS_TONNES - w.TARE_TONNES)),
        case("derive", "per pit, fraction (0 to 1) of dockets hauled more than 100 km", w.HAUL_KM.gt(100).groupby(w.PIT).mean()),
        rows("clean", "Please throw out the rows of blast_notes that have no shotfirer.", b.dropna(subset="SHOTFIRER")[["BLAST_NO", "BENCH"]]),
        case("clean", "average rock yield per blast, in tonnes", number(b.ROCK_YIELD).mean()),
        rows("clean", "The explosive names in blast_notes are a mess. Make them Title Case with no padding.", b[["BLAST_NO", "BENCH"]].assign(x=b.EXPLOSIVE.str.strip().str.title())),
        rows("clean", "cut blast_notes down to the earliest fired blast on each bench", b.sort_values("FIRED_DATE").drop_duplicates("BENCH")[["BLAST_NO", "BENCH"]]),
        case("reshape", "stockpiles wide -> long (pit, grade, tonnes)", stockpiles.melt("PIT"), extra=0),
        case("reshape", "Can I have the longest haul distance as a matrix, with a row for each material and a column for each pit?", w.pivot_table("HAUL_KM", "MATERIAL", "PIT", "max"), extra=1),
        case("follow-up", "Would you redo that without the armourstone?", w[w.MATERIAL != "Armourstone"].groupby("PIT").GROSS_TONNES.sum(), after="Please total the gross tonnes for each pit."),
        case("follow-up", "and Scar?", w.HAUL_KM[w.PIT == "Scar"].mean(), after="average haul km for the Fell pit"),
        case("unanswerable", "What price per tonne are we getting for gravel?", None),
        case("unanswerable", "noise level in decibels for each blast", None),
    ]  # fmt: skip
