"""Write two suites of analysts' requests: `seen`, to develop on, and `unseen`, held back.

usage: python tests/benchmarks/cases FOLDER

The tables and questions are model-written, and the answers are computed in pandas. Each module is
one made-up business. A change that is made for a failure in `unseen` needs new modules to be
measured on.
"""

import argparse
import json
from importlib import import_module
from pathlib import Path

SUITES = {
    "seen": [
        *("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"),
        *("ninth", "tenth", "eleventh", "twelfth", "thirteenth", "fourteenth"),
    ],
    "unseen": ["fifteenth", "sixteenth"],
}


def write(suite, names):
    lines = []
    for name in names:
        business = import_module(name)
        tables = business.tables()
        folder = suite / "tables" / name
        folder.mkdir(parents=True, exist_ok=True)
        for table, frame in tables.items():
            frame.to_parquet(folder / f"{table}.parquet", index=False)
        for number, case in enumerate(business.cases(**tables)):
            lines.append(
                json.dumps({"id": f"{name}-{number}", "db": name} | case, allow_nan=False) + "\n"
            )
    (suite / "cases.jsonl").write_text("".join(lines), encoding="utf-8")
    print(f"{suite}: {len(lines)} cases")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    target = parser.parse_args().folder
    for suite, names in SUITES.items():
        write(target / suite, names)
