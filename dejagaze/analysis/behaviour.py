"""What people answered, and how fast."""

import polars as pl
from scipy import special

from dejagaze.analysis.inference import Entry, LeftOutError, against_zero, paired_tests
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.storage.page_labels import binary_labels
from dejagaze.shared.tasks.task import Task

SUMMARISED = ("score", "accuracy", "hit_rate", "false_alarm_rate", "d_prime", "criterion", "rt_ms")
# A lab's own table may use `answer` and `correct` for other things, but a session writes all these.
_NAMED_ANSWER_COLUMNS = {"experiment", "answer", "correct", "studied"}


def judged_answers(dataset: Dataset, task: Task) -> pl.DataFrame:
    """The viewings with a response and a label. On pages, the signal is a relevant picture.

    The answer to another question, such as one at study, has no `response`.
    """
    truth = binary_labels(dataset.table, task, dataset.name)
    answered = dataset.table.with_columns(signal=truth).drop_nulls(["signal", "response"])
    if not {*answered.columns} >= _NAMED_ANSWER_COLUMNS:
        answered = answered.with_columns(answer=None, correct=None)
    answered = answered.cast({"answer": pl.String, "correct": pl.String})
    # "New" for a lure is no false alarm, but it is wrong where the right answer is "similar".
    by_name = pl.col("answer") == pl.col("correct")
    return answered.with_columns(is_right=by_name.fill_null(pl.col("signal") == pl.col("response")))


def behaviour(dataset: Dataset, task: Task) -> Entry:
    answered = judged_answers(dataset, task)
    if answered.is_empty():
        raise LeftOutError(f"no viewing has both a response and a {task.label} label")
    signal, said, correct = pl.col("signal") == 1, pl.col("response") == 1, pl.col("is_right")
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
            name: _mean_and_interval(rows["is_right"])
            for (name,), rows in categories.group_by("category", maintain_order=True)
        },
        "answer_shares": _answer_shares(answered.drop_nulls(["answer", "correct"])),
        "by_participant": {row.pop("participant"): row for row in people.to_dicts()},
    }


def _answer_shares(answered: pl.DataFrame) -> dict[str, Entry]:
    """For each right answer, how often people gave each answer."""
    names = pl.concat([answered["correct"], answered["answer"]]).unique().sort()
    shares = {}
    for (correct,), rows in answered.sort("correct").group_by("correct", maintain_order=True):
        people = rows.sort("participant").group_by("participant", maintain_order=True)
        shares[correct] = {
            name: _mean_and_interval(people.agg((pl.col("answer") == name).mean())["answer"])
            for name in names
        }
    return shares


def _z(people: pl.DataFrame, yes: str, no: str) -> pl.Series:
    """With the log-linear correction (Hautus 1995), which keeps a perfect rate finite."""
    total = people[yes] + people[no]
    rate = ((people[yes] + 0.5) / (total + 1)).to_numpy()
    return pl.Series(special.ndtri(rate)).set(total == 0, None)


def _mean_and_interval(values: pl.Series) -> Entry:
    test = against_zero(values.cast(pl.Float64).to_numpy())
    return {key: test[key] for key in ("mean", "interval", "participants")}
