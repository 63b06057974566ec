"""Evaluate methods on people whom they were not trained on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dejagaze.evaluation.anytime import moments
from dejagaze.evaluation.baselines import BASELINES, predict_from
from dejagaze.evaluation.bootstrap import CONFIDENCE, RESAMPLES
from dejagaze.evaluation.confounds import check_design
from dejagaze.evaluation.crossvalidation import Extras, HeldOut, cross_validate
from dejagaze.evaluation.folds import Fold, make_folds, refuse_one_class_folds
from dejagaze.evaluation.learning_curve import learning_curve
from dejagaze.evaluation.metrics import plain_figures
from dejagaze.evaluation.protocols import Labels, Protocol, choose_labels
from dejagaze.evaluation.results import exclusion_counts, json_ready, prediction_table
from dejagaze.evaluation.scorecard import Scorecard, permutation_test
from dejagaze.feedback import working
from dejagaze.inputs import Data, Location, read_dataset, result_files
from dejagaze.shared.errors import InputError
from dejagaze.shared.methods import registry
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.method import UNLABELLED, UnsupportedDataError
from dejagaze.shared.methods.model import Label
from dejagaze.shared.methods.training import Recipe, choose_window, window_caution
from dejagaze.shared.storage.tables import write_table

FEW_PEOPLE = 8


def evaluate(
    data: Data,
    *,
    method: str | Sequence[str] = registry.DEFAULT_METHOD,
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
    report: Location | None = None,
    predictions: Location | None = None,
) -> dict[str, Any]:
    """Leave one participant out at a time, or split the participants into `folds` groups.

    `method` is one or more names, "thesis" or "all". `jobs` is the most processes to use.
    `accuracy` lets the methods answer "unsure". `curves` adds the main method's AUC over time and
    its learning curve, as a report does.
    `report` names an HTML file, and `predictions` a CSV file of the held-out predictions.
    The result is ready for JSON; docs/evaluation.md lists its keys.
    """
    recipes = [
        Recipe(method=name, label=label, window_ms=window_ms, accuracy=accuracy, seed=seed)
        for name in _names(method)
    ]
    if permutations < 0 or (jobs is not None and jobs < 1):
        raise InputError("--permutations must be 0 or more, and --jobs 1 or more")
    report_file, predictions_file = result_files(data, report, predictions)
    dataset = read_dataset(data, detector)
    splits = make_folds(dataset, folds, hold_out_images=hold_out_images, seed=seed)
    labels = choose_labels(dataset, label, protocol, seed)
    refuse_one_class_folds(dataset, splits, labels.training)
    used_ms = choose_window(dataset.name, dataset.setup, window_ms)
    card = Scorecard(dataset, labels.judged, splits, seed)

    axis, at = moments(dataset, used_ms)
    extras = Extras(
        running=(recipes[0].method, axis, at) if curves or report else None,
        personal_labels=labels.judged if personal else None,
    )
    with working("Evaluating", len(splits)) as advance:
        [(held_out, skipped)] = cross_validate(
            dataset, recipes, splits, [labels.training], extras=extras, jobs=jobs, advance=advance
        )
    _refuse_nothing_scored(dataset, card, held_out, skipped)
    methods = {name: card.method(one) for name, one in held_out.items()}
    for name, one in held_out.items():
        running = one.extras.get("running", np.empty((0, 0))).T
        methods[name] |= {
            "unsure": card.when_sure(one) if accuracy else None,
            "anytime": [
                card.point(p, **{axis: when}) for when, p in zip(at, running, strict=False)
            ],
            "learning_curve": [],
        }
    trained = [replace(recipe, accuracy=None) for recipe in recipes if recipe.method in methods]
    if extras.running:
        with working("Training on fewer people"):
            fewer = learning_curve(
                dataset,
                replace(trained[0], window_ms=used_ms),
                labels.training,
                hold_out_images=hold_out_images,
                jobs=jobs,
            )
            points = [card.point(p_seen, participants=size) for size, p_seen in fewer]
        most = min(len(np.unique(dataset.people[fold.training])) for fold in splits)
        methods[trained[0].method]["learning_curve"] = [
            *(point for point in points if point["participants"] < most),
            card.point(held_out[trained[0].method].p_seen, participants=most),
        ]
    if permutations:
        nulls = _shuffled_figures(dataset, trained, splits, labels, card, permutations, jobs)
        for name, entry in methods.items():
            entry["permutation"] = permutation_test(entry, nulls[name])

    baselines = {
        name: card.baseline(predict_from(baseline.values(dataset), labels.training, splits))
        for name, baseline in BASELINES.items()
    }
    confounds, notes = check_design(dataset, labels.judged, baselines, label)
    caution = window_caution(dataset, used_ms, asked_ms=window_ms)
    judged = labels.judged != UNLABELLED
    people, share_seen = len(np.unique(dataset.people[judged])), labels.judged[judged].mean()
    result: dict[str, Any] = json_ready(
        {
            "data": dataset.name,
            "simulated": dataset.setup.simulated,
            "participants": people,
            "viewings": judged.sum(),
            "seen_viewings": labels.judged[judged].sum(),
            "unjudged_viewings": (~judged).sum(),
            "majority_accuracy": max(share_seen, 1 - share_seen),
            "settings": {
                "task": "seen",
                "label": label,
                "protocol": protocol,
                "folds": folds or len(dataset.participants),
                "leave_one_out": folds in (None, len(dataset.participants)),
                "hold_out_images": hold_out_images,
                "window_ms": used_ms,
                "detector": dataset.setup.detector,
                "main_method": trained[0].method,
                "accuracy": accuracy,
                "permutations": permutations,
                "resamples": RESAMPLES,
                "confidence": CONFIDENCE,
                "seed": seed,
            },
            "methods": methods,
            "personal": {
                name: card.baseline(one.extras["personal"])
                for name, one in held_out.items()
                if personal
            },
            "skipped": skipped,
            "excluded": exclusion_counts(dataset.table),
            "baselines": {
                name: {**one, "note": notes.get(name)} for name, one in baselines.items()
            },
            "own_answers": card.own_answers(),
            "comparisons": card.comparisons(held_out),
            "confounds": list(confounds),
            "warnings": [*confounds.values(), *filter(None, [caution])],
            "notes": [f"With only {people} participants, the intervals are rough."]
            * (people < FEW_PEOPLE),
        }
    )
    if predictions_file:
        write_table(prediction_table(dataset, held_out, labels.judged, splits), predictions_file)
    if report_file:
        from dejagaze.reports.evaluation import write_evaluation_report  # imports matplotlib

        scored = {name: card.scored(one.p_seen) for name, one in held_out.items()}
        with working("Drawing the report"):
            write_evaluation_report(report_file, result, scored, dataset, dataset.image_files)
    return result


def _names(method: str | Sequence[str]) -> list[str]:
    sets = {"thesis": registry.THESIS_METHODS, "all": registry.METHODS}
    asked = [method] if isinstance(method, str) else method
    names = list(dict.fromkeys(name for one in asked for name in sets.get(one, [one])))
    if not names:
        raise InputError("no method was named; give --method NAME, thesis or all")
    return names


def _refuse_nothing_scored(
    dataset: Dataset, card: Scorecard, held_out: dict[str, HeldOut], skipped: dict[str, str]
) -> None:
    if not held_out:
        name, reason = next(iter(skipped.items()))
        raise UnsupportedDataError(f"{dataset.name}: cannot train {name}: {reason}")
    if not all(len(card.scored(one.p_seen)) for one in held_out.values()):
        raise InputError(
            f"{dataset.name}: no viewing to be judged has enough gaze for a prediction"
        )


def _shuffled_figures(
    dataset: Dataset,
    recipes: list[Recipe],
    folds: list[Fold],
    labels: Labels,
    card: Scorecard,
    permutations: int,
    jobs: int | None,
) -> dict[str, list[dict[str, float]]]:
    """Each method's figures when all of it is trained again on shuffled labels."""
    random = np.random.default_rng([recipes[0].seed, 1])  # apart from the stream of the folds
    shuffles = [labels.shuffled(dataset.people, random) for _ in range(permutations)]
    nulls: dict[str, list[dict[str, float]]] = {recipe.method: [] for recipe in recipes}
    with working("Permuting", permutations * len(folds)) as advance:
        runs = cross_validate(
            dataset, recipes, folds, [one.training for one in shuffles], jobs=jobs, advance=advance
        )
        for run, shuffle in zip(runs, shuffles, strict=True):
            for name, one in run.methods.items():
                nulls[name].append(plain_figures(card.scored(one.p_seen, shuffle.judged)))
    return nulls
