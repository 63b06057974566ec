"""One evaluation: its folds, and every pass over them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dejagaze.evaluation.anytime import moments
from dejagaze.evaluation.baselines import BASELINES_BY_TASK, predict_from
from dejagaze.evaluation.confounds import check_design
from dejagaze.evaluation.crossvalidation import CrossValidation, Extras, HeldOut, cross_validate
from dejagaze.evaluation.dispatch import Jobs
from dejagaze.evaluation.folds import Fold, can_train, make_folds
from dejagaze.evaluation.items import page_sizes
from dejagaze.evaluation.learning_curve import learning_curve
from dejagaze.evaluation.metrics import plain_figures
from dejagaze.evaluation.own_models import own_model_entries
from dejagaze.evaluation.places import check_places, place_baselines
from dejagaze.evaluation.priors import common_prior, shifted
from dejagaze.evaluation.protocols import Labels
from dejagaze.evaluation.scorecard import Entry, Scorecard, permutation_test
from dejagaze.feedback import working
from dejagaze.shared.errors import InputError
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.method import UnsupportedDataError
from dejagaze.shared.methods.registry import ITEM_BASELINES
from dejagaze.shared.methods.training import TrainingConfig, label_column


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    dataset: Dataset
    config: TrainingConfig
    """What all the methods have in common."""
    window_ms: float | None
    labels: Labels
    folds: list[Fold]
    fold_count: int | None
    hold_out_images: bool
    jobs: Jobs

    @cached_property
    def card(self) -> Scorecard:
        config = self.config
        return Scorecard(self.dataset, self.labels.judged, self.folds, config.seed, config.task)

    def hold_out(self, names: Sequence[str], *, curves: bool, personal: bool) -> CrossValidation:
        extras = Extras(
            running=(names[0], *self._moments) if curves else None,
            personal_labels=self.labels.judged if personal and self.config.task == "seen" else None,
        )
        configs = [replace(self.config, method=name) for name in names]
        held_out, skipped = found = self._validate("Evaluating", configs, self.folds, extras)
        if not held_out:
            name, reason = next(iter(skipped.items()))
            raise UnsupportedDataError(f"{self.dataset.name}: cannot train {name}: {reason}")
        if not all(len(self.card.scored(one.judged).answered()) for one in held_out.values()):
            raise InputError(
                f"{self.dataset.name}: no viewing to be judged has enough gaze for a prediction"
            )
        return found

    def methods(self, held_out: Mapping[str, HeldOut], *, curves: bool) -> dict[str, Entry]:
        card, (axis, at) = self.card, self._moments
        methods = {}
        for name, one in held_out.items():
            running = np.moveaxis(one.extras.get("running", np.empty((0, 0))), 1, 0)
            methods[name] = card.method(one) | {
                "unsure": card.when_sure(one) if self.config.accuracy else None,
                "anytime": [
                    card.point(p, **{axis: when}) for when, p in zip(at, running, strict=False)
                ],
                "learning_curve": [],
            }
        if curves:
            name, one = next(iter(held_out.items()))
            methods[name]["learning_curve"] = self._learning_curve(name, one)
        return methods

    def permutation_tests(self, methods: Mapping[str, Entry], count: int) -> dict[str, Entry]:
        """Each method's figures against those of training it all again on shuffled labels."""
        dataset, groups = self.dataset, self.dataset.people
        if self.config.task == "item":  # a place must exist on the page that it is dealt to
            sizes = page_sizes(dataset)
            groups = groups * (sizes.max() + 1) + sizes
        random = np.random.default_rng([self.config.seed, 1])  # apart from the stream of the folds
        shuffles = [self.labels.shuffled(groups, random) for _ in range(count)]
        nulls: dict[str, list[dict[str, float]]] = {name: [] for name in methods}
        with working("Permuting", count * len(self.folds)) as advance:
            labellings, configs = [one.training for one in shuffles], self._configs(methods)
            runs = cross_validate(
                dataset, configs, self.folds, labellings, jobs=self.jobs, advance=advance
            )
            for run, shuffle in zip(runs, shuffles, strict=True):
                for name, one in run.methods.items():
                    nulls[name].append(plain_figures(self.card.scored(one.judged, shuffle.judged)))
        headlines = self.card.terms.headlines
        return {name: permutation_test(methods[name], nulls[name], headlines) for name in methods}

    def baselines(self) -> tuple[dict[str, Entry], dict[str, str]]:
        """Their figures, and the warnings by what is confounded."""
        dataset, card, task = self.dataset, self.card, self.config.task
        notes: dict[str, str] = {}
        if task == "item":
            rules = self._validate("Trying rules", self._configs(ITEM_BASELINES), self.folds)
            baselines = {name: card.rule(one) for name, one in rules.methods.items()}
            baselines |= place_baselines(dataset, card, self.folds, page_sizes(dataset))
            confounds = check_places(baselines)
        else:
            labels, column = self.labels.training, label_column(self.config.label, task)
            baselines = {}
            for name, baseline in BASELINES_BY_TASK[task].items():
                shares = predict_from(baseline.values(dataset), labels, self.folds)
                baselines[name] = card.baseline(shifted(shares, common_prior(labels)))
            confounds, notes = check_design(dataset, card.labels, baselines, column, task)
        return {n: {**one, "note": notes.get(n)} for n, one in baselines.items()}, confounds

    def on_new_pages(self, methods: Mapping[str, Entry]) -> dict[str, Entry]:
        """The figures with pages held out too, if there are enough of each class for that."""
        task, labels = self.config.task, self.labels.training
        folds = make_folds(
            self.dataset,
            self.fold_count,
            hold_out_images=True,
            seed=self.config.seed,
            task=task,
            labels=labels,
        )
        if not all(can_train(labels[fold.training], task) for fold in folds):
            return {}
        held_out = self._validate("Holding pages out", self._configs(methods), folds).methods
        return {name: self.card.rule(one) for name, one in held_out.items()}

    def personal(self, held_out: Mapping[str, HeldOut]) -> dict[str, Entry]:
        card, dataset = self.card, self.dataset
        if self.config.task == "seen":
            return {name: card.baseline(one.extras["personal"]) for name, one in held_out.items()}
        steps = len(held_out) * len(dataset.participants)
        with working("Training on each person", steps) as advance:
            configs = self._configs(held_out)
            return own_model_entries(dataset, configs, held_out, card, self.jobs, advance)

    @cached_property
    def _moments(self) -> tuple[str, list[float]]:
        return moments(self.dataset, self.window_ms, self.config.task)

    def _configs(self, names: Mapping[str, object]) -> list[TrainingConfig]:
        return [replace(self.config, method=name, accuracy=None) for name in names]

    def _validate(
        self,
        doing: str,
        configs: list[TrainingConfig],
        folds: list[Fold],
        extras: Extras | None = None,
    ) -> CrossValidation:
        dataset, labels = self.dataset, [self.labels.training]
        with working(doing, len(folds)) as advance:
            [found] = cross_validate(
                dataset, configs, folds, labels, extras=extras, jobs=self.jobs, advance=advance
            )
        return found

    def _learning_curve(self, name: str, held_out: HeldOut) -> list[Entry]:
        with working("Training on fewer people"):
            fewer = learning_curve(
                self.dataset,
                replace(self.config, method=name, accuracy=None, window_ms=self.window_ms),
                self.labels.training,
                hold_out_images=self.hold_out_images,
                jobs=self.jobs,
            )
            points = [self.card.point(one, participants=size) for size, one in fewer]
        most = min(len(np.unique(self.dataset.people[fold.training])) for fold in self.folds)
        return [
            *(point for point in points if point["participants"] < most),
            self.card.point(held_out.judged, participants=most),
        ]
