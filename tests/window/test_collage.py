"""Pages in a real PsychoPy window, with the mouse for gaze."""

from live import Command
from pages import write_collage
from person import Person, middle

import dejagaze
from dejagaze.shared.bus.messages import Onset, Outcome, Scanpath, Start

RED = (255, 0, 0)


def test_the_relevant_picture_lies_in_its_item_and_the_key_ends_the_page(display, tmp_path):
    write_collage(tmp_path, "pages = 2, relevant_pages = 2, cross_ms = 100, max_ms = 600000")
    words = ["dejagaze", "run", ".", "--tracker", "mouse"]
    drawn = []
    with Command(words, tmp_path, env=display.env) as command:
        person = Person(display, command)
        for trial in (1, 2):
            person.wait_for(lambda n=trial: len(person.recorded(Onset)) == n)
            drawn.append(person.wait_for(lambda: person.sees(RED)))
            person.look_at(*middle(drawn[-1]))
            person.press_until("f", lambda n=trial: len(person.recorded(Outcome)) == n)
        assert command.finish() == 0, command.output

    (start,) = person.recorded(Start)
    results = zip(drawn, person.recorded(Outcome), person.recorded(Scanpath), strict=True)
    for box, outcome, scanpath in results:
        cell = {item.name: item.box for item in start.stimuli[scanpath.image].items}[outcome.target]
        assert (box.left, box.width) == (cell.left, cell.width)
        assert abs(box.height - cell.width / 2) <= 1
        assert abs(middle(box)[1] - middle(cell)[1]) <= 1
        assert outcome.rt_ms <= scanpath.duration_ms < 600_000
    assert "By key press: 2 of 2" in command.output
    assert dejagaze.verify(command.recording).whole
