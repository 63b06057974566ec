"""Train a model, and score data with one."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from dejagaze.feedback import working
from dejagaze.inputs import Data, Location, read_dataset, result_files
from dejagaze.shared.errors import InputError, suggest
from dejagaze.shared.methods.finishing import train_to_keep
from dejagaze.shared.methods.model import Label, Model
from dejagaze.shared.methods.registry import DEFAULT_METHOD, Task
from dejagaze.shared.methods.scoring import Score
from dejagaze.shared.methods.training import Recipe, score_rows, window_caution
from dejagaze.shared.methods.unsure import NEVER_SURE
from dejagaze.shared.storage.model_file import load_model, save_model
from dejagaze.shared.storage.study import KEY, viewing_sets
from dejagaze.shared.storage.tables import write_table
from dejagaze.shared.terminal import caution


def train(
    data: Data,
    out: Location | None = None,
    *,
    task: Task = "seen",
    method: str = DEFAULT_METHOD,
    exclude: str | Sequence[str] = (),
    window_ms: float | None = None,
    label: Label = "seen",
    accuracy: float | None = None,
    detector: str | None = None,
    seed: int = 0,
) -> Model:
    """Train on everyone in `data` but those in `exclude`, and save the model if `out` is given."""
    recipe = Recipe(
        task=task, method=method, label=label, window_ms=window_ms, accuracy=accuracy, seed=seed
    )
    dataset = read_dataset(data, detector)
    left_out = [exclude] if isinstance(exclude, str) else list(exclude)
    for participant in left_out:
        if participant not in dataset.participants:
            mend = suggest(participant, dataset.participants)
            raise InputError(f"{dataset.name}: no participant {participant!r} to exclude; {mend}")
    rows = ~dataset.table["participant"].is_in(left_out).to_numpy()
    with working("Training"):
        model = train_to_keep(dataset, recipe, rows)
    used_ms = model.description.window_ms
    if note := window_caution(dataset, used_ms, asked_ms=window_ms, task=task):
        caution(note)
    if (unsure := model.description.unsure) and unsure.margin == NEVER_SURE:
        caution(f"No threshold reaches {unsure.accuracy:.0%} here, so every call will be unsure.")
    if out is not None:
        save_model(model, Path(out))
    return model


def predict(
    model: Model | Location, data: Data, out: Location | None = None, *, sets: str | None = None
) -> pl.DataFrame:
    """One row for each viewing: `p_seen`, `p_relevant` or `item`, or the `reason` for none.

    It needs no labels. With `sets`, a column of the viewings, one row for each person and set.
    """
    name = "The model" if isinstance(model, Model) else str(model)
    model = model if isinstance(model, Model) else load_model(Path(model))
    task = model.description.task
    if sets is not None and task != "seen":
        raise InputError(f"{name} is for the task {task!r}, and --sets for 'seen'; leave it out")
    [path] = result_files(predictions=out)
    dataset = read_dataset(data, model.description.setup.detector)
    if reason := model.misfit(dataset.setup):
        raise InputError(f"{name} cannot score {dataset.name}: {reason}")
    for note in model.cautions(dataset.participants):
        caution(f"{name} {note}.")
    set_names = None if sets is None else viewing_sets(dataset.table, sets, dataset.name)
    with working("Scoring"):
        scores = score_rows(model, dataset, explains=sets is None)
    table = dataset.table.select(*KEY, **_columns(scores, task))
    table = (table if set_names is None else _verdicts(model, table, set_names)).with_columns(
        in_training=pl.col("participant").is_in(model.description.participants).cast(pl.Int8),
        simulated=pl.lit(dataset.setup.simulated, pl.Int8),
    )
    if path:
        write_table(table, path)
    return table


def _columns(scores: Sequence[Score], task: Task) -> dict[str, pl.Series]:
    probability = pl.Series([score.probability for score in scores], dtype=pl.Float64)
    reason = pl.Series([score.reason for score in scores], dtype=pl.String)
    if task == "seen":
        return {
            "p_seen": probability,
            "reason": reason,
            "call": pl.Series([score.call for score in scores], dtype=pl.String),
            "because": pl.Series([_in_words(score.because) for score in scores], dtype=pl.String),
        }
    item = {
        "item": pl.Series([score.item for score in scores], dtype=pl.String),
        "p_item": pl.Series([max(score.items, default=None) for score in scores], dtype=pl.Float64),
    }
    return ({"p_relevant": probability} if task == "page" else {}) | item | {"reason": reason}


def _in_words(because: Sequence[tuple[str, float]]) -> str | None:
    return "; ".join(f"{words} ({log_odds:+.2f})" for words, log_odds in because) or None


def _verdicts(model: Model, predictions: pl.DataFrame, set_names: pl.Series) -> pl.DataFrame:
    sets = (
        predictions.with_columns(set=set_names)
        .drop_nulls("set")
        .group_by("participant", "set", maintain_order=True)
        .agg(pl.col("p_seen").drop_nulls())
    )
    pooled = [model.pooling.p_seen(each) if each else None for each in sets["p_seen"].to_list()]
    viewings = pl.col("p_seen").list.len()
    return sets.with_columns(
        p_seen=pl.Series(pooled, dtype=pl.Float64),
        reason=pl.when(viewings == 0).then(pl.lit("none of its viewings has a prediction")),
        viewings=viewings,
    )
