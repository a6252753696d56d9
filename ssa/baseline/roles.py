"""Which of the training table's columns the model takes, and which of those are tested."""

from collections.abc import Sequence

from ssa.config.recipe import Recipe
from ssa.errors import ConfigError, DataError, ModelError, suggestion
from ssa.models.model import Model
from ssa.profiling.distribution import FORECAST
from ssa.sources import header


def model_columns(present: Sequence[str], recipe: Recipe, model: Model | None) -> list[str]:
    _check_names(present, recipe)
    answers = {recipe.target, recipe.forecast}
    if model and model.features:
        try:
            taken = [present[i] for i in header.match(present, model.features).values()]
        except DataError as error:
            raise ModelError(f"Model {model.name} does not fit the training table: {error}") from None
    else:
        unused = {recipe.id, recipe.time, *recipe.ignore}
        taken = [name for name in present if (name in recipe.inputs if recipe.inputs else name not in unused)]
    return [name for name in taken if name not in answers]


def tested(taken: Sequence[str], recipe: Recipe) -> list[str]:
    untested = {recipe.id, recipe.time, *recipe.ignore}
    names = [name for name in taken if name not in untested and name in (recipe.inputs or taken)]
    if not names:
        raise ConfigError("No inputs are left to monitor. Check `inputs` and `ignore`.")
    if FORECAST in names:
        raise ConfigError(f"An input cannot be named {FORECAST}. Rename the column, or add it to `ignore`.")
    return names


def _check_names(present: Sequence[str], recipe: Recipe) -> None:
    # `id` and `time` are left out: batches may have them though training does not.
    named = {
        "target": [recipe.target],
        "forecast": [recipe.forecast],
        "inputs": recipe.inputs or (),
        "ignore": recipe.ignore,
        "types": recipe.types,
        "slices": recipe.slices,
    }
    for key, names in named.items():
        for name in names:
            if name is not None and name not in present:
                raise ConfigError(
                    f"`{key}`: the training table has no column {name!r}.{suggestion(name, present)}"
                )
