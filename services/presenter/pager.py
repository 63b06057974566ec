"""In a search, fills each page from what gaze said of the pages before."""

import math
from dataclasses import replace

from dejagaze.services.presenter.stack import Stack
from dejagaze.shared.bus.messages import AnyMessage, Prediction
from dejagaze.shared.retrieval.index import Index
from dejagaze.shared.session.plan import Showing
from dejagaze.shared.session.search import Judgement, Search
from dejagaze.shared.session.settings import Settings


class Pager:
    def __init__(self, index: Index, stack: Stack, settings: Settings) -> None:
        self._search, self._stack = Search(index, seed=settings.seed), stack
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
        return self._open

    def _close(self, final: Prediction | None) -> None:
        if self._open:
            self._search.learn(self._open.pictures, Judgement.of(final))
        self._open = None
