"""Generate five weeks of logins, train a model on the first four, and lay out the fifth as daily files."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

import ssa

INPUTS = ["odd_habits", "concealed", "failed_logins", "spraying", "recency", "frequency", "duration"]
USERS = np.array([f"u{number:03}" for number in range(300)])
START, LIVE = pd.Timestamp("2026-02-02"), pd.Timestamp("2026-03-02")

here, rng = Path(__file__).parent, np.random.default_rng(0)


def logins(times, user=None, **given):
    size = len(times)
    users = rng.choice(USERS, size) if user is None else user
    usual = {
        "logged_at": times,
        "user": users,
        "account": users,
        "app": rng.choice(["mail", "wiki", "payroll", "sales", "code"], size),
        "failed": rng.random(size) < 0.05,
        "device": rng.choice(["laptop", "phone", "anon-proxy"], size, p=[0.7, 0.29, 0.01]),
        "note": rng.choice(["routine", "see the blue folder"], size, p=[0.995, 0.005]),
        "on_trip": rng.random(size) < 0.1,
        **{name: rng.beta(2, 2, size).round(3) for name in ["recency", "frequency", "duration"]},
    }
    odd = (usual["recency"] > 0.6) & (usual["frequency"] > 0.7) & ~usual["on_trip"]
    return pd.DataFrame({**usual, "hijacked": rng.random(size) < 0.01 + 0.3 * odd, **given})


def moments(start, seconds, size):
    return pd.Timestamp(start) + pd.to_timedelta(rng.integers(0, seconds, size), "s")


def attack(start, size, user):
    return logins(moments(start, 200, size), user, failed=True, hijacked=True)


parts = [logins(moments(START, 35 * 86_400, 35_000))]
parts += [attack(start, rng.integers(6, 14), rng.choice(USERS)) for start in moments(START, 34 * 86_400, 140)]
# The two stories: an attack over midnight, and someone who opens four colleagues' accounts in disguise.
parts.append(attack("2026-03-04 23:58:20", 26, "u007"))
parts.append(
    logins(pd.date_range("2026-03-03 21:00", periods=4), "u042", account=USERS[100:104], device="anon-proxy")
)
events = pd.concat(parts).sort_values("logged_at", kind="stable", ignore_index=True).rename_axis("event")
managers = pd.DataFrame({"user": USERS, "manager": USERS[np.arange(len(USERS)) // 10]})
managers.to_csv(here / "managers.csv", index=False)

(here / "incoming").mkdir(exist_ok=True)
live = events[events["logged_at"] >= LIVE].drop(columns="hijacked")
for day, own in live.groupby(live["logged_at"].dt.date):
    own.to_csv(here / "incoming" / f"{day}.csv")

past = ssa.detect(events[events["logged_at"] < LIVE], here / "monitor.yaml")
held_out = past["logged_at"] >= LIVE - pd.Timedelta(days=7)
training = past[~held_out]
training.to_csv(here / "train.csv")
past[held_out].to_csv(here / "holdout.csv")
model = HistGradientBoostingClassifier(max_iter=50, max_depth=4, random_state=0)
joblib.dump(model.fit(training[INPUTS], training["hijacked"]), here / "model.joblib")
