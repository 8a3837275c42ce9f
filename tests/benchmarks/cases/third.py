# ruff: noqa: E501
"""Join keys are named differently on the two sides."""

import pandas as pd
from making import Draw, case, number, rows, top, top_in_each


def tables():
    r, n = Draw(33), 300
    names = [
        f"{a} {b}"
        for a in ["Lena", "Ravi", "Joao", "Nora", "Yusuf"]
        for b in ["Berg", "Costa", "Idris", "Klein", "Marsh", "Ueda"]
    ]
    return {
        "translators": pd.DataFrame({"staff_no": range(101, 131), "translator_name": r.permutation(names), "office": r.choice(["Lisbon", "Riga", "Montreal"], 30), "grade": r.choice(["Junior", "Senior", "Lead"], 30), "years_experience": r.randint(1, 26, 30)}),
        "jobs": pd.DataFrame({"job_ref": [f"J{i}" for i in range(3001, 3001 + n)], "assigned_to": r.randint(105, 133, n), "language": r.choice(["German", "Japanese", "Polish", "Arabic", "Korean"], n), "subject": r.choice(["Legal", "Medical", "Marketing"], n), "delivered": r.days("2025-01-01", 365, n), "Word Count": r.randint(300, 14000, n), "billed": r.amounts(90, 2600, n), "review_score": r.gaps(r.amounts(5, 10, n, 1), 0.2)}),
        "headcount_plan": pd.DataFrame({"office": ["Lisbon", "Riga", "Montreal"]} | {season: r.randint(6, 30, 3) for season in ["Spring", "Summer", "Autumn", "Winter"]}),
        "expenses_dump": pd.DataFrame({"entry": range(1, 51), "receipt": [f"R{i}" for i in r.randint(600, 632, 50)], "Cost Type": r.untidy(["Travel", "Software", "Training", "Postage"], 50), "claimed": r.money("EUR {:,.2f}", 12, 2400, 50), "submitted": r.days("2025-01-01", 365, 50)}),
    }  # fmt: skip


def cases(translators, jobs, headcount_plan, expenses_dump):
    t, j, e, words = translators, jobs, expenses_dump, jobs["Word Count"]
    both = j.merge(t, left_on="assigned_to", right_on="staff_no")
    return [
        case("aggregate", "words translated per language", words.groupby(j.language).sum()),
        case("aggregate", "how many medical jobs have we had?", j.subject.eq("Medical").sum()),
        case("aggregate", "mean review rating on japanese jobs", j.review_score[j.language == "Japanese"].mean()),
        case("aggregate", "how many languages do the jobs cover", j.language.nunique()),
        case("aggregate", "smallest and largest amount billed for each subject", j.groupby("subject").billed.agg(["min", "max"])),
        case("aggregate", "std dev of word count", words.std()),
        case("rank", "3 languages with the lowest total billed, lowest first", top(-j.groupby("language").billed.sum(), 3), ordered=True),
        rows("rank", "which job had the most words?", top(words.set_axis(j.job_ref))),
        case("rank", "per language, which subject has the highest total billed", top_in_each(j.groupby(["language", "subject"]).billed.sum())),
        rows("filter", "polish legal jobs with at least 8000 words", j.job_ref[(j.language == "Polish") & (j.subject == "Legal") & (words >= 8000)]),
        case("filter", "number of jobs still lacking a review score", j.review_score.isna().sum()),
        case("dates", "how many words did we deliver in june 2025", words[j.delivered.dt.month == 6].sum()),
        case("dates", "total billed per quarter, chronological", list(j.billed.groupby(j.delivered.dt.quarter).sum()), ordered=True),
        case("dates", "count jobs delivered from 10 feb to 20 apr 2025 inclusive", j.delivered.between("2025-02-10", "2025-04-20").sum()),
        case("join", "total billed per office, ignoring jobs with an unknown translator", both.groupby("office").billed.sum()),
        rows("join", "name the translators with zero jobs", t.translator_name[~t.staff_no.isin(j.assigned_to)]),
        rows("join", "jobs assigned to someone who is not in translators", j.job_ref[~j.assigned_to.isin(t.staff_no)]),
        case("join", "total word count handled by senior grade translators", both["Word Count"][both.grade == "Senior"].sum()),
        rows("derive", "add with_vat to jobs, billed plus 23%", j[["job_ref", "language"]].assign(x=j.billed * 1.23)),
        case("derive", "billed per subject as a percentage of everything billed", j.groupby("subject").billed.sum() / j.billed.sum() * 100),
        rows("clean", "remove the jobs rows where review score is null", j.dropna()[["job_ref", "review_score"]]),
        rows("clean", "one row per receipt in expenses_dump, keeping the earliest submitted", e.sort_values("submitted").drop_duplicates("receipt")[["entry", "receipt"]]),
        case("clean", "average claimed across all entries in expenses_dump", number(e.claimed).mean()),
        rows("clean", "tidy cost type in expenses_dump: no padding, all lower case", e[["entry", "receipt"]].assign(x=e["Cost Type"].str.strip().str.lower())),
        case("reshape", "stack the season columns of headcount_plan so each office and season gets its own row", headcount_plan.melt("office"), extra=0),
        case("reshape", "matrix of total words, language in rows and subject in columns", j.pivot_table("Word Count", "language", "subject", "sum"), extra=1),
        case("follow-up", "leave out the marketing jobs", j[j.subject != "Marketing"].groupby("language").billed.sum(), after="sum billed for each language"),
        case("follow-up", "by subject instead", words.groupby(j.subject).mean(), after="average word count by language"),
        case("unanswerable", "how many jobs missed their deadline?", None),
        case("unanswerable", "translator count by gender", None),
    ]  # fmt: skip
