"""Fidelity and speed of importance and reasons, beside SHAP: python -m benchmarks.explain"""

import sys
import warnings

import numpy as np
import pandas as pd
import shap
from scipy.stats import spearmanr

import ssa
from benchmarks import datasets
from benchmarks.datasets import TARGET, forecast
from benchmarks.measuring import print_table, seconds

SETS = ["hmeq", "adult", "telco", "taiwan", "bank"]
REPEATS = 20
LOCAL_RECORDS, TABLE_RECORDS, PERMUTATION_RECORDS = 5_000, 200_000, 20


def permutation_sensitivity(model, records, rng):
    """The mean absolute change in the forecast when one input is shuffled."""
    before = forecast(model, records)

    def change(name):
        shuffled = records.assign(**{name: records[name].array[rng.permutation(len(records))]})
        return np.abs(forecast(model, shuffled) - before).mean()

    return pd.Series({name: np.mean([change(name) for _ in range(5)]) for name in records})


def removal(model, records, training, named):
    """The mean drop in the forecast when each record's named values are those of random training rows."""
    rng, drops = np.random.default_rng(0), []
    for _ in range(REPEATS):
        donors = training.iloc[rng.integers(0, len(training), len(records))].set_axis(records.index)
        changed = pd.DataFrame({name: records[name].mask(named[name], donors[name]) for name in records})
        drops.append((forecast(model, records) - forecast(model, changed)).mean())
    return np.mean(drops)


def fidelity(data, model, baseline):
    unseen = data.unseen[data.inputs]
    truth = permutation_sensitivity(model, unseen, np.random.default_rng(0))
    records = unseen.iloc[np.argsort(-forecast(model, unseen))[: len(unseen) // 5]].reset_index(drop=True)
    explainer = shap.TreeExplainer(model)
    values = pd.DataFrame(explainer.shap_values(records), columns=data.inputs)
    ranks = {"TreeSHAP": values.rank(axis=1, ascending=False, method="first").where(values > 0)}
    for method in "local", "table":
        reasons = baseline.explain(records, top=3, method=method)
        ranks[method] = reasons.pivot(index="row", columns="variable", values="rank").reindex_like(records)
    importance = baseline.importance.set_index("variable")["importance"]
    return {
        "Rank correlation": spearmanr(importance[data.inputs], truth).statistic,
        "TreeSHAP's": spearmanr(np.abs(explainer.shap_values(unseen[:2000])).mean(0), truth).statistic,
        **{
            f"Top {top}: {name}": removal(model, records, data.training, rank <= top)
            for top in (1, 3)
            for name, rank in ranks.items()
        },
    }


def speed(data, model, baseline):
    def records(count):
        return data.unseen[data.inputs].sample(count, replace=True, random_state=0)

    def as_numbers(frame):
        coded = {name: frame[name].cat.codes.replace(-1, np.nan) for name in frame.select_dtypes("category")}
        return frame.assign(**coded).to_numpy(float)

    few, many, handful = (
        records(LOCAL_RECORDS),
        records(TABLE_RECORDS),
        as_numbers(records(PERMUTATION_RECORDS)),
    )
    tree = shap.TreeExplainer(model)
    permutation = shap.PermutationExplainer(
        model.booster_.predict, as_numbers(data.training[data.inputs][:100])
    )
    rates = {
        "TreeSHAP": len(few) / seconds(lambda: tree.shap_values(few)),
        "Permutation": len(handful) / seconds(lambda: permutation(handful, silent=True)),
        "local": len(few) / seconds(lambda: baseline.explain(few)),
        "table": len(many) / seconds(lambda: baseline.explain(many, method="table")),
    }
    pairs = [("local", "TreeSHAP"), ("local", "Permutation"), ("table", "TreeSHAP")]
    return rates | {f"{ours} ÷ {theirs}": rates[ours] / rates[theirs] for ours, theirs in pairs}


def main(names):
    warnings.filterwarnings("ignore", module="shap")
    faithful, fast = {}, {}
    for name in names:
        data = datasets.split(name)
        model = datasets.boosted(data)
        baseline = ssa.Baseline.fit(data.training, model=model, target=TARGET, holdout=data.holdout)
        faithful[name], fast[name] = fidelity(data, model, baseline), speed(data, model, baseline)
    table = pd.DataFrame(faithful).T
    print_table(pd.concat([table, table.mean().to_frame("Mean").T]))
    for top in 1, 3:
        ratio = (table[f"Top {top}: local"] / table[f"Top {top}: TreeSHAP"]).mean()
        print(f"Top {top}: local reaches {ratio:.1%} of TreeSHAP, averaged over the sets.\n")
    print_table(pd.DataFrame(fast).T)


if __name__ == "__main__":
    main(sys.argv[1:] or SETS)
