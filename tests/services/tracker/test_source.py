import sys

import pytest

from dejagaze.services.tracker.source import SOURCES, open_source
from dejagaze.shared.errors import InputError
from dejagaze.shared.session.settings import CHOICES, Settings


def test_every_choice_of_tracker_has_a_source():
    assert SOURCES.keys() == {"replay", *CHOICES["tracker"]}


@pytest.mark.parametrize(
    ("tracker", "package", "hint"),
    [
        ("tobii", "tobii_research", 'pip install ".[tobii]", on Python 3.10 only'),
        ("lsl", "pylsl", 'pip install ".[lsl]"'),
    ],
)
def test_a_missing_package_names_its_extra(monkeypatch, tracker, package, hint):
    assert package not in sys.modules, "no test may load it into this process"
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(InputError) as refusal:
        open_source(Settings(tracker=tracker))
    assert str(refusal.value).endswith(hint)
