"""Estimated AUC on real histories, beside NannyML's CBPE: python -m benchmarks.estimates [SET...]

Each period is delivered to a monitor, which estimates its AUC. Its outcomes then arrive before the next
period does, or never. CBPE is fitted on the hold-out or, to give it outcomes too, on the period before.
The peer is slow. Set PEER_CALLS to a folder, and its answers are kept there and used again.
"""

import json
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import peers
from benchmarks.datasets import TARGET, forecast
from benchmarks.histories import HISTORIES, PERIODS, TUNED_ON, History
from benchmarks.measuring import print_table
from benchmarks.refresh import MODELS, PEERS_FOLDER, monitor_of

OURS = {"With outcomes": True, "With none": False}


def ours(history, store, *, outcomes):
    monitor = monitor_of(history, history.first, store)
    for number in range(PERIODS):
        monitor.run({f"period {number:02}": history.period(number)})
        if outcomes:
            monitor.evaluate()
    return monitor.sql("FROM estimates WHERE metric = 'roc_auc' AND batch LIKE '%period%' ORDER BY batch")


def cbpe(history, folder):
    model, _, holdout = history.first

    def scored(rows):
        return rows[[TARGET]].assign(forecast=forecast(model, rows[history.inputs])).reset_index(drop=True)

    folder = folder / f"{history.name}-{history.start}-estimates"
    if not (answers := folder / "estimates.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        scored(holdout).to_parquet(folder / "reference.parquet")
        periods = (scored(history.period(number)).assign(period=number) for number in range(PERIODS))
        pd.concat(periods).to_parquet(folder / "periods.parquet")
        answers.write_text(peers.run("NannyML", "estimate_calls.py", folder))
    return pd.DataFrame(json.loads(answers.read_text()))


def errors(history, folder):
    """For each period, each estimate's absolute error, and whether our intervals hold the measured AUC."""
    truth = pd.Series([history.performance(history.first[0], history.period(n))[0] for n in range(PERIODS)])
    found = {name: ours(history, folder / name, outcomes=outcomes) for name, outcomes in OURS.items()}
    values = pd.DataFrame({name: rows["value"] for name, rows in found.items()})
    table = values.join(cbpe(history, PEERS_FOLDER or folder)).sub(truth, axis=0).abs()
    for name, rows in found.items():
        table[f"Covered, {name.lower()}"] = truth.between(rows["low"], rows["high"])
    return table.assign(history=history.name)


def main(names, folder):
    histories = (History(name, **model) for name in names for model in MODELS)
    table = pd.concat(errors(h, Path(tempfile.mkdtemp(dir=folder))) for h in histories if h.binary)
    for _, part in table.groupby(table["history"].isin(TUNED_ON)):
        means = part.groupby("history").mean()
        print_table(pd.concat([means, means.mean().to_frame("Mean").T]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1:] or list(HISTORIES), Path(scratch))
