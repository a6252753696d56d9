"""Wrong calls and estimates, beside Evidently and NannyML: python -m benchmarks.incidents [FOLDER]

The peers take about a quarter of an hour. Their answers are kept in FOLDER, and used again.
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd
from sklearn import metrics

import ssa
from benchmarks import cases, datasets, peers
from benchmarks.datasets import TARGET, forecast
from benchmarks.measuring import print_table

TUNED_ON = ["hmeq", "adult", "telco", "housing"]
REPORTED = ["taiwan", "bank", "hotel", "elec", "bike"]
OURS = "SSA Monitor"
WAYS = {
    OURS: lambda data, model: {"model": model, "holdout": data.holdout},
    f"{OURS}, no hold-out": lambda data, model: {"model": model},
    f"{OURS}, logged forecasts": lambda data, model: {
        "forecast": "forecast",
        "holdout": logged(data.holdout, model),
    },
}


def logged(rows, model):
    return rows.assign(forecast=forecast(model, rows.drop(columns=TARGET)))


def results(name, folder):
    data = datasets.split(name)
    model = datasets.boosted(data)
    batches = list(cases.cases(data, model))
    answers = peers.calls(data, model, batches, folder / name)
    baselines = {
        way: ssa.Baseline.fit(logged(data.training, model), target=TARGET, **given(data, model))
        for way, given in WAYS.items()
    }
    for number, case in enumerate(batches):
        batch = logged(case.batch, model)
        compared = {way: baseline.compare(batch) for way, baseline in baselines.items()}
        row = {"set": name, "family": case.family, "harmful": case.harmful, "harder": case.harder}
        row |= {way: result.status == "critical" for way, result in compared.items()}
        for peer, calls in answers.items():
            row |= {f"{peer}, {rule}": call for rule, call in calls[number].items() if isinstance(call, bool)}
        drift = compared[OURS].drift.set_index("variable")
        row["reported"] = bool(case.column and drift["drifted"][case.column])
        if data.binary and case.family in {"undamaged", "population"}:
            ours = compared[OURS].estimates.set_index("metric")
            truths = {
                "roc_auc": metrics.roc_auc_score(batch[TARGET], batch["forecast"]),
                "f1": metrics.f1_score(batch[TARGET], batch["forecast"] >= 0.5, zero_division=0),
            }
            for metric, truth in truths.items():
                row[f"{metric} ours"] = abs(ours["value"][metric] - truth)
                row[f"{metric} CBPE"] = abs(answers["NannyML"][number][metric] - truth)
                row[f"{metric} covered"] = float(ours["low"][metric] <= truth <= ours["high"][metric])
        yield row


def scores(table):
    harmful, by_rule = table["harmful"].astype(bool), {}
    for rule in (name for name in table if name == OURS or ", " in name):
        called = table[rule]
        wrong = called != harmful
        by_rule[rule] = {
            "Precision": (called & harmful).sum() / max(called.sum(), 1),
            "Recall": (called & harmful).sum() / harmful.sum(),
            "Wrong calls": wrong.sum(),
            "Of them, other damage": wrong[table["family"] == "other"].sum(),
        }
    print(f"{len(table)} cases, {harmful.sum()} harmful.\n")
    print_table(pd.DataFrame(by_rule).T)


def main(folder):
    table = pd.DataFrame(row for name in REPORTED for row in results(name, folder))
    populations, damaged = table[table["family"] == "population"], table[table["family"] != "population"]
    scores(damaged)
    print_table(
        damaged.assign(wrong=damaged[OURS] != damaged["harmful"])
        .groupby("set")["wrong"]
        .agg(["size", "sum"])
        .T
    )

    truth = populations["harmful"].map({True: "A refresh pays", False: "It does not"}).fillna("Between")
    truth = truth.mask(
        (truth == "It does not") & populations["harder"], "It does not, though the mix is harder"
    )
    print_table(
        populations.groupby(truth).agg(
            Batches=(OURS, "size"), Drifted=("reported", "sum"), Critical=(OURS, "sum")
        )
    )

    errors = 100 * table.filter(regex="^(roc_auc|f1) ").dropna()
    print(f"Mean absolute error in points, and the percentage covered, over {len(errors)} batches.\n")
    print_table(pd.concat([errors.groupby(table["set"]).mean(), errors.mean().to_frame("All").T]), 4)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path([*sys.argv[1:], scratch][0]))
