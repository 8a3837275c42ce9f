# ruff: noqa: E501
"""Join keys are named differently on the two sides."""

import pandas as pd
from making import Draw, case, number, rows, top, top_in_each


def tables():
    """A borough's sports centres."""
    r, n = Draw(110), 280
    clubs = [
        f"{a} {b}"
        for a in ["Kingsway", "Larkhill", "Millbrook", "Newgate", "Oakfield", "Priory", "Quayside"]
        for b in ["Rovers", "Swifts", "Comets", "Falcons", "Titans"]
    ]
    venues = ["Riverside", "Highgate", "Parkview", "Broadmead"]
    return {
        "hall_hires": pd.DataFrame({"HireRef": [f"H{i}" for i in range(4100, 4100 + n)], "HiredBy": r.choice([*range(21, 51), 88], n), "HireDate": r.days("2025-01-01", 365, n), "Venue": r.choice(venues, n), "Sport": r.choice(["Badminton", "Netball", "Futsal", "Judo", "Volleyball"], n), "HoursBooked": r.randint(1, 6, n), "Attendees": r.randint(4, 61, n), "Hire Income": r.amounts(22, 260, n), "FeedbackStars": r.gaps(r.randint(1, 6, n), 0.3), "BookedVia": r.choice(["online", "phone", "reception"], n, p=[0.55, 0.25, 0.2])}),
        "clubs": pd.DataFrame({"ClubNo": range(21, 56), "ClubTitle": r.permutation(clubs), "AgeGroup": r.choice(["Under 18", "Open Age", "Over 60"], 35), "Ward": r.choice(["Saint Andrews", "Castle", "Abbey", "Old Harbour"], 35)}),
        "pool_footfall": pd.DataFrame({"Venue": venues} | {slot: r.randint(1500, 9000, 4) for slot in ["Morning", "Lunchtime", "Afternoon", "Evening"]}),
        "grant_bids": pd.DataFrame({"BidNo": range(61, 93), "Applicant": [f"coach{i}@example.org" for i in r.randint(1, 17, 32)], "Purpose": r.untidy(["Equipment", "Coaching", "Travel", "Outreach"], 32), "SumRequested": r.money("£{:,.0f}", 300, 6500, 32), "LodgedOn": r.days("2025-04-01", 80, 32)}),
    }  # fmt: skip


def cases(hall_hires, clubs, pool_footfall, grant_bids):
    h, c, g = hall_hires, clubs, grant_bids
    income, day, stars = h["Hire Income"], h.HireDate, h.FeedbackStars
    hc, keys = h.merge(c, left_on="HiredBy", right_on="ClubNo"), h[["HireRef", "BookedVia"]]
    return [
        case("aggregate", "average attendees per hire for each sport", h.groupby("Sport").Attendees.mean()),
        case("aggregate", "how much hire income came from phone bookings?", income[h.BookedVia == "phone"].sum()),
        case("aggregate", "median hire income at parkview", income[h.Venue == "Parkview"].median()),
        case("aggregate", "number of distinct club numbers on judo hires", h.HiredBy[h.Sport == "Judo"].nunique()),
        case("aggregate", "smallest and largest hire income at each venue", income.groupby(h.Venue).agg(["min", "max"])),
        case("aggregate", "how strongly do attendees and hours booked correlate?", h.Attendees.corr(h.HoursBooked)),
        case("rank", "the 3 sports with the most hours booked in total, most first", top(h.groupby("Sport").HoursBooked.sum(), 3), ordered=True),
        case("rank", "which venue has the worst average feedback stars?", top(-stars.groupby(h.Venue).mean())),
        case("rank", "at each venue, which sport drew the most attendees altogether?", top_in_each(h.groupby(["Venue", "Sport"]).Attendees.sum())),
        rows("filter", "show netball hires booked online that had fewer than 20 attendees", h.HireRef[h.Sport.eq("Netball") & h.BookedVia.eq("online") & h.Attendees.lt(20)]),
        case("filter", "count the highgate hires where feedback stars is missing", (h.Venue.eq("Highgate") & stars.isna()).sum()),
        case("dates", "total hours booked in the second quarter of 2025", h.HoursBooked[day.between("2025-04-01", "2025-06-30")].sum()),
        case("dates", "monthly hire income totals, January through December", income.groupby(day.dt.month).sum().tolist(), ordered=True),
        case("dates", "how many hires fell on weekdays, Monday to Friday?", day.dt.dayofweek.lt(5).sum()),
        case("join", "break down total hire income by the club's age group", hc.groupby("AgeGroup")["Hire Income"].sum()),
        rows("join", "titles of the clubs that haven't hired a hall even once", c.ClubTitle[~c.ClubNo.isin(h.HiredBy)]),
        rows("join", "find the hires made under a club number we don't have in clubs", h.HireRef[~h.HiredBy.isin(c.ClubNo)]),
        case("join", "how many hires were made by clubs from St Andrews ward?", hc.Ward.eq("Saint Andrews").sum()),
        rows("derive", "put a PersonHours column on hall_hires, attendees times hours booked", keys.assign(x=h.Attendees * h.HoursBooked)),
        case("derive", "out of all hours booked, what percentage does each sport account for?", h.groupby("Sport").HoursBooked.sum() / h.HoursBooked.sum() * 100),
        rows("clean", "replace blank feedback stars in hall_hires with the median of that column", keys.assign(x=stars.fillna(stars.median()))),
        rows("clean", "some applicants are in grant_bids more than once, keep only the earliest lodged bid from each", g.sort_values("LodgedOn").drop_duplicates("Applicant")[["BidNo", "Applicant"]]),
        case("clean", "how much money do all the grant bids ask for combined?", number(g.SumRequested).sum()),
        rows("clean", "tidy Purpose in grant_bids: strip the extra spaces and use title case", g[["BidNo", "Applicant"]].assign(x=g.Purpose.str.strip().str.title())),
        case("reshape", "stack the time of day columns in pool_footfall so each venue and time of day gets its own row", pool_footfall.melt("Venue"), extra=0),
        case("reshape", "crosstab of the number of hires, a row for each sport and a column for each venue", pd.crosstab(h.Sport, h.Venue), extra=1),
        case("follow-up", "again, for badminton only", h[h.Sport == "Badminton"].groupby("Venue").HoursBooked.sum(), after="total hours booked at each venue"),
        case("follow-up", "keep only the lowest three", income.groupby(h.Sport).sum().pipe(lambda sums: sums[top(-sums, 3)]), after="total hire income for each sport"),
        case("unanswerable", "how much did each venue spend on heating?", None),
        case("unanswerable", "what share of attendees were women?", None),
    ]  # fmt: skip
