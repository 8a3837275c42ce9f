# ruff: noqa: E501
"""Join keys are named differently on the two sides."""

import pandas as pd
from making import Draw, case, number, rows, top, top_in_each


def tables():
    """A group of commercial radio stations."""
    r, n = Draw(1213), 310
    brands = [
        f"{a} {b}"
        for a in ["Bluebird", "Copperfield", "Juniper", "Kestrel", "Nimbus", "Oakhurst", "Pinnacle", "Redwing"]
        for b in ["Direct", "Group", "Partners", "& Sons"]
    ]  # fmt: skip
    stations = ["Breeze", "Pulse", "Gold", "Metro"]
    return {
        "ad_spots": pd.DataFrame({"SpotID": range(52001, 52001 + n), "BookedBy": [f"A{i}" for i in r.choice([*range(10, 38), 77], n)], "AirDate": r.days("2025-01-01", 273, n), "RadioStation": r.choice(stations, n), "Daypart": r.choice(["Breakfast", "Midday", "Drivetime", "Evening", "Overnight"], n), "LengthSecs": r.choice([10, 20, 30, 45, 60], n), "Spot Fee": r.amounts(35, 690, n), "Listeners": r.gaps(r.randint(2000, 88000, n), 0.22), "Delivery": r.choice(["pre-recorded", "live read", "jingle"], n, p=[0.55, 0.25, 0.2])}),
        "advertisers": pd.DataFrame({"AdvertiserCode": [f"A{i}" for i in range(10, 42)], "Advertiser": r.permutation(brands), "Industry": r.choice(["Automotive", "Financial Services", "Home Improvement", "Travel"], 32), "SalesRep": r.choice(["Dimitri", "Farah", "Gwen", "Hollis"], 32)}),
        "audience_survey": pd.DataFrame([{"RadioStation": station, "AgeBand": band, "WeeklyReach": r.randint(80, 990) * 100} for station in stations for band in ["Under 25", "25 to 54", "Over 54"]]),
        "prize_winners": pd.DataFrame({"WinID": range(801, 837), "Caller": [f"caller{i}" for i in r.randint(1, 25, 36)], "Contest": r.untidy(["Mystery Voice", "Beat The Intro", "Cash Call"], 36), "PrizeValue": r.money("{:,.2f} USD", 50, 2600, 36), "Hometown": r.gaps(r.choice(["Dayton", "Akron", "Toledo"], 36), 0.25), "WonOn": r.days("2025-04-01", 120, 36)}),
    }  # fmt: skip


def cases(ad_spots, advertisers, audience_survey, prize_winners):
    s, a, p = ad_spots, advertisers, prize_winners
    fee, day, station, secs = s["Spot Fee"], s.AirDate, s.RadioStation, s.LengthSecs
    sa = s.merge(a, left_on="BookedBy", right_on="AdvertiserCode")
    return [
        case("aggregate", "sum of spot fees per daypart", fee.groupby(s.Daypart).sum()),
        case("aggregate", "How many live reads have we aired?", s.Delivery.eq("live read").sum()),
        case("aggregate", "median fee for a breakfast spot", fee[s.Daypart == "Breakfast"].median()),
        case("aggregate", "on how many separate dates did we air at least one spot?", day.nunique()),
        case("aggregate", "variance of the spot fee", fee.var()),
        case("aggregate", "lowest and highest spot fee at each station", fee.groupby(station).agg(["min", "max"])),
        case("rank", "two dayparts with the most seconds of advertising, biggest first", top(secs.groupby(s.Daypart).sum(), 2), ordered=True),
        case("rank", "Which station is cheapest going by average spot fee?", top(-fee.groupby(station).mean())),
        case("rank", "each station's top daypart by total fees", top_in_each(fee.groupby([station, s.Daypart]).sum())),
        rows("filter", "show drivetime spots on Pulse that ran 45 seconds or longer", s.SpotID[s.Daypart.eq("Drivetime") & station.eq("Pulse") & secs.ge(45)]),
        case("filter", "how many overnight spots are missing a listener figure?", (s.Daypart.eq("Overnight") & s.Listeners.isna()).sum()),
        case("dates", "total spot fees for Q2 2025", fee[day.dt.quarter == 2].sum()),
        case("dates", "seconds of ads aired month by month, oldest month first", list(secs.groupby(day.dt.month).sum()), ordered=True),
        case("dates", "average fee of the spots that went out on Sundays", fee[day.dt.dayofweek == 6].mean()),
        case("join", "spot fee totals by advertiser industry (leave out spots with no matching advertiser)", sa.groupby("Industry")["Spot Fee"].sum()),
        rows("join", "Which advertisers have yet to book a spot? I need their names.", a.Advertiser[~a.AdvertiserCode.isin(s.BookedBy)]),
        case("join", "how much in fees is on spots booked by a code that doesn't exist in advertisers?", fee[~s.BookedBy.isin(a.AdvertiserCode)].sum()),
        case("join", "number of spots booked by Farah's advertisers", sa.SalesRep.eq("Farah").sum()),
        rows("derive", "put the fee per second on ad_spots as a new column", s[["SpotID", "Daypart"]].assign(x=fee / secs)),
        case("derive", "for each station, the percent of its spots that are jingles", s.Delivery.eq("jingle").groupby(station).mean() * 100),
        rows("clean", "drop the prize_winners rows that have no hometown", p.dropna(subset="Hometown")[["WinID", "Caller"]]),
        rows("clean", "cut prize_winners down to one row per caller, keeping their latest win", p.sort_values("WonOn").drop_duplicates("Caller", keep="last")[["WinID", "Caller"]]),
        case("clean", "How much have we given away in prizes overall?", number(p.PrizeValue).sum()),
        rows("clean", "strip the padding from the contest names in prize_winners and put them in title case", p[["WinID", "Caller"]].assign(x=p.Contest.str.strip().str.title())),
        case("reshape", "spread audience_survey so each age band is a column of weekly reach, a row per station", audience_survey.pivot(index="RadioStation", columns="AgeBand", values="WeeklyReach"), extra=0),
        case("reshape", "grid of total spot fees with a row for each daypart and a column for each station", s.pivot_table("Spot Fee", "Daypart", "RadioStation", "sum"), extra=1),
        case("follow-up", "again without the overnight ones", s[s.Daypart != "Overnight"].groupby("RadioStation").size(), after="count spots per station"),
        case("follow-up", "sorry, I wanted the mean rather than the sum", fee.groupby(s.Delivery).mean(), after="total spot fee by delivery"),
        case("unanswerable", "most played song on Gold", None),
        case("unanswerable", "How much commission was each sales rep paid?", None),
    ]  # fmt: skip
