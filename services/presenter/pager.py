"""In a search, fills each page from what gaze said of the pages before."""

import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from dejagaze.services.presenter.stack import Stack
from dejagaze.shared.bus.messages import AnyMessage, Prediction
from dejagaze.shared.errors import InputError
from dejagaze.shared.session.plan import Plan, Showing
from dejagaze.shared.session.search import Judgement, Search
from dejagaze.shared.session.settings import Settings
from dejagaze.shared.storage.kept_pictures import keep_pictures


class Pager:
    def __init__(self, plan: Plan, stack: Stack, settings: Settings) -> None:
        assert plan.index
        self._search, self._stack = Search(plan.index, seed=settings.seed), stack
        self._plan, self._folder = plan, Path(settings.out)
        self._cells = math.prod(settings.columns_and_rows)
        self._open: Showing | None = None

    def hear(self, message: AnyMessage) -> None:
        match message:
            case Prediction(index=None) if self._open and message.trial == self._open.trial:
                self._close(message)

    def is_ready(self) -> bool:
        return self._open is None or self._stack.is_gone("classifier")

    def fill(self, showing: Showing) -> Showing:
        self._close(None)
        self._open = replace(showing, pictures=self._search.next_page(self._cells))
        # The window reports a changed file, and the recorder a fault of the disk.
        with suppress(InputError, OSError):
            keep_pictures(self._folder, self._plan.image_files, self._plan.hashes(self._open))
        return self._open

    def _close(self, final: Prediction | None) -> None:
        if self._open:
            self._search.learn(self._open.pictures, Judgement.of(final))
        self._open = None
