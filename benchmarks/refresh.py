"""Refresh calls on real histories, beside the peers and a simple rule: python -m benchmarks.refresh [SET...]

Each period is delivered to a monitor as a batch with its outcomes, and each tool is asked whether to refresh.
The peers are slow. Set PEER_CALLS to a folder, and their answers are kept there and used again.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import pandas as pd

import ssa
from benchmarks import peers
from benchmarks.datasets import TARGET, forecast
from benchmarks.histories import AHEAD, HISTORIES, PERIODS, TUNED_ON, History, pays
from benchmarks.measuring import print_table

OURS, THUMB = "SSA Monitor", "Loss rose by 10%"
HINDSIGHT = "The learner itself, refitted a period ago, gains 3.5%"
MODELS = [{"start": 0.3}, {"start": 0.45, "trees": 60, "leaves": 6}]
PEERS_FOLDER = Path(os.environ["PEER_CALLS"]) if "PEER_CALLS" in os.environ else None
JUDGED = range(PERIODS - AHEAD)


def monitor_of(history, fitted, store):
    model, training, holdout = fitted
    keys = {"model": model, "target": TARGET, "inputs": history.inputs, "reasons": {"records": 1}}
    monitor = ssa.Monitor(name="history", store=store, training=training, holdout=holdout, **keys)
    monitor.baseline()
    return monitor


def advises_refresh(monitor, history, number):
    monitor.run({f"period {number}": history.period(number)})
    advice = monitor.evaluate().advice
    return advice is not None and advice.action in {"recalibrate", "retrain"}


def peer_calls(history, folder):
    """Evidently's drift of half the columns, and NannyML's alert on realised performance."""
    model, _, holdout = history.first
    folder = folder / f"{history.name}-{history.start}"
    if not (answers := folder / "calls.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for name, rows in {"reference": holdout, **{f"case-{n}": history.period(n) for n in JUDGED}}.items():
            table = rows[[*history.inputs, TARGET]].assign(forecast=forecast(model, rows[history.inputs]))
            table = table.astype(dict.fromkeys(table.select_dtypes("category"), object))
            table.reset_index(drop=True).to_parquet(folder / f"{name}.parquet")
        calls = {peer: json.loads(peers.run(peer, "refresh_calls.py", peer, folder)) for peer in peers.NEEDS}
        answers.write_text(json.dumps(calls))
    return {
        peer: [calls[f"case-{n}"] for n in JUDGED] for peer, calls in json.loads(answers.read_text()).items()
    }


def open_loop(history, folder):
    """The first model is never replaced."""
    model, _, holdout = history.first
    monitor, usual = (
        monitor_of(history, history.first, folder / "store"),
        history.performance(model, holdout)[1],
    )
    return pd.DataFrame(
        {
            "history": history.name,
            "pays": [pays(*history.gain(number)) for number in JUDGED],
            OURS: [advises_refresh(monitor, history, number) for number in JUDGED],
            THUMB: [history.performance(model, history.period(n))[1] > 1.1 * usual for n in JUDGED],
            HINDSIGHT: [history.gain(number - 1, periods=1)[1] >= 0.035 for number in JUDGED],
            **peer_calls(history, PEERS_FOLDER or folder),
        }
    )


def closed_loop(history, folder):
    """The summed loss with no retraining, with retraining every period, and with retraining when advised."""
    fitted = latest = history.first
    monitor, losses, retrains = monitor_of(history, fitted, folder / "first"), pd.Series(0.0, range(3)), 0
    for number in range(PERIODS - 1):
        latest = history.fit(history.table[: history.ends[number + 1]])
        if advises_refresh(monitor, history, number):
            fitted, retrains = latest, retrains + 1
            monitor = monitor_of(history, fitted, folder / str(number))
        rows = history.period(number + 1)
        losses += [history.performance(model, rows)[1] for model, *_ in (history.first, latest, fitted)]
    never, always, advised = losses / losses[0]
    return {
        "Gain of retraining always": never - always,
        "When advised": never - advised,
        "Retrains": retrains,
    }


def wrong_calls(table):
    table = table.dropna(subset="pays")
    truth, calls = table["pays"].astype(bool), table.drop(columns=["history", "pays"])
    print(f"{', '.join(table['history'].unique())}: {len(table)} periods, of which {truth.sum()} pay.\n")
    needless, missed = calls[~truth].sum(), (~calls[truth]).sum()
    print_table(pd.DataFrame({"Needless": needless, "Missed": missed, "Wrong calls": needless + missed}))


def main(names, folder):
    histories = [History(name, **model) for name in names for model in MODELS]
    table = pd.concat(open_loop(history, Path(tempfile.mkdtemp(dir=folder))) for history in histories)
    for _, part in table.groupby(table["history"].isin(TUNED_ON)):
        wrong_calls(part)
    loops = pd.DataFrame({name: closed_loop(History(name), folder / name) for name in names}).T
    print_table(pd.concat([loops, loops.mean().to_frame("Mean").T]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1:] or list(HISTORIES), Path(scratch))
