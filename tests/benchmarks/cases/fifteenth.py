# ruff: noqa: E501
"""Held back: do not read while developing. Join keys have the same name on both sides."""

import pandas as pd
from making import Draw, case, number, rows, top, top_in_each


def tables():
    r, n = Draw(1515), 310
    names = [
        f"{a} {b}"
        for a in ["Ada", "Bram", "Cleo", "Dov", "Esme", "Finn"]
        for b in ["Quill", "Rudd", "Sayer", "Thorne", "Usher", "Voss"]
    ]
    studios = ["Attic", "Boathouse", "Chapel", "Vault"]
    return {
        "recordings": pd.DataFrame({"recording_no": range(7201, 7201 + n), "narrator_ref": r.choice([*range(101, 132), 190], n), "taped_date": r.days("2023-01-01", 365, n), "booth": r.choice(studios, n), "genre": r.choice(["Crime", "Memoir", "Fantasy", "Romance", "Science"], n), "pages_read": r.randint(12, 95, n), "Talent Fee": r.amounts(85, 940, n), "retakes": r.gaps(r.randint(1, 25, n), 0.24), "verdict": r.choice(["approved", "rejected", "pending"], n, p=[0.68, 0.14, 0.18])}),
        "narrators": pd.DataFrame({"narrator_ref": range(101, 137), "stage_name": r.permutation(names), "vocal_range": r.choice(["Alto", "Baritone", "Tenor"], 36), "home_city": r.choice(["Los Angeles", "Chicago", "Toronto", "Atlanta"], 36)}),
        "downloads": pd.DataFrame({"storefront": ["Earful", "Talebox", "Hearken", "Lull", "Spokenly"]} | {year: r.randint(30, 99, 5) * 150 for year in ["Year 1", "Year 2", "Year 3"]}),
        "rights_offers": pd.DataFrame({"offer_no": range(41, 75), "manuscript": [f"MS-{i}" for i in r.randint(300, 319, 34)], "imprint": r.untidy(["Larkspur", "Nettle Press", "Oxbow", "Pennant"], 34), "advance": r.money("£{:,.2f}", 450, 8800, 34), "tendered": r.days("2023-04-01", 120, 34)}),
    }  # fmt: skip


def cases(recordings, narrators, downloads, rights_offers):
    t, people, offers = recordings, narrators, rights_offers
    fee, day, keys = t["Talent Fee"], t.taped_date, t[["recording_no", "verdict"]]
    both = t.merge(people, on="narrator_ref")
    return [
        case("aggregate", "sum of talent fees for each genre", fee.groupby(t.genre).sum()),
        case("aggregate", "how many recordings are still pending?", t.verdict.eq("pending").sum()),
        case("aggregate", "average pages read for memoirs", t.pages_read[t.genre == "Memoir"].mean()),
        case("aggregate", "number of distinct narrators who have recorded in the Chapel booth", t.narrator_ref[t.booth == "Chapel"].nunique()),
        case("aggregate", "variance of pages read", t.pages_read.var()),
        case("aggregate", "median talent fee per booth", fee.groupby(t.booth).median()),
        case("rank", "the 3 genres with the most pages read overall, highest first", top(t.groupby("genre").pages_read.sum(), 3), ordered=True),
        case("rank", "which booth is cheapest by average talent fee?", top(-fee.groupby(t.booth).mean())),
        case("rank", "for each genre, the booth with the highest total talent fee", top_in_each(fee.groupby([t.genre, t.booth]).sum())),
        rows("filter", "rejected crime recordings with a talent fee under 500", t.recording_no[t.verdict.eq("rejected") & t.genre.eq("Crime") & fee.lt(500)]),
        case("filter", "count the recordings where retakes was left blank", t.retakes.isna().sum()),
        case("dates", "how many pages were read in October 2023?", t.pages_read[day.dt.month == 10].sum()),
        case("dates", "talent fee totals by quarter, earliest first", list(fee.groupby(day.dt.quarter).sum()), ordered=True),
        case("dates", "number of recordings taped on a Tuesday", (day.dt.dayofweek == 1).sum()),
        case("join", "total pages read by narrator vocal range", both.groupby("vocal_range").pages_read.sum()),
        rows("join", "which narrators have no recordings? give their stage names", people.stage_name[~people.narrator_ref.isin(t.narrator_ref)]),
        rows("join", "list recordings with a narrator_ref that's missing from narrators", t.recording_no[~t.narrator_ref.isin(people.narrator_ref)]),
        case("join", "total talent fees for narrators based in LA", both["Talent Fee"][both.home_city == "Los Angeles"].sum()),
        rows("derive", "give recordings a fee_per_page column, talent fee over pages read", keys.assign(x=fee / t.pages_read)),
        case("derive", "what percent of all pages read does each genre account for?", t.groupby("genre").pages_read.sum() / t.pages_read.sum() * 100),
        rows("clean", "where retakes is empty in recordings, put 0", keys.assign(x=t.retakes.fillna(0))),
        rows("clean", "rights_offers repeats manuscripts, keep only the last offer tendered for each", offers.sort_values("tendered").drop_duplicates("manuscript", keep="last")[["offer_no", "manuscript"]]),
        case("clean", "what's the average advance in rights_offers?", number(offers.advance).mean()),
        rows("clean", "strip the spaces around imprint in rights_offers and make it uppercase", offers[["offer_no", "manuscript"]].assign(x=offers.imprint.str.strip().str.upper())),
        case("reshape", "make downloads long, a row for each storefront and year", downloads.melt("storefront"), extra=0),
        case("reshape", "crosstab of recording counts, genre down the side and verdict across the top", pd.crosstab(t.genre, t.verdict), extra=1),
        case("follow-up", "now leave out the rejected ones", t[t.verdict != "rejected"].groupby("booth").pages_read.sum(), after="total pages read per booth"),
        case("follow-up", "only the lowest three", fee.groupby(t.genre).mean().nsmallest(3), after="mean talent fee by genre"),
        case("unanswerable", "number of recordings by microphone model", None),
        case("unanswerable", "how many years of experience do our narrators have on average?", None),
    ]  # fmt: skip
