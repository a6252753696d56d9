"""Small detectors and events."""

import pandas as pd

import ssa

NOON = pd.Timestamp("2026-03-02 12:00")
BURST = {
    "kind": "burst",
    "per": "user",
    "where": "failed",
    "rules": [
        {"at_least": 5, "within": "3 minutes", "score": 0.3},
        {"at_least": 20, "within": "5 minutes", "score": 0.7},
    ],
}
PAIR = {"kind": "burst", "per": "user", "rules": {"at_least": 2, "within": "3 minutes", "score": 1}}


def at(seconds, **columns):
    usual = {"ts": NOON + pd.to_timedelta(list(seconds), "s"), "user": "ann", "failed": True}
    return pd.DataFrame(usual | columns)


def scores(table, detector, others=None, **options):
    return ssa.detect(table, {"it": detector, **(others or {})}, **{"time": "ts", **options})["it"].tolist()


def fuzzy(score, **more):
    return {"kind": "fuzzy", "score": score, **more}
