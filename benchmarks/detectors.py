"""All five kinds of detector on generated events, beside the same rules in pandas groupby-rolling code.

python -m benchmarks.detectors
"""

import numpy as np
import pandas as pd

import ssa
from benchmarks.measuring import print_table, seconds

EVENTS_PER_USER, DAYS = 200, 30
LOOKUP = {4: {1: 0.1, 2: 0.2, 3: 0.4}, 8: {1: 0.2, 2: 0.4, 3: 0.6}}
DETECTORS = {
    "odd": {
        "kind": "fuzzy",
        "when": "recency > 0.6 AND frequency > 0.7 AND duration > 0.3",
        "score": "(recency + frequency + duration) / 3",
    },
    "concealed": {"kind": "any_of", "any": ["device = 'anon'", "note LIKE '%blue folder%'"], "score": 0.2},
    "burst": {
        "kind": "burst",
        "per": "user",
        "where": "failed",
        "rules": [
            {"at_least": 5, "within": "3 minutes", "score": 0.3},
            {"at_least": 20, "within": "5 minutes", "score": 0.7},
        ],
    },
    "spraying": {
        "kind": "lookup",
        "per": "user",
        "where": "failed",
        "distinct": "app",
        "within": "5 minutes",
        "table": LOOKUP,
    },
    "snooping": {
        "kind": "compound",
        "of": "concealed",
        "per": "user",
        "within": "1 week",
        "at_least": 4,
        "distinct": "account",
        "distinct_at_least": 3,
        "unless": "account IN (SELECT manager FROM managers WHERE managers.user = event.user)",
        "score": 0.8,
    },
}


def generate(size):
    """Events in order of time, a tenth of them in bursts of failures. No two share a time."""
    rng, people = np.random.default_rng(0), size // EVENTS_PER_USER
    names = pd.array([f"u{number}" for number in range(people)], dtype="str")
    users, times = rng.integers(0, people, size), rng.integers(0, DAYS * 86_400, size)
    bursting = np.arange(size) < size // 10
    leaders = np.flatnonzero(bursting) // 25 * 25
    users[bursting], times[bursting] = users[leaders], times[leaders] + rng.integers(0, 300, len(leaders))
    order = np.argsort(times, kind="stable")
    users, times = users[order], times[order]

    def drawn(levels, shares=None):
        return pd.array(levels, dtype="str").take(rng.choice(len(levels), size, p=shares))

    # pandas leaves the later rows of a tie out of a window, so each second's events get microseconds.
    stamps = times * 1_000_000 + np.arange(size) - np.searchsorted(times, times)
    events = {
        "logged_at": np.datetime64("2026-03-01", "us") + stamps,
        "user": names.take(users),
        "account": names.take((users + rng.integers(0, 20, size)) % people),
        "app": drawn(["mail", "wiki", "payroll", "sales", "code"]),
        "failed": bursting[order] | (rng.random(size) < 0.05),
        "device": drawn(["laptop", "phone", "anon"], [0.7, 0.27, 0.03]),
        "note": drawn(["routine", "see the blue folder"], [0.98, 0.02]),
        **{name: rng.random(size) for name in ["recency", "frequency", "duration"]},
    }
    managers = {"user": names, "manager": names.take((np.arange(people) + 1) % people)}
    return pd.DataFrame(events), pd.DataFrame(managers)


def with_ssa(events, managers):
    return ssa.detect(events, DETECTORS, time="logged_at", side_tables={"managers": managers})[
        list(DETECTORS)
    ]


def with_pandas(events, managers):
    """Vectorised throughout: one grouping, integer codes for the distinct counts, and no `apply`."""
    odd = (events["recency"] > 0.6) & (events["frequency"] > 0.7) & (events["duration"] > 0.3)
    concealed = (events["device"] == "anon") | events["note"].str.contains("blue folder", regex=False)
    users, names = pd.factorize(events["user"])
    manager = managers.set_index("user")["manager"].reindex(names).array.take(users)
    counted = pd.DataFrame(
        {
            "failed": events["failed"],
            "app": np.where(events["failed"], pd.factorize(events["app"])[0], np.nan),
            "concealed": concealed,
            "account": np.where(concealed, pd.factorize(events["account"])[0], np.nan),
            "manager": concealed & (events["account"] == manager),
        }
    ).set_index(events["logged_at"])
    groups, order = counted.groupby(users), np.argsort(users, kind="stable")

    def rolled(column, span, how):
        totals = np.empty(len(events))
        totals[order] = getattr(groups[column].rolling(span, closed="both"), how)()
        return totals

    failures, apps = rolled("failed", "5min", "sum"), rolled("app", "5min", "nunique")
    cells = [(count, least) for count in sorted(LOOKUP)[::-1] for least in sorted(LOOKUP[count])[::-1]]
    snooping = (
        (rolled("concealed", "7D", "sum") >= 4)
        & (rolled("account", "7D", "nunique") >= 3)
        & (rolled("manager", "7D", "sum") == 0)
    )
    scores = {
        "odd": odd * (events["recency"] + events["frequency"] + events["duration"]) / 3,
        "concealed": 0.2 * concealed,
        "burst": np.select([failures >= 20, rolled("failed", "3min", "sum") >= 5], [0.7, 0.3]),
        "spraying": np.select(
            [(failures >= count) & (apps >= least) for count, least in cells],
            [LOOKUP[count][least] for count, least in cells],
        ),
        "snooping": 0.8 * snooping,
    }
    return pd.DataFrame(scores)


def measure(size, repeats):
    tables = generate(size)
    ours, theirs = with_ssa(*tables), with_pandas(*tables)
    pd.testing.assert_frame_equal(ours, theirs, rtol=0, atol=1e-9)
    assert ours.any().all(), "every detector must fire"
    taken, peer = (seconds(lambda work=work: work(*tables), repeats) for work in (with_ssa, with_pandas))
    return {
        "ssa, s": taken,
        "pandas, s": peer,
        "times as fast": peer / taken,
        "ssa, s per million": taken / size * 1e6,
    }


if __name__ == "__main__":
    runs = {1_000_000: 3, 10_000_000: 1}
    print_table(pd.DataFrame({f"{size:,} events": measure(size, n) for size, n in runs.items()}).T)
