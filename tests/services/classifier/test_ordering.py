from hypothesis import given
from hypothesis import strategies as st

from dejagaze.services.classifier.panel import InOrder
from dejagaze.shared.bus.messages import Fixation, Scanpath


def as_made(fixation_counts):
    messages, fixations = [], 0
    for trial, count in enumerate(fixation_counts):
        shared = {"time_ms": 0, "trial": trial, "image": "i"}
        for index in range(count):
            fixations += 1
            messages.append(
                Fixation(
                    seq=fixations,
                    index=index,
                    fixation=(0,) * 5,
                    cause_ns=0,
                    last_scanpath=trial,
                    **shared,
                )
            )
        unknown = dict.fromkeys(("duration_ms", "lost_share", "gaze_range", "aborted"))
        messages.append(
            Scanpath(seq=trial + 1, fixations=[], last_fixation=fixations, **unknown, **shared)
        )
    return messages


@given(fixation_counts=st.lists(st.integers(0, 3), max_size=6), random=st.randoms())
def test_however_the_two_topics_interleave_the_order_is_the_same(fixation_counts, random):
    made = as_made(fixation_counts)
    topics = {
        topic: [one for one in made if one.topic == topic] for topic in ("fixation", "scanpath")
    }
    arrivals = random.sample([message.topic for message in made], len(made))
    in_order, handed = InOrder(), []

    for topic in arrivals:
        in_order.add(topics[topic].pop(0))
        handed += iter(in_order.next, None)

    assert handed == made
