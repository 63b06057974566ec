"""Someone who sits at a session in a window."""

import time

import numpy as np
from live import wait_for

from dejagaze.shared.bus.messages import GazePreview, Phase, PhaseEnd
from dejagaze.shared.gaze.geometry import Box
from dejagaze.shared.storage.recording import open_recording

PRESS_AGAIN_S = 2.0


class Person:
    """Sits at the display, and learns how far the session is from its recording."""

    def __init__(self, display, command):
        self.display, self.command = display, command
        command.wait_for_text("Tracker connected")
        wait_for(lambda: set(command.folder.glob("recordings/*.sqlite")) - command.earlier)

    def recorded(self, kind):
        with open_recording(self.command.recording) as recording:
            return list(recording.messages(kind))

    def wait_for(self, condition):
        def holds():
            over = self.command.process.poll() is not None
            result = condition()
            assert result or not over, self.command.output
            time.sleep(0 if result else 0.04)  # the session needs the processor more
            return result

        return wait_for(holds)

    def reach(self, phase):
        self.wait_for(lambda: phase in [one.phase for one in self.recorded(Phase)])

    def press_until(self, key, condition):
        """Again if need be: on a slow machine a hold may begin, and mute the keys."""
        again_at = 0.0

        def pressed():
            nonlocal again_at
            if not (done := condition()) and time.monotonic() > again_at:
                self.display.press(key)
                again_at = time.monotonic() + PRESS_AGAIN_S
            return done

        self.wait_for(pressed)

    def end_phase(self, phase, key, interlude):
        self.reach(phase)
        self.press_until(key, lambda: len(self.recorded(PhaseEnd)) > interlude)

    def look_at(self, x, y):
        self.display.move_mouse(x, y)
        self.wait_for(lambda: [one.point for one in self.recorded(GazePreview)[-1:]] == [(x, y)])

    def sees(self, colour):
        return box_of(colour, self.display.screenshot())

    def find_marks(self, marks):
        def boxes():
            screenshot = self.display.screenshot()
            found = {name: box_of(colour, screenshot) for name, colour in marks.items()}
            return all(found.values()) and (found, screenshot)

        return self.wait_for(boxes)


def box_of(colour, screenshot):
    """Around the pixels that are more of this colour than of the background."""
    near = np.abs(screenshot.astype(np.int16) - colour).max(axis=2) < 100
    rows, columns = np.nonzero(near)
    if not len(rows):
        return None
    left, top = int(columns.min()), int(rows.min())
    return Box(left, top, int(columns.max()) + 1 - left, int(rows.max()) + 1 - top)


def middle(box):
    return box.left + box.width // 2, box.top + box.height // 2
