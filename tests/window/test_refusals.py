import os
import subprocess
import sys

import pytest
from live import Command

from dejagaze.services.presenter.window.screens import open_window
from dejagaze.shared.errors import InputError
from dejagaze.shared.experiments.keys import KEY_NAMES
from dejagaze.shared.experiments.loading import load_experiment

PHASE = 'kind = "instruction", text = "Welcome"'


@pytest.mark.parametrize(
    ("width_px", "env", "expected"),
    [
        (1024, {}, "experiment.toml: screen: it says 1024x600, but screen 0 is 800x600"),
        (800, {"DEJAGAZE_DISPLAY": "1"}, "no screen 1; set --display to one of: 0 (800x600)"),
        (800, {"DISPLAY": ""}, "there is no display"),
    ],
    ids=["size", "number", "none"],
)
def test_a_wrong_screen_is_refused_in_one_line_before_the_start(
    display, write_experiment, tmp_path, width_px, env, expected
):
    write_experiment(PHASE)
    file = tmp_path / "experiment.toml"
    file.write_text(file.read_text().replace("width_px = 800", f"width_px = {width_px}"))
    with Command(
        ["dejagaze", "run", ".", "--tracker", "mouse"], tmp_path, env=display.env | env
    ) as command:
        assert command.finish() != 0
    (error,) = (line for line in command.output.splitlines() if line.startswith("error"))
    assert expected in error
    assert not list(tmp_path.glob("recordings/*.sqlite"))


def test_without_psychopy_it_says_how_to_install_it(write_experiment, tmp_path, monkeypatch):
    write_experiment(PHASE)
    monkeypatch.setitem(sys.modules, "psychopy", None)
    with pytest.raises(InputError, match=r'pip install "\.\[window\]"'):
        open_window(load_experiment(tmp_path, needs_trials=False).design.layout, 0)


def test_every_key_name_is_one_that_the_window_gives(display):
    code = (
        "from pyglet.window import key; from psychopy import event\n"
        "for name, symbol in vars(key).items():\n"
        "    if isinstance(symbol, int) and name.isupper() | name[1:].isdigit():\n"
        "        event._onPygletKey(symbol, 0)\n"
        "print(*event.getKeys())"
    )
    names = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | display.env, text=True
    )
    assert set(KEY_NAMES) <= set(names.split())
