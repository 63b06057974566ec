"""The paradigms that an experiment file can name. A new one is one file, and one line here."""

from pkgutil import resolve_name
from typing import Any

from dejagaze.shared.paradigms.paradigm import Paradigm

_NAMES = (
    "study_test:StudyList",
    "study_test:RecognitionList",
    "collage:Collage",
    "table:TrialTable",
)
_CLASSES: list[type[Paradigm[Any]]] = [
    resolve_name(f"dejagaze.shared.paradigms.{name}") for name in _NAMES
]
PARADIGMS = {paradigm.settings_type: paradigm for paradigm in _CLASSES}
