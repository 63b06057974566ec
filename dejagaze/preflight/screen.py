"""Opens the session's own window for a moment. As a program, it is the process that does so."""

import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import msgspec

from dejagaze.preflight.findings import Finding
from dejagaze.services.presenter.window.psychopy_canvas import USUAL_FRAME_MS, PsychoPyCanvas
from dejagaze.shared.errors import InputError, serve_command_line
from dejagaze.shared.session.plan import Plan
from dejagaze.shared.session.settings import Settings

TIMEOUT_S = 180.0


def check_screen(settings: Settings, plan: Plan | None) -> list[Finding]:
    if settings.lockstep:
        return [Finding("screen", "skipped", "played gaze needs no window")]
    if plan is None:
        return [Finding("screen", "skipped", "fix the experiment first")]
    try:
        # A faulty graphics driver takes its process down with it.
        done = subprocess.run(
            [sys.executable, "-m", __name__],
            input=pickle.dumps((plan, settings.display)),
            capture_output=True,
            timeout=TIMEOUT_S,
            cwd=Path(__file__).parent,  # Python imports from the working folder
            check=True,
        )
    except subprocess.SubprocessError:
        return [Finding("screen", "failed", "the window crashed; check the graphics driver")]
    # PsychoPy may print lines of its own.
    (line,) = (line for line in done.stdout.splitlines() if line.startswith(b"[{"))
    return msgspec.json.decode(line, type=list[Finding])


def judge_window(frame_ms: float, warnings: list[str]) -> Iterator[Finding]:
    """A window that could not measure its frames says so first, and assumes the usual length."""
    if frame_ms == USUAL_FRAME_MS and warnings:
        yield Finding("refresh rate", "warning", warnings[0])
        warnings = warnings[1:]
    else:
        yield Finding("refresh rate", "ok", f"{1000 / frame_ms:.1f} Hz")
    yield from (Finding("window", "warning", warning) for warning in warnings)


def _try_window(plan: Plan, display: int) -> list[Finding]:
    try:
        with closing(PsychoPyCanvas(plan, display)) as canvas:
            size = Finding("screen", "ok", f"display {display}: {plan.setup.screen}")
            return [size, *judge_window(canvas.frame_ms, canvas.warnings)]
    except InputError as error:
        return [Finding("screen", "failed", str(error))]


if __name__ == "__main__":
    serve_command_line()
    findings = _try_window(*pickle.load(sys.stdin.buffer))
    print(f"\n{msgspec.json.encode(findings).decode()}")
