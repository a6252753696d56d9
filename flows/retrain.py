"""Retrain, and try the new model against the old: python -m flows.retrain CONFIG

Deploy it, and name the deployment under `retrain` in the config to have each refresh alert start it.
"""

import sys

from prefect import flow

import ssa
from tasks.retrain import retrain


@flow(name="retrain", log_prints=True)
def retrain_and_challenge(config: str) -> None:
    """Log which model wins. Promoting the new one is left to a person."""
    model, training = retrain(config)
    print(ssa.Monitor(config).challenge(model, training=training).summary)


if __name__ == "__main__":
    retrain_and_challenge(sys.argv[1])
