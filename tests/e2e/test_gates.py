"""Gates for CI give the same answer on a retry, and what is unknown does not pass."""

import pandas as pd

from ssa import Monitor
from tests.loans import drifted, loans, risk


def twice(project, command, *arguments, status):
    """What the retry says on stderr."""
    arguments += ("--must-win",) if command == "challenge" else ("--fail-on", "critical")
    project.ssa(command, *arguments, status=status)
    return project.ssa(command, *arguments, status=status).stderr


def four_times_worse(frame):
    return (risk(frame) * 4).clip(upper=0.99)


def test_run_answers_for_the_batches_that_it_judged_last(project):
    project.start()
    assert "nothing is judged" in twice(project, "run", status=4)
    project.deliver("a.csv", drifted(300))
    project.deliver("b.csv", loans(300))
    assert "The gate fails on incoming/a.csv." in twice(project, "run", status=3)
    project.deliver("c.csv", loans(300, 1))
    twice(project, "run", status=0)
    drifted(300).to_parquet(copy := project.folder / "copy.parquet")
    twice(project, "run", copy, status=3)
    project.deliver("d.csv", loans(80, 2))
    project.deliver("e.csv", loans(300, 3))
    assert "too few rows to be sure of incoming/d.csv." in twice(project, "run", status=4)
    project.ssa("run")


def test_a_rejected_file_fails_the_gate_until_it_is_gone(project):
    project.start().deliver("a.csv", loans(300))
    project.deliver("b.csv", loans(300).drop(columns="debt"))
    assert "mended or removed: incoming/b.csv" in twice(project, "run", status=1)
    project.ssa("run", project.folder / "incoming/a.csv", "--fail-on", "critical")
    (project.folder / "incoming/b.csv").unlink()
    project.ssa("run", "--fail-on", "critical")


def test_a_whole_job_can_be_retried(project):
    project.start(time="at", id="ref", labels="outcomes/*")

    def deliver(day, rows):
        rows = rows.assign(ref=range(day * 10_000, day * 10_000 + len(rows)))
        project.deliver(f"{day}.csv", rows.drop(columns="bad"))
        return rows[["ref", "bad"]]

    # A few rows after midnight wait for their day, and hold nothing up.
    first = deliver(1, pd.concat([loans(1000, 5, "2026-03-01"), loans(5, 2, "2026-03-02")]))
    twice(project, "run", status=0)
    twice(project, "evaluate", status=4)
    twice(project, "run", status=0)
    project.tell("1.csv", first.assign(bad=1 - first["bad"]))
    assert "2026-03-01" in twice(project, "evaluate", status=3)
    project.tell("1.csv", first)
    project.tell("2.csv", first.assign(bad="perhaps"))
    twice(project, "evaluate", status=1)
    (project.folder / "outcomes/2.csv").unlink()
    twice(project, "evaluate", status=0)

    twice(project, "challenge", f"{__name__}:four_times_worse", status=3)
    project.ssa("challenge", "tests.loans:risk", "--must-win", status=4)
    project.ssa("challenge", f"{__name__}:four_times_worse")

    deliver(2, loans(20, 3, "2026-03-02"))
    twice(project, "run", status=4)


def test_a_better_challenger_passes_and_python_has_the_same_gates(project):
    project.start(model=f"{__name__}:four_times_worse").deliver("a.csv", loans(1000))
    monitor = Monitor(project.config)
    monitor.run()
    monitor.evaluate()
    project.ssa("challenge", "tests.loans:risk", "--must-win")
    assert monitor.gate()
    monitor.run(table := loans(300, 1).assign(debt=None))
    assert (bool(monitor.gate(table)), monitor.gate().result) == (False, "failed")
    monitor.baseline()
    assert [monitor.gate(outcomes=outcomes).result for outcomes in (False, True)] == ["unknown"] * 2


def test_a_small_file_whose_top_input_is_blank_is_critical_and_ends_no_other_alert(project):
    project.start()
    for seed in range(2):
        project.deliver(f"{seed}.csv", loans(500, seed).assign(late=lambda rows: rows["late"] + 3))
    project.run()
    before = project.alerts()
    for seed in range(2, 6):
        project.deliver(f"{seed}.csv", loans(80, seed).assign(debt=None))
    assert "The gate fails on incoming/2.csv" in twice(project, "run", status=3)
    [(summary,)] = project.rows("SELECT summary FROM reports WHERE batch = 'incoming/2.csv'")
    assert summary.startswith("debt: every row is blank. Too few rows to judge the rest: 80,")
    assert before
    assert project.alerts() == [*before, ("feed", "debt", "open")]
    project.deliver("6.csv", loans(5, 6).assign(debt=None))
    twice(project, "run", status=4)
