"""Training and scoring on made-up viewings, so that they are compiled before they are needed."""

import numpy as np

from dejagaze.shared.gaze.arrays import ONSET
from dejagaze.shared.gaze.geometry import Box, Item, Screen, Stimulus
from dejagaze.shared.methods.method import ScoringContext, TrainingSet, Viewing
from dejagaze.shared.methods.model import TrainedModel
from dejagaze.shared.methods.scoring import Scorer
from dejagaze.shared.methods.window import cut
from dejagaze.shared.tasks.seen import SEEN
from dejagaze.shared.tasks.task import Task

PEOPLE, VIEWINGS_EACH, FIXATIONS_EACH = 6, 4, 4
WINDOW_MS = 2000.0
SCREEN = Screen(400, 400, 30)
GRID = Stimulus(
    items=tuple(Item(str(place), Box(100.0 * place, 0, 100, 400)) for place in range(4))
)


def made_up_viewings(count: int, task: Task = SEEN) -> list[Viewing]:
    scanpaths = np.random.default_rng(0).uniform(100, 300, (count, FIXATIONS_EACH, 5))
    scanpaths[:, :, ONSET] = 400 * np.arange(FIXATIONS_EACH)
    stimulus = GRID if task.pages else Stimulus()
    return [Viewing("", stimulus, cut(scanpath, WINDOW_MS)) for scanpath in scanpaths]


def warm_up_training(name: str) -> None:
    viewings = made_up_viewings(PEOPLE * VIEWINGS_EACH)
    rows, context = np.arange(len(viewings)), ScoringContext(SCREEN, WINDOW_MS)
    training = TrainingSet(viewings, rows // VIEWINGS_EACH, rows % 2, context, seed=0)
    kind = SEEN.method(name)
    method = kind(kind.fit(training), context)
    method.score_so_far(viewings[0])
    method.score(viewings[0])
    method.remember(viewings[0])


def warm_up(model: TrainedModel, *, verdicts: bool = False) -> None:
    """Compile and load all that scoring needs, so that the first viewing does not wait for it."""
    scorer = Scorer(model, explains=True)
    [viewing] = made_up_viewings(1, scorer.task)
    scorer.running(viewing.image, viewing.stimulus, viewing.fixations)
    scorer.final(viewing)
    if verdicts and model.task.verdicts:
        model.pooling.p_seen(np.zeros(3), np.ones(3))
