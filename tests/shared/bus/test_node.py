from contextlib import ExitStack, closing

import pytest
import zmq
from live import free_ports, wait_for

from dejagaze.shared.bus.messages import Gaze, Health, encode
from dejagaze.shared.bus.node import Node
from dejagaze.shared.bus.requests import Stop
from dejagaze.shared.bus.topology import message_port, request_port
from dejagaze.shared.storage.recording_writer import RecordingWriter


@pytest.fixture
def port():
    return free_ports()


@pytest.fixture
def join(port):
    with ExitStack() as nodes:
        yield lambda name: nodes.enter_context(closing(Node(name, port)))


def turn(node):
    """One round of a service's loop. Returns what it would handle."""
    deliveries = node.repair()
    while (arrived := node.receive(wait=False)) is not None:
        deliveries += arrived
    node.beat(node.health())
    return [message for message, _ in deliveries if not isinstance(message, Health)]


def publish_gaze(tracker, count):
    for number in range(count):
        tracker.publish(Gaze(time_ms=number, rate_hz=60, samples=bytearray()))


def test_what_was_sent_before_a_listener_joined_is_resent_in_order(join):
    tracker = join("tracker")
    publish_gaze(tracker, 500)
    recorder, heard = join("recorder"), []

    wait_for(lambda: turn(tracker) or heard.extend(turn(recorder)) or len(heard) >= 500)

    assert [message.seq for message in heard] == list(range(1, 501))
    assert recorder.inboxes["gaze"].lost == 0
    assert tracker.resent >= 500


def test_messages_are_kept_until_committed_and_then_come_from_the_recording(join, tmp_path):
    tracker, recorder, deliveries = join("tracker"), join("recorder"), []
    publish_gaze(tracker, 20)
    turn(tracker)
    assert len(tracker.outboxes["gaze"].resend(1, 20)[1]) == 20

    wait_for(lambda: turn(tracker) or deliveries.extend(turn(recorder)) or len(deliveries) == 20)
    RecordingWriter.create(tmp_path / "r.sqlite", [(one, encode(one)) for one in deliveries])
    wait_for(
        lambda: turn(recorder) or turn(tracker) or tracker.handled_by("recorder", "gaze") == 20
    )
    assert tracker.outboxes["gaze"].resend(1, 20) == (21, [])

    late, heard = join("fixations"), []
    late.recording = tmp_path / "r.sqlite"
    wait_for(lambda: turn(tracker) or heard.extend(turn(late)) or len(heard) == 20)
    assert (heard, late.inboxes["gaze"].lost) == (deliveries, 0)


def test_a_request_is_repeated_until_its_service_is_there(join):
    tracker = join("tracker")
    tracker.ask("presenter", Stop("enough"), about="stop")
    presenter = join("presenter")

    def ask():
        tracker.ask("presenter", Stop("enough"), about="stop")
        turn(presenter)
        return presenter.stop_reason

    assert wait_for(ask) == "enough"


def test_a_change_in_the_state_of_a_peer_is_acted_on_at_once(join):
    presenter, recorder = join("presenter"), join("recorder")
    wait_for(lambda: turn(presenter) or turn(recorder) or recorder.state_of("presenter"))
    assert not recorder.news

    presenter.state = "drained"
    turn(presenter)
    while recorder.state_of("presenter") != "drained":
        assert not recorder.news
        recorder.receive(wait=True)

    assert recorder.news


def test_unreadable_messages_and_requests_are_counted_and_stop_nothing(join, port):
    recorder = join("recorder")
    inbox = recorder.inboxes["gaze"]
    with (
        zmq.Context() as context,
        context.socket(zmq.XPUB) as fake,
        context.socket(zmq.DEALER) as asker,
    ):
        fake.bind(f"tcp://127.0.0.1:{message_port('tracker', port)}")
        wait_for(lambda: turn(recorder) or (fake.poll(1) and fake.recv() == b"\x01gaze"))
        sound = {"type": "gaze", "seq": 1, "time_ms": 0, "rate_hz": 60, "samples": b""}
        for body in (
            b"\xc1",
            encode(sound | {"type": "unheard-of"}),
            encode(sound | {"samples": b"half a sample"}),
            encode(sound | {"samples": bytes(20_000_000)}),
            encode(sound | {"time_ms": float("nan")}),
            encode(sound | {"seq": 10**15}),
        ):
            fake.send_multipart([b"gaze", body])
        fake.send(b"gaze")
        fake.send_multipart([b"gaze", encode(sound)])
        asker.connect(f"tcp://127.0.0.1:{request_port('recorder', port)}")
        asker.send(b"nonsense")

        wait_for(lambda: turn(recorder) is None or (recorder.set_aside, inbox.last) == (8, 1))

    assert inbox.missing() is None
