"""What runs each kind of phase."""

from collections.abc import Callable
from typing import Any

from dejagaze.services.presenter.window.booth import Booth, Waits
from dejagaze.services.presenter.window.phases.calibration import calibrate, validate
from dejagaze.services.presenter.window.phases.demo import demonstrate
from dejagaze.services.presenter.window.phases.eye_trigger import await_gaze
from dejagaze.services.presenter.window.phases.head_position import guide_head
from dejagaze.services.presenter.window.phases.texts import instruct, rest, show_score
from dejagaze.shared.experiments import phases

PHASES: dict[type[phases.Interlude], Callable[[Booth, Any], Waits]] = {
    phases.InstructionPhase: instruct,
    phases.EyeTriggerPhase: await_gaze,
    phases.HeadPositionPhase: guide_head,
    phases.CalibrationPhase: calibrate,
    phases.ValidationPhase: validate,
    phases.BreakPhase: rest,
    phases.DemoPhase: demonstrate,
    phases.ScorePhase: show_score,
}
