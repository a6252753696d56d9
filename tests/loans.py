"""A small loan book with a known model: debt and late matter most, and noise not at all."""

import numpy as np
import pandas as pd


def loans(rows, seed=0, day=None):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "debt": rng.normal(35, 8, rows).round(3),
            "late": rng.poisson(0.6, rows),
            "age": rng.integers(20, 70, rows),
            "job": rng.choice(["office", "sales", "self"], rows, p=[0.6, 0.3, 0.1]),
            "noise": rng.random(rows).round(4),
        }
    )
    frame["bad"] = (rng.random(rows) < risk(frame)).astype(int)
    return frame if day is None else frame.assign(at=day)


def risk(frame):
    debt = frame["debt"].fillna(50).clip(0, 100)
    odds = 0.1 * (debt - 35) + 0.7 * frame["late"].fillna(0) - 0.005 * frame["age"].fillna(45) - 1.5
    return 1 / (1 + np.exp(-odds - 0.2 * (frame["job"] == "self")))


def other_risk(frame):
    return risk(frame) ** 2


def drifted(rows, seed=0, day=None):
    frame = loans(rows, seed, day)
    return frame.assign(debt=(frame["debt"] + 7).round(3))


def with_blanks(frame, column="debt", share=0.6):
    return frame.assign(**{column: frame[column].mask(np.arange(len(frame)) < share * len(frame))})
