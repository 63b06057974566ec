"""What all areas of interest have in common, however they were found."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any

from dejagaze.shared.gaze.arrays import Floats, Integers

# The thesis gives distances in pixels of its one screen, where 35 px is about a degree (4.2.1).
THESIS_PX_PER_DEGREE = 35.0


@dataclass(frozen=True, eq=False)
class Areas(ABC):
    """One or more areas."""

    centres: Floats
    """(count, 2), in pixels."""

    @property
    def count(self) -> int:
        return len(self.centres)

    @abstractmethod
    def assign(self, xy: Floats) -> Integers:
        """The area that suits each of (n, 2) positions best, however far away it is.

        The thesis's methods need that. To say where somebody looked, use a kind's `locate`.
        """

    def parameters(self) -> dict[str, Any]:
        """What a model stores. The class, called with these, gives the same areas again."""
        return {field.name: getattr(self, field.name) for field in fields(self)}
