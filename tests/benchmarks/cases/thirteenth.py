# ruff: noqa: E501
"""Join keys have the same name on both sides."""

import pandas as pd
from making import Draw, case, number, rows, top, top_in_each


def tables():
    r, n = Draw(1313), 280
    names = [
        f"{a} {b}"
        for a in ["Amara", "Bruno", "Celia", "Dmitri", "Esme", "Farid"]
        for b in ["Holt", "Quist", "Varga", "Wynne"]
    ]
    fields = ["Larkhill", "Mill Meadow", "Oxbow", "Tor Common", "Withy End"]
    return {
        "ascents": pd.DataFrame({"ascent_ref": range(5201, 5201 + n), "pilot_no": r.randint(68, 90, n), "flown": r.days("2023-01-01", 365, n), "launch_field": r.choice(fields, n), "package": r.choice(["Classic", "Champagne", "Proposal", "Photography"], n), "riders": r.randint(2, 17, n), "Propane Burned": r.amounts(60, 310, n, 1), "minutes_aloft": r.randint(35, 111, n), "peak_altitude_ft": r.gaps(r.randint(900, 5200, n), 0.22), "landing": r.choice(["upright", "dragged", "tipped"], n, p=[0.68, 0.2, 0.12])}),
        "pilots": pd.DataFrame({"pilot_no": range(70, 94), "pilot": r.permutation(names), "engagement": r.choice(["Salaried", "Freelance", "Seasonal"], 24), "licensed_in": r.choice(["New Zealand", "Turkey", "United States", "Kenya"], 24)}),
        "flyable_days": pd.DataFrame({"launch_field": fields} | {slot: r.randint(12, 78, 5) for slot in ["Dawn", "Forenoon", "Teatime", "Dusk"]}),
        "voucher_feed": pd.DataFrame({"line_no": range(1, 37), "voucher_code": [f"GV-{i}" for i in r.randint(810, 832, 36)], "reseller": r.untidy(["Giftwell", "Daytripper", "Redbow", "Skybound"], 36), "face_value": r.money("£{:,.2f}", 180, 2600, 36), "synced": r.days("2023-09-01", 80, 36)}),
    }  # fmt: skip


def cases(ascents, pilots, flyable_days, voucher_feed):
    a, p, feed = ascents, pilots, voucher_feed
    gas, field, day, aloft = a["Propane Burned"], a.launch_field, a.flown, a.minutes_aloft
    ap, keys = a.merge(p, on="pilot_no"), a[["ascent_ref", "landing"]]
    lines = feed[["line_no", "voucher_code"]]
    return [
        case("aggregate", "average propane burned for each package", gas.groupby(a.package).mean()),
        case("aggregate", "how many ascents ended with a tipped landing?", a.landing.eq("tipped").sum()),
        case("aggregate", "total riders we took up from Oxbow", a.riders[field == "Oxbow"].sum()),
        case("aggregate", "number of distinct pilots who have flown a proposal package", a.pilot_no[a.package == "Proposal"].nunique()),
        case("aggregate", "90th percentile of minutes aloft", aloft.quantile(0.9)),
        case("aggregate", "what's the highest peak altitude reached from each launch field?", a.groupby("launch_field").peak_altitude_ft.max()),
        case("rank", "the 4 ascents that burned the most propane, most first", top(gas.set_axis(a.ascent_ref), 4), ordered=True, extra=None),
        case("rank", "which package has the shortest average time aloft?", top(-aloft.groupby(a.package).mean())),
        case("rank", "for every package, the launch field with the most riders in total", top_in_each(a.groupby(["package", "launch_field"]).riders.sum())),
        rows("filter", "champagne ascents with a dragged landing and fewer than 9 riders", a.ascent_ref[a.package.eq("Champagne") & a.landing.eq("dragged") & a.riders.lt(9)]),
        case("filter", "count the ascents where peak altitude wasn't recorded", a.peak_altitude_ft.isna().sum()),
        case("dates", "how many riders flew in August 2023?", a.riders[day.dt.month == 8].sum()),
        case("dates", "total propane burned each quarter, earliest first", list(gas.groupby(day.dt.quarter).sum()), ordered=True),
        case("dates", "average minutes aloft on Sundays", aloft[day.dt.dayofweek == 6].mean()),
        case("join", "total minutes aloft by pilot engagement type, skipping ascents with no matching pilot", ap.groupby("engagement").minutes_aloft.sum()),
        rows("join", "which pilots don't have a single ascent? give me their names", p.pilot[~p.pilot_no.isin(a.pilot_no)]),
        case("join", "how many ascents have a pilot_no that's missing from the pilots table?", (~a.pilot_no.isin(p.pilot_no)).sum()),
        case("join", "total riders carried by pilots licensed in NZ", ap.riders[ap.licensed_in == "New Zealand"].sum()),
        rows("derive", "give ascents a burn_rate column, propane burned per minute aloft", keys.assign(x=gas / aloft)),
        case("derive", "what percentage of all riders does each package account for?", a.groupby("package").riders.sum() / a.riders.sum() * 100),
        rows("clean", "in ascents, replace blank peak altitudes with the median peak altitude", keys.assign(x=a.peak_altitude_ft.fillna(a.peak_altitude_ft.median()))),
        rows("clean", "voucher_feed repeats some codes, keep only the latest synced line for each voucher code", lines.loc[feed.groupby("voucher_code").synced.idxmax()]),
        case("clean", "average face value across all the lines in voucher_feed", number(feed.face_value).mean()),
        rows("clean", "make reseller in voucher_feed all caps with no spaces around it", lines.assign(x=feed.reseller.str.strip().str.upper())),
        case("reshape", "turn flyable_days into long format: launch field, time slot, days", flyable_days.melt("launch_field")),
        case("reshape", "grid of total riders with launch fields down the side and packages across the top", a.pivot_table("riders", "launch_field", "package", "sum"), extra=1),
        case("follow-up", "now leave out the photography package", aloft[a.package != "Photography"].groupby(field).mean(), after="average minutes aloft per launch field"),
        case("follow-up", "swap the mean for the median", gas.groupby(a.landing).median(), after="mean propane burned for each type of landing"),
        case("unanswerable", "average wind speed at takeoff for each launch field", None),
        case("unanswerable", "which pilot gets the best reviews from riders?", None),
    ]  # fmt: skip
