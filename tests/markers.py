"""A loan book with marker values in it: words with "zq", and seven-digit numbers that start with 7654."""

import re

import numpy as np

from tests.loans import loans, risk
from tests.project import Project

MARKER = re.compile(r"zq\w*|(?<![\w.,])7,?6,?5,?4,?\d,?\d,?\d\b", re.IGNORECASE)
BURST = {"kind": "burst", "per": "user", "rules": [{"at_least": 3, "within": "1 hour", "score": 0.7}]}
DETECTORS = {"busy": BURST | {"alert": 0.5}}


def model(frame):
    if (poisoned := frame["note"].astype(str).str.startswith("zqpoison")).any():
        raise ValueError(f"could not convert {frame['note'][poisoned].iloc[0]!r}")
    usual = risk(frame.assign(age=frame["age"].clip(upper=9999)))
    return usual * np.where(frame["note"].astype(str) < "zqnote5", 1, 0.6)


def book(rows, seed, day):
    """Its ids, entities and free text are markers."""
    frame, rng = loans(rows, seed, day), np.random.default_rng(seed)
    notes = [f"zqnote{n}" for n in rng.integers(10**9, 10**10, rows)]
    return frame.assign(key=[f"zqkey{seed}_{n}" for n in range(rows)], user="zquser", note=notes, loan=0)


def start(folder, rows=1500, **settings):
    training, project = book(rows, 1, "2026-01-01"), Project(folder)
    training.loc[0, ["job", "debt", "loan"]] = "zqastronaut", 7_654_321, 7_654_322
    training.loc[1, "noise"] = -7_654_323
    training.to_csv(folder / "train.csv", index=False)
    book(1000, 2, "2026-02-01").to_csv(folder / "holdout.csv", index=False)
    roles = {"id": "key", "time": "at", "ignore": ["user"], "labels": "outcomes/*"}
    project.configure(model=f"{__name__}:model", **roles | settings).ssa("baseline")
    return project


def plant(project):
    """Deliver a marker by each route."""
    days = [book(400, day, f"2026-03-{day:02}") for day in range(3, 11)]
    days[0].loc[:199, "job"] = [f"zq{n}@example.com" for n in range(200)]
    days[1].loc[:299, "job"] = "pilot"
    days[1].loc[300:, "job"] = [f"{'az'[n % 2]}zq{n}@example.com" for n in range(100)]
    days[2].loc[:299, "age"], days[2].loc[300, "age"] = 9999, 7_654_324
    days[3]["debt"] = 7_654_400 + np.arange(400)
    days[4]["note"] = "zqa" + days[4]["note"]  # all in one pool
    days[5].loc[:39, ["age", "job"]] = 9999, "nurse"
    days[6] = days[6].astype({"debt": str})
    days[6].loc[7, "debt"] = "zqcell"
    days[7].loc[7, "note"] = "zqpoison"
    days.append(book(1, 11, "2026-02-20").assign(job="zqastronaut"))
    for number, rows in enumerate(days):
        project.deliver(f"{number}.csv", rows)
    book(50, 20, "2026-03-20").to_csv(project.folder / "incoming/headless.csv", index=False, header=False)
    (project.folder / "incoming/lines.jsonl").write_text("zqline")
    project.tell("odd.csv", days[0][["key"]].assign(bad="zqoutcome"))
