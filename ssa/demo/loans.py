"""A generated home-equity loan book. It has the columns and character of SAS's HMEQ, and none of its rows."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

JOBS = {"Other": 0.42, "ProfExe": 0.22, "Office": 0.17, "Mgr": 0.13, "Self": 0.04, "Sales": 0.02}
BLANKS = {
    "MORTDUE": 0.09,
    "VALUE": 0.02,
    "REASON": 0.04,
    "JOB": 0.05,
    "YOJ": 0.09,
    "DEROG": 0.12,
    "DELINQ": 0.10,
    "CLAGE": 0.05,
    "NINQ": 0.09,
    "CLNO": 0.04,
}


@dataclass(frozen=True)
class Conditions:
    """The state of the market and of the data feed on one day."""

    loan_scale: float = 1.0
    lost_ratios: float = 0.0
    """The share of debt-to-income ratios that the feed drops."""
    strain: float = 0.0
    """In standard deviations: how much more often applicants are of the kind that is short of money."""
    stress: float = 0.0
    """From 0 to 1: applicants carry more debt and fall behind more often."""
    odds: float = 1.0
    """Multiplies every applicant's odds of going bad."""
    layoffs: float = 0.0
    """From 0 to 1: applicants in new jobs become far less safe, and the others safer."""


def applications(rng: np.random.Generator, size: int, now: Conditions) -> pd.DataFrame:
    """Applications, with whether each loan later went bad."""
    strain, wealth = rng.normal([[now.strain], [0.0]], size=(2, size))
    value = np.exp(11.4 + 0.45 * wealth)
    book = pd.DataFrame(
        {
            "LOAN": (now.loan_scale * np.exp(9.67 + 0.2 * wealth + rng.normal(0, 0.5, size))).round(-2),
            "MORTDUE": (value * rng.beta(7, 3, size)).round(),
            "VALUE": value.round(),
            "REASON": rng.choice(["DebtCon", "HomeImp"], size, p=[0.69, 0.31]),
            "JOB": rng.choice(list(JOBS), size, p=list(JOBS.values())),
            "YOJ": rng.gamma(1.4, 6.4, size).round(),
            "DEROG": rng.poisson(0.15 * np.exp(strain)),
            "DELINQ": rng.poisson((0.28 + 0.5 * now.stress) * np.exp(strain)),
            "CLAGE": (rng.gamma(4.5, 40, size) * np.exp(-0.08 * strain)).round(1),
            "NINQ": rng.poisson(np.exp(0.5 * strain)),
            "CLNO": rng.poisson(rng.gamma(6, 3.5, size)),
            "DEBTINC": (34 + 6 * now.stress + 1.5 * strain + rng.normal(0, 6.5, size)).clip(1).round(2),
        }
    )
    log_odds = (
        -2.2
        + 0.85 * book["DELINQ"].clip(upper=6)
        + 0.55 * book["DEROG"].clip(upper=4)
        + 0.12 * book["NINQ"]
        - 0.008 * (book["CLAGE"] - 180)
        + 0.3 * (book["DEBTINC"] - 40).clip(lower=0)
        + 0.5 * book["JOB"].isin(["Sales", "Self"])
        - 0.6
    )
    bad = rng.random(size) < 1 / (1 + np.exp(-log_odds))
    # As in HMEQ, applicants who give no ratio are far more likely to default.
    withheld = rng.random(size) < np.where(bad, 0.62, 0.11)
    if now.odds != 1 or now.layoffs:  # these show in the outcomes alone, so those are drawn again
        log_odds += np.log(now.odds * np.where(withheld, 0.62 / 0.11, 0.38 / 0.89))
        log_odds += now.layoffs * (3 * (book["YOJ"] < 4) - 1)
        bad = rng.random(size) < 1 / (1 + np.exp(-log_odds))
    book["DEBTINC"] = book["DEBTINC"].mask(withheld | (rng.random(size) < now.lost_ratios))
    for name, share in BLANKS.items():
        book[name] = book[name].mask(rng.random(size) < share)
    return book.assign(BAD=bad.astype(int))


def conditions(day: date) -> Conditions:
    """The conditions that `STORY` tells of."""
    if date(2026, 10, 12) <= day <= date(2026, 10, 18):
        return Conditions(strain=0.8)
    if date(2026, 10, 26) <= day <= date(2026, 11, 6):
        return Conditions(loan_scale=1.35)
    if day == date(2026, 11, 17):
        return Conditions(lost_ratios=0.47)
    downturn = float(np.clip((day - date(2026, 11, 30)).days / 10, 0, 1))
    return Conditions(stress=downturn, odds=2.5 if day >= date(2026, 11, 18) else 1, layoffs=downturn)


STORY = [
    ("1 Oct", "calm weeks"),
    ("12 Oct", "a week of riskier applicants, about whom the model is still right"),
    ("26 Oct", "a promotion brings larger loans for twelve days, which the model hardly minds"),
    ("17 Nov", "the feed loses debt-to-income ratios for one day"),
    ("18 Nov", "everyone's odds of going bad rise, which only the outcomes show: recalibrate"),
    ("1 Dec", "applicants carry more debt, and new jobs become unsafe: retrain"),
    ("Later", "a retrained model wins, and gets a new baseline"),
]
