"""Login events, detectors over them, and their scores worked out one event at a time."""

import numpy as np
import pandas as pd

MANAGERS = pd.DataFrame({"user": ["ann", "bob", "cy"], "manager": ["dee", "ann", "ann"]})
DETECTORS = {
    "burst": {
        "kind": "burst",
        "per": "user",
        "where": "failed",
        "rules": [
            {"at_least": 3, "within": "2 hours", "score": 0.3},
            {"at_least": 6, "within": "5 hours", "score": 0.7},
        ],
    },
    "spray": {
        "kind": "lookup",
        "per": "user",
        "where": "failed",
        "distinct": "account",
        "within": "4 hours",
        "table": {2: {1: 0.1, 2: 0.2}, 4: {3: 0.6}},
    },
    "again": {
        "kind": "compound",
        "of": "burst",
        "per": "user",
        "within": "1 day",
        "at_least": 3,
        "distinct": "account",
        "distinct_at_least": 2,
        "unless": "account IN (SELECT manager FROM managers WHERE user = event.user)",
        "score": "0.5 + 0.5 * ramp(count, 3, 13)",
    },
}


def logins(size, seed, days=4):
    """On a coarse clock, so that many share a time or stand at the very edge of a window."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "event": [f"{seed}-{number}" for number in range(size)],
            "ts": pd.Timestamp("2026-03-01") + pd.to_timedelta(rng.integers(0, 24 * days, size), "h"),
            "user": rng.choice(["ann", "bob", "cy", "dee", None], size),
            "account": rng.choice(
                ["ann", "dee", "x", "y", "z", None], size, p=[0.03, 0.03, 0.3, 0.3, 0.3, 0.04]
            ),
            "failed": rng.random(size) < 0.5,
            "load": rng.random(size).round(3),
        }
    )


def by_hand(events):
    rows, managers = events.to_dict("records"), dict(MANAGERS.to_numpy())

    def window(row, hours, counted):
        start = row["ts"] - pd.Timedelta(hours=hours)
        same_user = [other for other in rows if other["user"] == row["user"] and pd.notna(row["user"])]
        return [
            other["account"] for other in same_user if other[counted] and start <= other["ts"] <= row["ts"]
        ]

    def variety(accounts):
        return len(set(filter(pd.notna, accounts)))

    for row in rows:
        row["burst"] = (
            0.7 if len(window(row, 5, "failed")) >= 6 else 0.3 * (len(window(row, 2, "failed")) >= 3)
        )
        tried = window(row, 4, "failed")
        row["spray"] = 0.6 * (variety(tried) >= 3) if len(tried) >= 4 else min(variety(tried), 2) / 10
        row["spray"] *= len(tried) >= 2
    for row in rows:
        seen = window(row, 24, "burst")
        met = len(seen) >= 3 and variety(seen) >= 2 and managers.get(row["user"], "nobody") not in seen
        row["again"] = met * min(0.5 + (len(seen) - 3) / 20, 1)
    return pd.DataFrame(rows).set_index("event")[list(DETECTORS)]


def risk(frame):
    return 0.05 + 0.9 * frame["burst"] + 0.2 * frame["load"]
