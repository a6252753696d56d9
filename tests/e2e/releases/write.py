"""Write a project's store with the installed version: python -m tests.e2e.releases.write ARCHIVE

Run it once on each released commit, and add the archive to this folder. Never write an archive again.
"""

import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from tests import loans, logins
from tests.project import Project


def write_loans(folder):
    """Calm days, a feed fault, lasting drift with worse outcomes, and a rejected file."""

    def day(make, number):
        rows = make(300, number, f"2026-03-{number:02}")
        return rows.assign(id=[f"{number}-{row}" for row in range(len(rows))])

    project = Project(folder, "loans.yaml")
    loans.loans(1500, 101).to_csv(folder / "train.csv", index=False)
    loans.loans(1000, 102).to_csv(folder / "holdout.csv", index=False)
    settings = {"id": "id", "time": "at", "slices": "job", "labels": "outcomes/*", "reasons": {"records": 3}}
    project.configure(model="loans_model:risk", notify={"env": "UNSET_URL"}, **settings).ssa("baseline")

    days = [day(loans.drifted if number > 3 else loans.loans, number) for number in range(1, 7)]
    days[1] = loans.with_blanks(days[1])
    days[4].loc[0, "debt"] = 98_765
    days[5]["bad"] = days[5]["bad"].sample(frac=1, random_state=0).to_numpy()
    for number, rows in enumerate(days, 1):
        project.deliver(f"{number}.csv", rows.drop(columns="bad"))
        project.tell(f"{number}.csv", rows[["id", "bad"]])
    project.deliver("bad.csv", day(loans.loans, 9).assign(debt="a secret"))
    project.run("--cadence", "monthly", status=1)
    project.ssa("evaluate")
    [refresh] = [number for number, kind in project.alerts("id", "kind") if kind == "refresh"]
    project.ssa("alerts", "--ack", refresh, "--why", "Retraining next week")


def write_logins(folder):
    """A detector that is a model input and raises alerts."""
    project = Project(folder, "logins.yaml")
    logins.logins(600, 100, days=6).to_csv(folder / "logins.csv", index=False)
    logins.MANAGERS.to_csv(folder / "staff.csv", index=False)
    burst = logins.DETECTORS["burst"] | {"input": True, "alert": {"critical": 0.3}}
    project.settings = {"name": "logins", "model": "logins_model:risk", "training": "logins.csv"}
    project.configure(
        batches="events/*",
        id="event",
        time="ts",
        ignore=["user", "account", "failed"],
        detectors=logins.DETECTORS | {"burst": burst},
        side_tables={"managers": "staff.csv"},
        reasons={"records": 3},
    ).ssa("baseline")
    (folder / "events").mkdir()
    events = logins.logins(360, 1, days=3)
    for day, rows in events.groupby(events["ts"].dt.date):
        rows.to_csv(folder / "events" / f"{day}.csv", index=False)
    project.run()


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    os.environ |= {"SSA_USER": "tester", "PREFECT_API_URL": ""}
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(sys.argv[1], "x:xz") as archive:
        folder = Path(scratch)
        shutil.copy(loans.__file__, folder / "loans_model.py")
        shutil.copy(logins.__file__, folder / "logins_model.py")
        write_loans(folder)
        write_logins(folder)
        for derived in "ssa-data/dashboard", "__pycache__":
            shutil.rmtree(folder / derived, ignore_errors=True)
        archive.add(folder, ".", filter=anonymous)
