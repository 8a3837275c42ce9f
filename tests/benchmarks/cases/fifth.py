# ruff: noqa: E501
"""An island ferry operator."""

import pandas as pd
from making import Draw, case, number, rows, top, top_in_each


def tables():
    r, n = Draw(55), 340
    routes = ["Skerry", "Holm", "Longsound", "Tarbay", "Inchmore"]
    codes = [f"F{i}" for i in range(11, 23)]
    return {
        "crossings": pd.DataFrame({"CrossingId": range(70001, 70001 + n), "VesselCode": r.choice(codes[:10], n), "Route": r.choice(routes, n), "SailDate": r.days("2023-01-01", 365, n), "SeaState": r.choice(["Calm", "Choppy", "Rough"], n, p=[0.45, 0.35, 0.2]), "Passengers": r.randint(25, 420, n), "Cars": r.randint(2, 70, n), "FuelLitres": r.amounts(280, 1900, n, 1), "DelayMinutes": r.gaps(r.randint(0, 55, n), 0.15)}),
        "vessels": pd.DataFrame({"VesselCode": codes, "VesselName": ["Puffin", "Gannet", "Petrel", "Fulmar", "Tern", "Curlew", "Osprey", "Eider", "Skua", "Heron", "Dunlin", "Plover"], "Propulsion": r.permutation(["Diesel", "Hybrid", "Biofuel"] * 4), "YearBuilt": r.choice(range(1988, 2022), 12, replace=False), "Seats": r.choice(range(430, 700, 10), 12, replace=False)}),
        "fares": pd.DataFrame({"Route": routes, "Adult": r.amounts(12, 30, 5), "Child": r.amounts(4, 11, 5), "Senior": r.amounts(8, 18, 5)}),
        "claims": pd.DataFrame({"ClaimNo": range(301, 351), "Claimant": [f"{a} {b}" for a, b in zip(r.choice(["Ailsa", "Ewan", "Noor", "Pavel", "Greta"], 50), r.choice(["Muir", "Baird", "Kaur", "Olsen", "Quinn"], 50), strict=True)], "Cause": r.untidy(["Lost luggage", "Vehicle damage", "Missed connection", "Injury"], 50), "Payout": r.money("EUR {:,.2f}", 40, 2600, 50), "Handler": r.gaps(r.choice(["Isla", "Rory", "Femi"], 50), 0.2)}),
    }  # fmt: skip


def cases(crossings, vessels, fares, claims):
    c, k = crossings, claims
    cv, keys = c.merge(vessels, on="VesselCode"), c[["CrossingId", "Route"]]
    fuel = c.groupby("VesselCode").FuelLitres.sum()
    return [
        case("aggregate", "Could you tell me how many passengers we carried on each route?", c.groupby("Route").Passengers.sum()),
        case("aggregate", "longest delay in minutes, by sea state", c.groupby("SeaState").DelayMinutes.max()),
        case("aggregate", "On average, how much fuel does a Tarbay crossing burn?", c.FuelLitres[c.Route == "Tarbay"].mean()),
        case("aggregate", "90th percentile of fuel litres", c.FuelLitres.quantile(0.9)),
        case("aggregate", "min and max cars on a crossing for every route", c.groupby("Route").Cars.agg(["min", "max"])),
        case("aggregate", "How many times did F14 sail in choppy seas?", (c.VesselCode.eq("F14") & c.SeaState.eq("Choppy")).sum()),
        case("rank", "Please list the names of our four oldest vessels, starting with the oldest.", top(-vessels.set_index("VesselName").YearBuilt, 4), ordered=True, extra=None),
        case("rank", "route w/ the second highest total cars carried", top(c.groupby("Route").Cars.sum(), 2)[1:]),
        case("rank", "Route by route, which vessel code has used the most fuel in total?", top_in_each(c.groupby(["Route", "VesselCode"]).FuelLitres.sum())),
        rows("filter", "Holm or Skerry crossings with fewer than 60 passengers", c.CrossingId[c.Route.isin(["Holm", "Skerry"]) & (c.Passengers < 60)]),
        rows("filter", "I'd like to see the claims that nobody has been assigned to handle.", k.ClaimNo[k.Handler.isna()]),
        case("dates", "How many cars did we carry from 10 June to 20 July 2023, both days included?", c.Cars[c.SailDate.between("2023-06-10", "2023-07-20")].sum()),
        case("dates", "mean passengers per crossing for each calendar quarter, Q1 first", list(c.Passengers.groupby(c.SailDate.dt.quarter).mean()), ordered=True),
        case("dates", "days elapsed between the first and the last rough-sea crossing", (c.SailDate[c.SeaState == "Rough"].max() - c.SailDate[c.SeaState == "Rough"].min()).days),
        case("join", "What is the average fuel use per crossing for each type of propulsion?", cv.groupby("Propulsion").FuelLitres.mean()),
        rows("join", "Are any vessels absent from the crossings log? Give me their names.", vessels.VesselName[~vessels.VesselCode.isin(c.VesselCode)]),
        case("join", "total passengers carried by the Gannet", cv.Passengers[cv.VesselName == "Gannet"].sum()),
        rows("join", "attach the vessel name to every crossing", cv[["CrossingId", "VesselName"]]),
        rows("derive", "Please add a column Load to crossings that says 'heavy' when there are 40 or more cars and 'light' otherwise.", keys.assign(x=c.Cars.ge(40).map({True: "heavy", False: "light"}))),
        case("derive", "percentage (0-100) of crossings made in calm seas", c.SeaState.eq("Calm").mean() * 100),
        rows("clean", "Where DelayMinutes is empty in crossings, use the overall median delay instead.", keys.assign(x=c.DelayMinutes.fillna(c.DelayMinutes.median()))),
        rows("clean", "claims: convert Payout to a number", k[["ClaimNo", "Claimant"]].assign(x=number(k.Payout))),
        case("clean", "How many claims are for lost luggage? Note that the cause is typed inconsistently.", k.Cause.str.strip().str.lower().eq("lost luggage").sum()),
        rows("clean", "one row per claimant in claims, keeping their lowest claim number", k.drop_duplicates("Claimant")[["ClaimNo", "Claimant"]]),
        case("reshape", "Can you stack the fares table so that it has just three columns: route, ticket type and price?", fares.melt("Route"), extra=0),
        case("reshape", "grid of total passengers, a row per route and a column per sea state", c.pivot_table("Passengers", "Route", "SeaState", "sum"), extra=1),
        case("follow-up", "Thanks. Could I have the median instead?", c.groupby("Route").Cars.median(), after="What is the mean number of cars per crossing on each route?"),
        case("follow-up", "only those above 38000", fuel[fuel > 38000], after="total fuel litres by vessel code"),
        case("unanswerable", "Which captain has made the most crossings?", None),
        case("unanswerable", "bicycles carried per route", None),
    ]  # fmt: skip
