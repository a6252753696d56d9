"""Each record and outcome counts once, however it is delivered."""

import gzip
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from ssa.pipeline.monitoring import scope
from tests.loans import loans, risk, with_blanks
from tests.project import Project

with_and_without_id = pytest.mark.parametrize("key", ["ref", None])


def book(days, rows=150):
    frames = [loans(rows, day, f"2026-03-{day:02}") for day in range(1, days + 1)]
    return pd.concat(frames, ignore_index=True).assign(ref=range(days * rows))


def counts(report):
    return tuple(sum(file[kind] for file in report["files"]) for kind in ["new", "repeated", "corrected"])


def sizes(project):
    return [
        rows for (rows,) in project.rows("SELECT rows FROM batches WHERE cadence <> 'monthly' ORDER BY batch")
    ]


def sent(project, name, rows):
    project.deliver(name, rows)
    return project.run()


def told(project, name, rows):
    project.tell(name, rows)
    return project.json("evaluate")


@with_and_without_id
@pytest.mark.parametrize("window", [7, 30])
def test_rolling_and_cumulative_extracts_count_each_row_and_its_money_once(project, key, window):
    rows = book(30)
    project.start(time="at", id=key, costs={"event": 1000, "action": 100})
    for day in range(1, 31):
        project.deliver(f"extract-2026-03-{day:02}.csv", rows[max(day - window, 0) * 150 : day * 150])
        if day == 29:
            project.run()
    report = project.run()
    assert (counts(report), len(report["batches"])) == ((150, (window - 1) * 150, 0), 1)
    project.ssa("evaluate")
    assert (sizes(project), project.alerts()) == ([150] * 30, [])
    flagged = rows[risk(rows) >= 0.5]
    assert project.metrics("2026-03")["net_value"] == pytest.approx((1000 * flagged["bad"] - 100).sum())
    assert project.rows("SELECT sum(new)::INTEGER, count(*) FROM deliveries") == [(4500, 30)]
    kept = sum(len(pd.read_parquet(path)) for path in project.folder.glob("ssa-data/records/**/*.parquet"))
    assert kept == 4500


@with_and_without_id
def test_an_overwritten_latest_file_loses_no_row(project, key):
    rows = book(3, 240).assign(at=pd.date_range("2026-03-01", periods=720, freq="6min", tz="UTC"))
    late, on_time = rows[100:101], rows.drop(100)
    project.start(time="at", id=key, timezone="America/New_York")
    for _, day in on_time.groupby(on_time["at"].dt.date):
        assert sent(project, "latest.csv", day)["files"][0]["message"] is None
    for delivery in late, rows[:0], rows[:0].assign(note=""):
        sent(project, "latest.csv", delivery)
    days = rows["at"].dt.tz_convert("America/New_York").dt.date.value_counts().sort_index()
    assert sizes(project) == [*days, 0]


def test_an_overwritten_file_of_outcomes_keeps_the_earlier_ones_and_their_alert(project):
    rows = book(2, 1000)
    project.start(time="at", id="ref", labels="outcomes/*")
    sent(project, "a.csv", rows.drop(columns="bad"))
    outcomes = rows[["ref"]].assign(bad=rows["bad"].where(rows["ref"] >= 1000, 1 - rows["bad"]))
    told(project, "latest.csv", outcomes[:1000])
    first = project.metrics("2026-03-01")
    assert counts(told(project, "latest.csv", outcomes[999:])) == (1000, 1, 0)
    assert project.metrics("2026-03-01") == first != {}
    assert project.alerts("kind", "first_batch")[0] == ("refresh", "2026-03-01")
    project.tell("latest.csv", outcomes[:10].assign(bad=rows["bad"]))
    assert "Outcomes: 0 new, 0 repeated, 10 corrected." in project.ssa("evaluate").stdout
    assert project.rows("SELECT labelled FROM evaluations WHERE batch = '2026-03'") == [(2000,)]


@with_and_without_id
@pytest.mark.parametrize("time", ["at", None])
def test_a_mended_renamed_or_gzipped_file_counts_once(project, key, time):
    rows, incoming = book(1, 300), project.folder / "incoming"
    project.start(time=time, id=key)
    sent(project, "day.csv", with_blanks(rows))
    project.deliver("day_v2.csv", rows)
    assert "Records: 0 new, 120 repeated, 180 corrected." in project.ssa("run").stdout
    assert (sizes(project), [*project.statuses().values()]) == ([300], ["ok"])

    (incoming / "day.csv.gz").write_bytes(gzip.compress((incoming / "day.csv").read_bytes()))
    (incoming / "day.csv").unlink()
    (incoming / "day_v2.csv").rename(incoming / "final.csv")
    report = project.run()
    assert (counts(report), report["batches"]) == ((0, 600, 0), [])

    two_columns = rows.assign(noise=1 - rows["noise"] + 1e-5, age=rows["age"] + 1)
    assert counts(sent(project, "final.csv", two_columns)) == (0, 0, 300)
    assert sizes(project) == [300]


def test_an_old_batch_exported_again_stays_with_the_model_that_scored_it(project):
    rows = book(1, 1000)
    project.start(time="at", id="ref", model=f"{__name__}:by_lateness")
    sent(project, "a.csv", rows.assign(bad=rows["bad"].mask(rows["ref"] >= 950)))
    project.configure(model="tests.loans:risk", ignore="noise").ssa("baseline")
    [file] = sent(project, "a.csv", rows.assign(note="x", debt=rows["debt"].mask(rows["ref"] < 5)))["files"]
    assert (file["repeated"], file["corrected"], file["ambiguous"]) == (950, 50, 5)
    assert "5 rows that an earlier baseline scored" in file["message"]
    assert counts(sent(project, "b.csv", book(2, 1000)[500:])) == (1000, 500, 0)
    project.ssa("evaluate")
    assert project.rows("SELECT batch, baseline, rows FROM batches WHERE cadence = 'daily' ORDER BY 1") == [
        ("2026-03-01", 1, 1000),
        ("2026-03-02", 2, 1000),
    ]
    assert project.metrics("2026-03-01")["roc_auc"] == pytest.approx(roc_auc_score(rows["bad"], rows["late"]))


def by_lateness(frame):
    return 0.15 + 0.1 * frame["late"].clip(0, 8)


@pytest.mark.parametrize("gone", [None, "incoming", "outcomes"])
def test_outcomes_stay_matched_when_the_time_zone_changes(project, gone):
    rows = book(1, 1500).assign(at=pd.date_range("2026-03-02 01:00", periods=1500, freq="5s", tz="UTC"))
    project.start(time="at", id="ref", labels="outcomes/*")
    sent(project, "a.csv", rows.drop(columns="bad"))
    told(project, "a.csv", rows[["ref", "at", "bad"]])
    if gone:
        (project.folder / gone / "a.csv").unlink()
    project.configure(timezone="America/New_York").run()
    project.ssa("evaluate")
    day = "2026-03-02" if gone == "incoming" else "2026-03-01"
    assert project.rows("SELECT batch, labelled FROM evaluations WHERE cadence = 'daily'") == [(day, 1500)]


def test_new_settings_undo_no_correction_and_reach_renamed_files(project):
    rows = book(2).assign(at=pd.date_range("2026-03-01 02:00", periods=300, freq="10min", tz="UTC"))
    project.start(time="at", id="ref")
    sent(project, "z.csv", with_blanks(rows))
    sent(project, "a.csv", rows[:100])
    sent(project, "b.csv", rows[100:200])
    (project.folder / "incoming/z.csv").rename(project.folder / "incoming/y.csv")
    project.run()
    (project.folder / "incoming/b.csv").unlink()
    assert counts(project.configure(timezone="America/New_York").run())[::2] == (0, 0)
    assert (sum(sizes(project)), sizes(project)[0]) == (300, 18)
    assert project.rows("SELECT max(missing_share) FROM drift") == [(0,)]


def test_a_few_corrections_need_neither_the_first_file_nor_its_outcomes_again(project):
    rows = book(1, 6000)
    project.start(time="at", id="ref")
    sent(project, "a.csv", with_blanks(rows, share=0.005))
    (project.folder / "incoming/a.csv").unlink()
    assert counts(sent(project, "b.csv", rows[:40].drop(columns="bad"))) == (0, 10, 30)
    project.ssa("evaluate")
    assert project.rows("SELECT max(missing_share) FROM drift") == [(0,)]
    assert project.metrics("2026-03-01")["brier"] == pytest.approx(((risk(rows) - rows["bad"]) ** 2).mean())
    assert project.json("challenge", "tests.loans:other_risk")["records"] == 6000


def test_a_broken_export_is_undone_by_putting_the_file_back_or_by_the_next_export(project):
    rows, blanks = book(3), "SELECT max(missing_share) FROM drift"
    project.start(time="at", id="ref")
    for mended in rows[:300], rows:
        sent(project, "latest.csv", rows[:300])
        sent(project, "latest.csv", rows[:300].assign(debt=np.nan))
        assert project.rows(blanks) == [(1,)]
        assert counts(sent(project, "latest.csv", mended))[2] == 300
        assert project.rows(blanks) == [(0,)]


def test_equal_rows_are_separate_records_unless_they_have_an_id(tmp_path):
    rows = book(1)
    tripled = pd.concat([rows, rows, rows, rows[:1].assign(debt=1.0)])
    for key, expected in (None, (451, 0, 0)), ("ref", (151, 300, 0)):
        project = Project(tmp_path / str(key)).start(time="at", id=key)
        report = sent(project, "a.csv", tripled)
        assert (counts(report), sizes(project)) == (expected, [expected[0]])
    assert report["files"][0]["message"] == "has 2 rows that share an id and time but differ; each counts"


def test_rows_that_are_alike_by_chance_all_count(project):
    rows = book(2, 600).assign(debt=35.0, age=40, noise=0.5)
    project.start(time="at")
    sent(project, "a.csv", rows[:250])
    [file] = sent(project, "b.csv", rows[250:600])["files"]
    assert (file["new"], "by chance" in file["message"]) == (350, True)
    assert counts(sent(project, "both days.csv", rows)) == (600, 600, 0)


def test_mended_dates_move_records_and_a_stale_feed_erases_no_day(project):
    rows = book(1)
    project.start(time="at", id="ref")
    for day, expected in (
        ("2027-03-01", (150, 0, 0)),
        ("2026-03-01", (0, 0, 150)),
        ("2026-03-02", (150, 0, 0)),
    ):
        assert counts(sent(project, "latest.csv", rows.assign(at=day))) == expected
    assert sorted(project.statuses()) == ["2026-03-01", "2026-03-02"]


def test_subjects_that_hardly_change_keep_each_day_under_a_reused_name(project):
    rows = book(1)
    project.start(time="at", id="ref")
    for day in 3, 4, 2:
        sent(project, "2026-03.csv", rows.assign(at=f"2026-03-0{day}"))
    assert sizes(project) == [150] * 3


def test_a_late_row_written_over_its_days_file_withdraws_nothing(project):
    project.start(time="at")
    sent(project, "2026-03-01.csv", book(1))
    sent(project, "2026-03-01.csv", loans(1, 9, "2026-03-01").assign(ref=999))
    assert sizes(project) == [151]


@pytest.mark.parametrize("lost", [["records"], ["records", "bulk"]])
def test_a_cumulative_delivery_restores_what_the_store_has_lost(project, lost):
    project.start(time="at", id="ref")
    sent(project, "latest.csv", book(2).drop(columns="bad"))
    for name in lost:
        shutil.rmtree(project.folder / "ssa-data" / name)
    sent(project, "latest.csv", book(3).drop(columns="bad"))
    assert sizes(project) == [150] * 3
    project.ssa("check")


def test_damage_inside_stored_records_is_named_and_repair_keeps_the_file(project):
    project.start(time="at", id="ref")
    sent(project, "a.csv", book(2))
    [path] = (project.folder / "ssa-data/records").rglob("*.parquet")
    path.write_bytes(b"PAR1" + bytes(3000) + path.read_bytes()[3004:])
    project.deliver("b.csv", book(3)[150:])
    assert "ssa check" in project.ssa("run", status=1).output
    project.ssa("check", "--repair")
    project.run()
    assert (sizes(project), (project.folder / "ssa-data/salvaged" / path.name).exists()) == ([150] * 3, True)


def test_without_time_overlapping_extracts_give_batches_of_their_new_rows(project, monkeypatch):
    monkeypatch.setattr(scope, "RECENT_FILES", 2)
    rows = book(5)
    project.start()
    for day in range(1, 6):
        project.deliver(f"2026-03-0{day}.csv", rows[: 150 * day])
    assert counts(project.run()) == (750, 1500, 0)
    assert sizes(project) == [150] * 5


def test_without_time_the_same_subjects_in_another_file_are_scored_again(project):
    rows = book(1)
    project.start(id="ref")
    sent(project, "january.csv", rows)
    [file] = sent(project, "february.csv", rows.assign(age=rows["age"] + rows["ref"] % 2))["files"]
    assert (file["new"], file["ambiguous"], sizes(project)) == (150, 150, [150, 150])


def test_without_time_a_reused_name_keeps_each_batch(project):
    rows = book(2)
    project.start()
    sent(project, "latest.csv", rows[:100])
    assert counts(sent(project, "latest.csv", rows[:140])) == (40, 100, 0)
    assert "no longer holds 140 rows" in sent(project, "latest.csv", rows[140:])["files"][0]["message"]
    assert sizes(project) == [160, 140]


BLOCK = 25
CONCLUSIONS = ["batches", "drift", "bins", "checks", "data_findings", "reports", "performance", "calibration"]


def cuts(rng, blocks):
    """Sets of blocks that cover them all, in any order: rolling, cumulative or scattered."""
    ends, style = [*sorted(rng.choice(range(1, blocks), 3, replace=False)), blocks], rng.integers(3)
    order = rng.permutation(blocks) if style == 2 else np.arange(blocks)
    starts = [0 if style == 1 else max(start - rng.integers(6), 0) for start in [0, *ends[:-1]]]
    return [order[starts[i] : ends[i]] for i in rng.permutation(len(ends))]


def deliver_at_random(rng, folder, right, wrong, take):
    """Early deliveries have faults, which later ones mend. Any may come again, renamed and resaved."""
    blocks, delivered = right["ref"] // BLOCK, []
    faulty = right.mask(blocks.isin(rng.permutation(blocks.max() + 1)[:8]), wrong, axis="index")
    faulty = faulty.astype(right.dtypes)
    for table, count in (faulty, 2), (right, 4):
        for cut in cuts(rng, blocks.max() + 1)[:count]:
            delivered.append(table[blocks.isin(cut)])
            if rng.random() < 0.4:
                take()
                delivered[-1].to_csv(folder / "latest.csv", index=False)
                take()
            else:
                delivered[-1].to_csv(folder / f"{len(delivered)}.csv", index=False)
            if rng.random() < 0.5:
                again = delivered[rng.integers(len(delivered))].sample(frac=1, random_state=rng)
                if rng.random() < 0.5:
                    again.to_parquet(folder / f"{len(delivered)}x.parquet")
                else:
                    again.to_csv(folder / f"{len(delivered)}x.csv.gz", index=False)
    take()


@pytest.mark.parametrize("seed", range(4))
def test_any_deliveries_of_one_stream_end_with_the_tables_of_one_clean_delivery(tmp_path, seed):
    rng, rows, key = np.random.default_rng(seed), book(3, 200), "ref" if seed % 2 else None
    if seed % 4 > 1:
        rows["at"] = pd.date_range("2026-03-01", periods=len(rows), freq="7min")
    if not key:
        rows.iloc[[1, 302], :-1] = rows.iloc[[0, 301], :-1].to_numpy()  # separate records that are equal
    wrong = rows.assign(debt=rows["debt"] * 100, bad=1 - rows["bad"])
    scored = rows.columns.drop("bad") if key else rows.columns
    settings = {"time": "at", "id": key, "labels": "outcomes/*" if key else []}
    clean, messy = (Project(tmp_path / name).start(**settings) for name in ["clean", "messy"])

    sent(clean, "all.csv", rows[scored])
    told(clean, "all.csv", rows[["ref", "bad"]])
    streams = [("incoming", scored, messy.run), ("outcomes", ["ref", "bad"], lambda: messy.ssa("evaluate"))]
    for folder, columns, take in streams[:: rng.choice([-1, 1])] if key else streams[:1]:
        deliver_at_random(rng, messy.folder / folder, rows[columns], wrong[columns], take)
    messy.ssa("evaluate")

    assert messy.results(tables=CONCLUSIONS) == clean.results(tables=CONCLUSIONS)
    assert clean.metrics("2026-03")
    reasons = "SELECT batch, forecast, rank, variable, value FROM reasons ORDER BY ALL"
    assert messy.rows(reasons) == clean.rows(reasons)
    assert messy.json("alerts") == clean.json("alerts") == []
    assert messy.rows("SELECT sum(new)::INTEGER FROM deliveries WHERE kind = 'batches'") == [(len(rows),)]
