"""What the dashboard's files say, and how they are kept whole and current."""

import re
import subprocess
import sys
from pathlib import Path

import ssa
from ssa.report import dashboard, paths
from ssa.store.database import Store
from tests.loans import drifted, loans, risk
from tests.project import Project


def pages(project):
    folder = project.folder / "ssa-data/dashboard"
    return {p.relative_to(folder).as_posix(): p.read_text(encoding="utf-8") for p in folder.rglob("*.html")}


def said(project, page="index.html"):
    return " ".join(re.sub(r"<style>.*</style>|<[^>]*>", " ", pages(project)[page], flags=re.DOTALL).split())


def rebuilt(project):
    assert Path(project.json("report")["dashboard"]).is_file()
    return pages(project)


def test_the_overview_follows_a_monitor_through_an_incident(project):
    project.start(time="at")
    assert "No batch yet" in said(project)
    assert project.rows("SELECT status, open_alerts FROM latest_status") == [("pending", 0)]
    days = [(loans, 5, "Too few rows to judge"), (loans, 400, "No action needed"), (drifted, 400, "Act now")]
    for day, (make, rows, headline) in enumerate(days, 1):
        project.deliver(f"{day}.csv", make(rows, day, f"2026-03-0{day}"))
        project.run()
        assert f"loans {'✓' if day == 2 else '?' if day == 1 else '✕'} {headline}" in said(project)
    assert "Next step" in said(project)
    assert "Not judged yet" in said(project)
    assert project.rows("SELECT batch, status, severity FROM latest_status") == [
        ("2026-03-03", "critical", "critical")
    ]
    for (alert,) in project.rows("SELECT id FROM open_alerts"):
        project.ssa("alerts", "--ack", alert)
    assert "Being handled" in said(project)

    with Store.open(project.folder / "ssa-data", "loans") as store:
        facts = {"kind": "novel", "severity": "critical", "state": "open", "message": "No file came."}
        store.insert("alerts", [facts], id=9, cause_id=9, opened_at=store.now, points=["No file came."])
    project.ssa("report")
    assert re.search("Act now.*Novel.*No file came", said(project))


def test_a_run_redraws_what_changed_and_removes_what_is_gone(project, monkeypatch):
    project.start(time="at")
    for day in 1, 2, 3:
        project.deliver(f"{day}.csv", loans(300, day, f"2026-03-0{day}"))
    project.run()
    written, put = [], dashboard._put
    monkeypatch.setattr(dashboard, "_put", lambda *given: (written.append(given[1]), put(*given)))
    project.run()
    assert written == []
    project.deliver("4.csv", loans(300, 4, "2026-03-04"))
    project.run()
    assert {path.removeprefix("monitors/") for path in written} - {dashboard.RECORD} == {
        "index.html",
        "loans/index.html",
        "loans/batch-1-2026-03-03.html",  # for its link to the next
        "loans/batch-1-2026-03-04.html",
    }
    project.deliver("2.csv", loans(300, 2, "2025-03-02"))  # it mends its dates
    project.deliver("5.csv", loans(30_000, 5, "2026-02-27"))
    project.run()
    drawn = pages(project)
    assert "monitors/loans/batch-1-2026-03-02.html" not in drawn
    small, large = (len(drawn[f"monitors/loans/batch-1-2026-{day}.html"]) for day in ["03-01", "02-27"])
    assert large < 1.2 * small
    assert drawn == rebuilt(project)


def test_drawings_that_are_killed_or_overlap_end_whole(project):
    project.start().deliver("a.csv", drifted(300))
    project.run("--cadence", "monthly")
    whole, store = pages(project), project.folder / "ssa-data"
    code = """
import os, pathlib, sys
from ssa.report import dashboard
left, write = [int(sys.argv[2])], pathlib.Path.write_bytes
def dying(path, content):
    left[0] -= 1
    write(path, content if left[0] else content[:9])
    left[0] or os.kill(os.getpid(), 9)
pathlib.Path.write_bytes = dying
dashboard.write(pathlib.Path(sys.argv[1]), rebuild=left[0] > 0)
assert not {"pandas", "plotly"} & sys.modules.keys()
"""

    def start(write):
        return subprocess.Popen([sys.executable, "-c", code, store, str(write)])

    assert [start(write).wait() for write in (1, 5)] == [-9, -9]
    assert pages(project) == whole
    (store / "dashboard/monitors/loans/model-1.html").unlink()
    assert [run.wait() for run in (start(-1), start(-1))] == [0, 0]
    assert pages(project) == whole


def test_a_full_disk_fails_the_run_and_the_next_one_draws(project, monkeypatch):
    project.start().deliver("a.csv", drifted(300))
    write = Path.write_bytes

    def full(path, content):
        if b"Act now" in content:
            raise OSError(28, "No space left on device")
        return write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", full)
        assert "No space left" in project.ssa("run", status=1).stderr
    project.run()
    assert "Act now" in said(project)
    assert pages(project) == rebuilt(project)


def test_pages_hold_nothing_of_a_single_record(tmp_path):
    def book(rows, seed, day):
        return loans(rows, seed, day).assign(key=[f"SECRET{n}" for n in range(rows)], user="SECRET")

    project = Project(tmp_path)
    for name, seed in ("train.csv", 1), ("holdout.csv", 2):
        book(1000, seed, "2026-01-01").to_csv(tmp_path / name, index=False)
    burst = {"kind": "burst", "per": "user", "rules": [{"at_least": 3, "within": "1 hour", "score": 0.7}]}
    project.configure(id="key", time="at", ignore=["user"], detectors={"busy": burst | {"alert": 0.5}})
    project.ssa("baseline")
    project.deliver("a.csv", book(300, 3, "2026-03-01"))
    project.deliver("b.csv", book(300, 4, "2026-03-02").assign(debt="SECRET"))
    project.deliver("c.csv", book(300, 5, "2026-03-03").assign(noise=[7654321, *[0.5] * 299]))
    (tmp_path / "incoming/d.jsonl").write_text("SECRET")
    project.run("--cadence", "monthly", status=1)
    project.ssa("alerts", "--ack", 1)
    assert {"detector", "schema"} <= {kind for (kind,) in project.alerts("kind")}
    assert [path for path, html in pages(project).items() if re.search("SECRET|7,654,321", html)] == []
    for page, hits in ("batch-1-2026-03-01", 300), ("review-1-2026-03", 600):
        assert f"busy 3 or more within 1 hour {hits} {hits}" in said(project, f"monitors/loans/{page}.html")


def test_names_give_safe_and_distinct_paths():
    names = ["a", "A", "a.", "con", "../a", "https://example.invalid/a?b#c", "é", "x" * 300, "x" * 301]
    slugs = [paths.monitor(name).removeprefix("monitors/") for name in names]
    assert len(set(slugs) - {"con"}) == len(names)
    assert all(re.fullmatch(r"[a-z0-9_-]{1,60}", name) for name in slugs)


def test_a_review_leads_with_what_is_unresolved(project):
    project.start(time="at")
    for month in 2, 3, 4:
        project.deliver(f"{month}.csv", loans(400, month, f"2026-0{month}-01"))
    project.run("--cadence", "monthly")
    with Store.open(project.folder / "ssa-data", "loans") as store:
        facts = {"kind": "refresh", "severity": "critical", "state": "open", "batches": ["2026-03"]}
        store.insert(
            "alerts", [facts], id=9, cause_id=9, baseline=1, points=["It fell."], opened_at=store.now
        )
    project.ssa("report")
    before, during, after = (said(project, f"monitors/loans/review-1-2026-0{n}.html") for n in (2, 3, 4))
    assert "Conclusion ✓ OK No alert" in before
    for review in during, after:
        assert re.search("Conclusion ✕ Critical The model needs a refresh.*It fell.*Drift over", review)
    assert re.search("Act now.*It fell.*Latest batch ✓ OK", said(project))


def test_normal_variation_and_unsure_outcomes_are_named(project):
    project.start(time="at").deliver("a.csv", loans(400, 1, "2026-03-01"))
    project.run("--cadence", "monthly")
    project.ssa("evaluate")
    with Store.open(project.folder / "ssa-data", "loans") as store:
        store.change("UPDATE drift SET unusual = if(variable = 'debt', 1, 1.1)")
        store.change("UPDATE evaluations SET status = 'insufficient', rule = 'worse_not_sure'")
    project.ssa("report")
    assert said(project, "monitors/loans/review-1-2026-03.html").count("Within training's normal") == 1
    assert "left pale" in said(project, "monitors/loans/index.html")
    assert "Outcomes ? Worse, not sure" in said(project)


def test_results_display_in_a_notebook():
    name = {"noise": "<script>"}
    baseline = ssa.Baseline.fit(loans(1000).rename(columns=name), model=risk, target="bad")
    result = baseline.compare(drifted(500).rename(columns=name))
    assert isinstance(result, ssa.Comparison)
    for html, expected in (baseline._repr_html_(), "Watched"), (result._repr_html_(), "Next step"):
        assert expected in html
        assert "&lt;script&gt;" in html
        assert not re.search(r"<script|\bnan\b", html)
    assert "Too few rows" in baseline.compare(loans(3).rename(columns=name))._repr_html_()
