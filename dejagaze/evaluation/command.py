"""Evaluate methods on people whom they were not trained on."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np

from dejagaze.evaluation.bootstrap import CONFIDENCE, RESAMPLES
from dejagaze.evaluation.cluster import check_address, connected
from dejagaze.evaluation.folds import make_folds, refuse_one_class_folds
from dejagaze.evaluation.passes import Evaluation
from dejagaze.evaluation.protocols import Protocol, choose_labels
from dejagaze.evaluation.results import exclusion_counts, json_ready, prediction_table
from dejagaze.feedback import working
from dejagaze.inputs import Data, Location, read_dataset, read_study, result_files
from dejagaze.shared.errors import InputError
from dejagaze.shared.methods import registry
from dejagaze.shared.methods.method import UNLABELLED
from dejagaze.shared.methods.model import Label
from dejagaze.shared.methods.training import TrainingConfig, training_window, window_caution
from dejagaze.shared.storage.selection import Ids, Where
from dejagaze.shared.storage.tables import write_table

FEW_PEOPLE = 8
FEW_PAGES = 40


def evaluate(
    data: Data,
    *,
    task: registry.Task = "seen",
    method: str | Sequence[str] = registry.DEFAULT_METHOD,
    where: Where = None,
    exclude: Ids = None,
    folds: int | None = None,
    protocol: Protocol | None = None,
    hold_out_images: bool = False,
    personal: bool = False,
    accuracy: float | None = None,
    curves: bool = False,
    permutations: int = 0,
    label: Label = "seen",
    window_ms: float | None = None,
    detector: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    cluster: str | None = None,
    report: Location | None = None,
    predictions: Location | None = None,
) -> dict[str, Any]:
    """Leave one participant out at a time, or split the participants into `folds` groups.

    `method` is one or more names, "thesis" or "all". `jobs` is the most processes to use.
    `cluster` is the address of a Dask scheduler to use instead, to which the gaze is then sent.
    `accuracy` lets the methods answer "unsure". `curves` adds the main method's course in time and
    its learning curve, as a report does.
    `report` names an HTML file, and `predictions` a CSV file of the held-out predictions.
    The result is ready for JSON; docs/evaluation.md lists its keys.
    """
    names = _names(method, task)
    config = TrainingConfig(
        task=task, method=names[0], label=label, window_ms=window_ms, accuracy=accuracy, seed=seed
    )
    if protocol and task != "seen":
        raise InputError("--protocol is for the task 'seen' only; leave it out")
    if permutations < 0 or (jobs is not None and jobs < 1):
        raise InputError("--permutations must be 0 or more, and --jobs 1 or more")
    if cluster is not None:
        check_address(cluster)
        if jobs is not None:
            raise InputError("--jobs counts this machine's processes; leave it out with --cluster")
    report_file, predictions_file = result_files(evaluation=report, held_out=predictions)
    dataset = read_dataset(read_study(data, where, exclude), detector)
    if task == "seen" and dataset.setup.collage and label == "seen":
        raise InputError(
            f"{dataset.name}: holds pages that were searched; give --task page or item"
        )
    labels = choose_labels(dataset, label, protocol, seed, task)
    splits = make_folds(
        dataset, folds, hold_out_images=hold_out_images, seed=seed, task=task, labels=labels.judged
    )
    refuse_one_class_folds(dataset, splits, labels.training, task)
    used_ms = training_window(dataset, config, np.ones(dataset.table.height, bool), dataset.setup)
    curves = curves or bool(report)

    with nullcontext(jobs) if cluster is None else connected(cluster, dataset) as workers:
        evaluation = Evaluation(
            dataset=dataset,
            config=config,
            window_ms=used_ms,
            labels=labels,
            folds=splits,
            fold_count=folds,
            hold_out_images=hold_out_images,
            jobs=workers,
        )
        held_out, skipped = evaluation.hold_out(names, curves=curves, personal=personal)
        methods = evaluation.methods(held_out, curves=curves)
        baselines, confounds = evaluation.baselines()
        if permutations:
            for name, test in evaluation.permutation_tests(methods, permutations).items():
                methods[name]["permutation"] = test
        if task == "page":
            suspect = "image" in confounds and not hold_out_images
            on_new_pages = evaluation.on_new_pages(methods) if suspect else {}
            for name, entry in methods.items():
                entry["pages_held_out"] = on_new_pages.get(name)
        with_own_labels = evaluation.personal(held_out) if personal else {}

    card = evaluation.card
    caution = window_caution(dataset, used_ms, asked_ms=window_ms, task=task)
    result: dict[str, Any] = json_ready(
        {
            "data": dataset.name,
            "simulated": dataset.setup.simulated,
            **_counts(evaluation),
            "settings": {
                "task": task,
                "label": label,
                "protocol": protocol,
                "folds": folds or len(dataset.participants),
                "leave_one_out": folds in (None, len(dataset.participants)),
                "hold_out_images": hold_out_images,
                "window_ms": used_ms,
                "detector": dataset.setup.detector,
                "main_method": next(iter(methods)),
                "accuracy": accuracy,
                "permutations": permutations,
                "resamples": RESAMPLES,
                "confidence": CONFIDENCE,
                "seed": seed,
            },
            "methods": methods,
            "personal": with_own_labels,
            "skipped": skipped,
            "excluded": exclusion_counts(dataset.table, dataset.name, task),
            "baselines": baselines,
            "own_answers": card.own_answers(),
            "comparisons": card.comparisons(held_out),
            "confounds": list(confounds),
            "warnings": [*confounds.values(), *filter(None, [caution])],
            "notes": _notes(evaluation, "image" in confounds),
        }
    )
    if predictions_file:
        table = prediction_table(dataset, held_out, labels.judged, splits, task)
        write_table(table, predictions_file)
    if report_file:
        from dejagaze.reports.evaluation import write_evaluation_report  # imports matplotlib

        scored = {name: card.scored(one.judged).answered() for name, one in held_out.items()}
        with working("Drawing the report"):
            write_evaluation_report(report_file, result, scored, dataset)
    return result


def _names(method: str | Sequence[str], task: registry.Task) -> list[str]:
    everything = [name for name in registry.methods_of(task) if name not in registry.ITEM_BASELINES]
    sets = {"thesis": registry.THESIS_METHODS, "all": everything}
    asked = [method] if isinstance(method, str) else method
    if "thesis" in asked and task != "seen":
        raise InputError("--method thesis is for the task 'seen' only; give a name, or all")
    names = list(dict.fromkeys(name for one in asked for name in sets.get(one, [one])))
    if not names:
        raise InputError("no method was named; give --method NAME, thesis or all")
    for name in names:
        registry.method_named(name, task)
    return names


def _counts(evaluation: Evaluation) -> dict[str, Any]:
    card, judged = evaluation.card, evaluation.labels.judged != UNLABELLED
    labels = card.labels[judged]
    share = labels.mean()
    if card.task == "item":
        classes = {"majority_accuracy": np.bincount(labels).max() / len(labels)}
    else:
        positives = f"{card.terms.positive}_viewings"
        classes = {positives: labels.sum(), "majority_accuracy": max(share, 1 - share)}
    return {
        "participants": len(np.unique(evaluation.dataset.people[judged])),
        "viewings": len(labels),
        "unjudged_viewings": (~judged).sum(),
        **classes,
    }


def _notes(evaluation: Evaluation, pages_tell: bool) -> list[str]:
    judged = evaluation.dataset.table.filter(evaluation.labels.judged != UNLABELLED)
    people, pages = judged["participant"].n_unique(), judged["image"].n_unique()
    notes = [f"With only {people} participants, the intervals are rough."] * (people < FEW_PEOPLE)
    if evaluation.config.task == "page" and pages_tell and pages < FEW_PAGES:
        notes.append(
            f"The intervals are over people, and hold for these {pages} pages only. With so few, "
            "the AUC with pages held out can land far from 0.5, on either side, by chance alone."
        )
    return notes
