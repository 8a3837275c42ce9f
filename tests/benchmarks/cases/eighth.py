# ruff: noqa: E501
"""A translation agency."""

import pandas as pd
from making import Draw, case, number, rows, top, top_in_each


def tables():
    r, n = Draw(88), 280
    names = [
        f"{a} {b}"
        for a in ["Anouk", "Bruno", "Chiara", "Daisuke", "Edyta", "Farid"]
        for b in ["Keller", "Moura", "Tanaka", "Wojcik", "Yilmaz"]
    ]
    languages = ["German", "Japanese", "Polish", "Turkish", "Italian"]
    booked = r.days("2025-01-01", 334, n)
    return {
        "jobs": pd.DataFrame({"jobId": range(3001, 3001 + n), "assignedTo": r.randint(51, 80, n), "targetLanguage": r.choice(languages, n), "subjectArea": r.choice(["Legal", "Medical", "Marketing", "Technical"], n), "bookedDate": booked, "deliveredDate": booked + pd.to_timedelta(r.randint(1, 22, n), unit="D"), "wordCount": r.randint(200, 12000, n), "invoiceTotal": r.amounts(60, 2400, n), "qaScore": r.gaps(r.amounts(62, 100, n, 1), 0.16)}),
        "linguists": pd.DataFrame({"linguistId": range(53, 83), "linguistName": r.permutation(names), "contractType": r.choice(["Freelance", "Staff", "Partner"], 30), "baseCity": r.choice(["Lisbon", "Krakow", "Osaka", "Turin"], 30), "yearsExperience": r.randint(1, 28, 30)}),
        "rate_card": pd.DataFrame({"language": languages, "standard": r.amounts(0.08, 0.14, 5), "express": r.amounts(0.15, 0.21, 5), "certified": r.amounts(0.22, 0.3, 5)}),
        "enquiries": pd.DataFrame({"enquiryNo": range(801, 845), "contactPhone": [f"555-01{i}-{i * 7}" for i in r.randint(20, 48, 44)], "heardVia": r.untidy(["Referral", "Web search", "Trade fair", "Newsletter"], 44), "quotedPrice": r.money("€ {:,.2f}", 120, 5200, 44), "documentType": r.choice(["Contract", "Manual", "Brochure", "n/a", "-"], 44)}),
    }  # fmt: skip


def cases(jobs, linguists, rate_card, enquiries):
    j, people, e = jobs, linguists, enquiries
    jl, keys = j.merge(people, left_on="assignedTo", right_on="linguistId"), j[["jobId", "subjectArea"]]  # fmt: skip
    invoiced = j.groupby("targetLanguage").invoiceTotal.sum()
    return [
        case("aggregate", "How many words have we translated into each target language?", j.groupby("targetLanguage").wordCount.sum()),
        case("aggregate", "mean QA score, legal jobs", j.qaScore[j.subjectArea == "Legal"].mean()),
        case("aggregate", "Could you count the linguists based in each city?", people.groupby("baseCity").size()),
        case("aggregate", "smallest invoice total in each subject area", j.groupby("subjectArea").invoiceTotal.min()),
        case("aggregate", "I need the mean and the median word count side by side for every subject area.", j.groupby("subjectArea").wordCount.agg(["mean", "median"])),
        case("aggregate", "pearson r, qaScore vs wordCount", j.qaScore.corr(j.wordCount)),
        case("rank", "Please show the six longest jobs by word count, in descending order.", top(j.set_index("jobId").wordCount, 6), ordered=True, extra=None),
        case("rank", "subject area we get the fewest jobs in", top(-j.groupby("subjectArea").size())),
        case("rank", "In each target language, which job had the biggest invoice? Include the language and the job id.", top_in_each(j.set_index(["targetLanguage", "jobId"]).invoiceTotal), extra=None),
        rows("filter", "medical jobs scoring under 70 in QA, any language except German", j.jobId[j.subjectArea.eq("Medical") & j.qaScore.lt(70) & j.targetLanguage.ne("German")]),
        case("filter", "How many jobs were invoiced for more than the average invoice total?", j.invoiceTotal.gt(j.invoiceTotal.mean()).sum()),
        case("dates", "On average, how many calendar days pass between a job being booked and being delivered?", (j.deliveredDate - j.bookedDate).dt.days.mean()),
        case("dates", "word count summed over jobs booked before 1 May 2025", j.wordCount[j.bookedDate < "2025-05-01"].sum()),
        case("dates", "invoice totals summed by booking month, chronological", list(j.invoiceTotal.groupby(j.bookedDate.dt.month).sum()), ordered=True),
        case("join", "Can you compare the average QA score across contract types? Leave out jobs whose linguist we can't find.", jl.groupby("contractType").qaScore.mean()),
        rows("join", "linguists with zero jobs assigned, by name", people.linguistName[~people.linguistId.isin(j.assignedTo)]),
        case("join", "How much have we invoiced for work done by linguists with more than 15 years of experience?", jl.invoiceTotal[jl.yearsExperience > 15].sum()),
        case("join", "names of the 3 linguists with the most words in total, most first", top(jl.groupby("linguistName").wordCount.sum(), 3), ordered=True),
        rows("derive", "jobs needs a grossInvoice column, invoiceTotal plus 21% VAT", keys.assign(x=j.invoiceTotal * 1.21)),
        case("derive", "Out of everything we invoiced, what percentage came from Japanese jobs? Give it on a 0-100 scale.", invoiced["Japanese"] / invoiced.sum() * 100),
        rows("clean", "In enquiries, please replace the 'n/a' and '-' document types with 'Other'.", e[["enquiryNo"]].assign(x=e.documentType.replace(["n/a", "-"], "Other"))),
        case("clean", "how many enquiries were quoted over 3000 euros", number(e.quotedPrice).gt(3000).sum()),
        rows("clean", "Each phone number should appear only once in enquiries. Where it repeats, retain the row with the highest enquiry number.", e.drop_duplicates("contactPhone", keep="last")[["enquiryNo", "contactPhone"]]),
        case("clean", "enquiry count per heardVia, after lowercasing it and removing the outer whitespace", e.groupby(e.heardVia.str.strip().str.lower()).size()),
        case("reshape", "Could you turn the rate card into a tall table of language, service level and rate?", rate_card.melt("language"), extra=0),
        case("reshape", "summed invoiceTotal, subject areas down, target languages across", j.pivot_table("invoiceTotal", "subjectArea", "targetLanguage", "sum"), extra=1),
        case("follow-up", "sort that low to high", invoiced.sort_values(), after="sum invoiceTotal for each target language", ordered=True),
        case("follow-up", "Could you break that down by subject area?", j[j.targetLanguage == "Polish"].groupby("subjectArea").size(), after="How many Polish jobs have we done?"),
        case("unanswerable", "Which university did most of our linguists graduate from?", None),
        case("unanswerable", "number of revision rounds per job", None),
    ]  # fmt: skip
