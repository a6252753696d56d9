"""Retrain on recent outcomes. This one refits a scikit-learn model; yours might start a training job."""

from pathlib import Path

import joblib
from prefect import task
from sklearn.base import clone

import ssa


@task
def retrain(config: str) -> tuple[str, str]:
    """Fit on the earlier two thirds of the labelled records. Returns the new model's file and its table's."""
    monitor = ssa.Monitor(config)
    settings = monitor.config
    if not (settings.model and settings.id):
        raise ValueError("This example needs `model` and `id` in the config.")
    table = monitor.labelled()
    training = table.sort_values(settings.time or settings.id, kind="stable")[: len(table) * 2 // 3]
    champion = joblib.load(settings.path(settings.model[0].model))
    challenger = clone(champion).fit(training[champion.feature_names_in_], training[settings.target])
    model, rows = Path(config).with_name("challenger.joblib"), Path(config).with_name("challenger.parquet")
    joblib.dump(challenger, model)
    training.to_parquet(rows, index=False)
    return str(model), str(rows)
