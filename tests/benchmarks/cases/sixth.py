# ruff: noqa: E501
"""An industrial laundry."""

import pandas as pd
from making import Draw, case, number, rows, top, top_in_each


def tables():
    r, n = Draw(66), 290
    names = [
        f"{a} {b}"
        for a in ["Alder", "Beacon", "Cedar", "Drayton", "Elmwood", "Foxley", "Granby"]
        for b in ["House", "Court", "Lodge", "Place"]
    ]
    washers = ["W1", "W2", "W3", "W4", "W5", "W6"]
    return {
        "wash_loads": pd.DataFrame({"Load No": range(9001, 9001 + n), "Client": r.randint(401, 428, n), "Washer": r.choice(washers, n), "Linen Type": r.choice(["Sheets", "Towels", "Uniforms", "Tablecloths"], n), "Shift": r.choice(["Early", "Late", "Night"], n), "Washed On": r.days("2024-07-01", 365, n), "Dry Weight (kg)": r.amounts(18, 140, n, 1), "Water (L)": r.randint(250, 1500, n), "Rejected Pieces": r.gaps(r.randint(0, 14, n), 0.18)}),
        "accounts": pd.DataFrame({"Account No": range(403, 431), "Account Name": r.permutation(names), "Sector": r.choice(["Hospitality", "Healthcare", "Education"], 28), "Rate per kg": r.amounts(0.9, 2.4, 28)}),
        "meter_readings": pd.DataFrame([{"Washer": washer, "Utility": utility, "Usage": r.randint(900, 9000)} for washer in washers for utility in ["Gas", "Electricity", "Steam"]]),
        "repair_log": pd.DataFrame({"Ticket": [f"RP-{i}" for i in range(510, 552)], "Fault": r.untidy(["Drum bearing", "Door seal", "Drain pump", "Heater"], 42), "Engineer": r.gaps(r.choice(["Marsh", "Ito", "Banerjee"], 42), 0.2), "Repair Cost": r.money("${:,.2f}", 90, 3200, 42), "Downtime": [f"{hours} hrs" for hours in r.randint(1, 40, 42)]}).pipe(lambda log: pd.concat([log, log.iloc[[3, 11, 17, 30, 38]]]).sort_index().reset_index(drop=True)),
    }  # fmt: skip


def cases(wash_loads, accounts, meter_readings, repair_log):
    w, a, log = wash_loads, accounts, repair_log
    kg, water, linen, day = w["Dry Weight (kg)"], w["Water (L)"], w["Linen Type"], w["Washed On"]
    wa, keys = w.merge(a, left_on="Client", right_on="Account No"), w[["Load No", "Washer"]]
    return [
        case("aggregate", "load count by shift", w.groupby("Shift").size()),
        case("aggregate", "How many kilos of towels have we washed altogether?", kg[linen == "Towels"].sum()),
        case("aggregate", "For each washer, I need the number of unique clients whose loads it has run.", w.groupby("Washer").Client.nunique()),
        case("aggregate", "mean water per load by shift and linen type, one row per combination", water.groupby([w.Shift, linen]).mean()),
        case("aggregate", "What's the gap in kg between our heaviest load and our lightest?", kg.max() - kg.min()),
        case("aggregate", "std dev of dry weight within each linen type", kg.groupby(linen).std()),
        case("rank", "Which washer gets used for the greatest number of loads?", top(w.groupby("Washer").size())),
        case("rank", "3 lightest loads, lightest first", top(-kg.set_axis(w["Load No"]), 3), ordered=True, extra=None),
        case("rank", "Within each sector, please name the account that pays the highest rate per kg.", top_in_each(a.set_index(["Sector", "Account Name"])["Rate per kg"])),
        rows("filter", "Could you pull up the night shift loads that had at least 11 rejected pieces, leaving out uniforms?", w["Load No"][w.Shift.eq("Night") & w["Rejected Pieces"].ge(11) & linen.ne("Uniforms")]),
        rows("filter", "accounts with Lodge in the name", a["Account Name"][a["Account Name"].str.contains("Lodge")]),
        case("dates", "kg washed per calendar year", kg.groupby(day.dt.year).sum()),
        rows("dates", "Please show me the loads washed in the first seven days of February 2025.", w["Load No"][day.between("2025-02-01", "2025-02-07")]),
        case("dates", "total litres of water used on Fridays", water[day.dt.dayofweek == 4].sum()),
        case("join", "How much dry weight did we wash for each sector? Ignore loads that don't match an account.", wa.groupby("Sector")["Dry Weight (kg)"].sum()),
        case("join", "# of loads whose client number has no entry in accounts", (~w.Client.isin(a["Account No"])).sum()),
        case("join", "What is the name of the account we've washed the most kilos for?", top(wa.groupby("Account Name")["Dry Weight (kg)"].sum())),
        case("join", "total billing = dry weight x the account's rate per kg, summed over all loads that have an account", (wa["Dry Weight (kg)"] * wa["Rate per kg"]).sum()),
        rows("derive", "new col on wash_loads: weight in pounds (kg * 2.2046)", keys.assign(x=kg * 2.2046)),
        case("derive", "For every washer, work out its total water divided by its total dry weight.", (water.groupby(w.Washer).sum() / kg.groupby(w.Washer).sum())),
        rows("clean", "Some rows in the repair log were entered twice. Please remove the exact duplicates.", log.drop_duplicates()[["Ticket", "Repair Cost"]]),
        rows("clean", "repair_log: label missing engineers 'Unknown'", log[["Ticket"]].assign(x=log.Engineer.fillna("Unknown"))),
        case("clean", "How many distinct faults appear in the repair log once you disregard capitalisation and stray spaces?", log.Fault.str.strip().str.lower().nunique()),
        rows("clean", "drop the 'hrs' from Downtime in repair_log so it's an integer column", log[["Ticket"]].assign(x=number(log.Downtime))),
        case("reshape", "meter_readings to wide: one line per washer, each utility's usage in its own column", meter_readings.pivot(index="Washer", columns="Utility", values="Usage"), extra=0),
        case("reshape", "Would you build a table of average dry weight with linen types as the rows and shifts as the columns?", w.pivot_table("Dry Weight (kg)", "Linen Type", "Shift", "mean"), extra=1),
        case("follow-up", "by linen type instead", water.groupby(linen).sum(), after="total water by washer"),
        case("follow-up", "And how many of those were on the late shift?", (kg.gt(100) & w.Shift.eq("Late")).sum(), after="Show me the loads heavier than 100 kg."),
        case("unanswerable", "avg wash temperature for sheets", None),
        case("unanswerable", "Can you tell me which accounts are behind on their payments?", None),
    ]  # fmt: skip
