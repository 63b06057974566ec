"""Made-up viewings, on which training and scoring are compiled before they are needed."""

import numpy as np

from dejagaze.shared.gaze.arrays import ONSET
from dejagaze.shared.gaze.geometry import Box, Item, Screen, Stimulus
from dejagaze.shared.methods.method import ScoringContext, TrainingSet, Viewing
from dejagaze.shared.methods.registry import Task, method_named
from dejagaze.shared.methods.window import cut

PEOPLE, VIEWINGS_EACH, FIXATIONS_EACH = 6, 4, 4
WINDOW_MS = 2000.0
SCREEN = Screen(400, 400, 30)
PAGE = Stimulus(items=tuple(Item(str(one), Box(100.0 * one, 0, 100, 400)) for one in range(4)))


def made_up_viewings(count: int, task: Task = "seen") -> list[Viewing]:
    scanpaths = np.random.default_rng(0).uniform(100, 300, (count, FIXATIONS_EACH, 5))
    scanpaths[:, :, ONSET] = 400 * np.arange(FIXATIONS_EACH)
    stimulus = Stimulus() if task == "seen" else PAGE
    return [Viewing("", stimulus, cut(one, WINDOW_MS)) for one in scanpaths]


def warm_up_training(name: str) -> None:
    viewings = made_up_viewings(PEOPLE * VIEWINGS_EACH)
    rows, context = np.arange(len(viewings)), ScoringContext(SCREEN, WINDOW_MS)
    training = TrainingSet(viewings, rows // VIEWINGS_EACH, rows % 2, context, seed=0)
    kind = method_named(name)
    method = kind(kind.fit(training), context)
    method.score_so_far(viewings[0])
    method.score(viewings[0])
    method.remember(viewings[0])
