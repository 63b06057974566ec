"""Train a model, and score data with one."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from dejagaze.feedback import working
from dejagaze.inputs import Data, Location, read_dataset, result_files
from dejagaze.shared.errors import InputError, suggest
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.finishing import train_to_keep
from dejagaze.shared.methods.model import Label, Model
from dejagaze.shared.methods.pooling import Verdicts
from dejagaze.shared.methods.registry import DEFAULT_METHOD, Task
from dejagaze.shared.methods.scoring import Score
from dejagaze.shared.methods.training import Recipe, score_rows
from dejagaze.shared.methods.unsure import NEVER_SURE
from dejagaze.shared.storage.model_file import load_model, save_model
from dejagaze.shared.storage.study import KEY, viewing_sets
from dejagaze.shared.storage.tables import write_table
from dejagaze.shared.terminal import caution

VERDICT_TYPES = {
    "participant": pl.String(),
    "set": pl.String(),
    "p_seen": pl.Float64(),
    "reason": pl.String(),
    "viewings": pl.UInt32(),
}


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
    from dejagaze.evaluation.cautions import training_cautions  # predicting needs none of it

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
    for note in training_cautions(dataset, recipe, rows, model.description.window_ms):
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
    table = (
        dataset.table.select(*KEY, **_columns(scores, task))
        if set_names is None
        else _verdicts(model, dataset, scores, set_names.to_list())
    ).with_columns(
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


def _verdicts(
    model: Model, dataset: Dataset, scores: Sequence[Score], set_names: Sequence[str | None]
) -> pl.DataFrame:
    """Each as it stood after its set's last viewing, as it would live."""
    table = []
    everyone = dataset.by_person(np.arange(len(scores)))
    for participant, rows in zip(dataset.participants, everyone, strict=True):
        verdicts, p_seen = Verdicts(model.pooling), {}
        last = {set_names[row]: row for row in rows if scores[row].evidence is not None}
        for row in rows:
            if (evidence := scores[row].evidence) is not None:
                verdicts.add(pictures := set_names[row], evidence)
                if pictures is not None and row == last[pictures]:
                    p_seen[pictures] = verdicts.p_seen(pictures)
        for pictures in dict.fromkeys(set_names[row] for row in rows):
            if pictures is not None:
                reason = None if pictures in p_seen else "none of its viewings has a prediction"
                count = verdicts.count(pictures)
                table.append((participant, pictures, p_seen.get(pictures), reason, count))
    return pl.DataFrame(table, VERDICT_TYPES, orient="row")
