"""What people answered, and how fast."""

import polars as pl
from scipy import special

from dejagaze.analysis.inference import Entry, LeftOutError, against_zero, paired_tests
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.storage.page_labels import binary_labels
from dejagaze.shared.tasks.task import Task

SUMMARISED = ("score", "accuracy", "hit_rate", "false_alarm_rate", "d_prime", "criterion", "rt_ms")


def behaviour(dataset: Dataset, task: Task) -> Entry:
    """On pages, the signal is a relevant picture."""
    truth = binary_labels(dataset.table, task, dataset.name)
    answered = dataset.table.with_columns(signal=truth).drop_nulls(["signal", "response"])
    if answered.is_empty():
        raise LeftOutError(f"no viewing has both a response and a {task.label} label")
    signal, said, correct = pl.col("signal") == 1, pl.col("response") == 1, pl.col("correct")
    answered = answered.with_columns(correct=signal == said)
    people = answered.group_by("participant", maintain_order=True).agg(
        score=2 * correct.sum().cast(pl.Int64) - pl.len(),
        accuracy=correct.mean(),
        hits=(signal & said).sum(),
        misses=(signal & ~said).sum(),
        false_alarms=(~signal & said).sum(),
        correct_rejections=(~signal & ~said).sum(),
        hit_rate=said.filter(signal).mean(),
        false_alarm_rate=said.filter(~signal).mean(),
        rt_ms=pl.col("rt_ms").mean(),
    )
    z_hit, z_alarm = _z(people, "hits", "misses"), _z(people, "false_alarms", "correct_rejections")
    people = people.with_columns(d_prime=z_hit - z_alarm, criterion=-(z_hit + z_alarm) / 2)
    categories = (
        answered.drop_nulls("category")
        .group_by("category", "participant", maintain_order=True)
        .agg(correct.mean())
        .sort("category", maintain_order=True)
    )
    return {
        "answers": answered.height,
        **{name: _mean_and_interval(people[name]) for name in SUMMARISED},
        "d_prime": against_zero(people["d_prime"].to_numpy()),
        "rt_correct_against_wrong": paired_tests(
            answered.with_columns(side=(~correct).cast(pl.Int8)), ["rt_ms"]
        ).get("rt_ms"),
        "accuracy_by_category": {
            name: _mean_and_interval(rows["correct"])
            for (name,), rows in categories.group_by("category", maintain_order=True)
        },
        "by_participant": {row.pop("participant"): row for row in people.to_dicts()},
    }


def _z(people: pl.DataFrame, yes: str, no: str) -> pl.Series:
    """With the log-linear correction (Hautus 1995), which keeps a perfect rate finite."""
    total = people[yes] + people[no]
    rate = ((people[yes] + 0.5) / (total + 1)).to_numpy()
    return pl.Series(special.ndtri(rate)).set(total == 0, None)


def _mean_and_interval(values: pl.Series) -> Entry:
    test = against_zero(values.cast(pl.Float64).to_numpy())
    return {key: test[key] for key in ("mean", "interval", "participants")}
