import math
from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dejagaze.services.tracker.player import Playback, TrialPlayback
from dejagaze.shared.bus.gaze_payload import join_samples, unpack_samples
from dejagaze.shared.bus.messages import Gaze, Key
from dejagaze.shared.gaze.arrays import DEVICE_TIME, TIME, blank_samples


@given(playheads=st.lists(st.floats(0, 1100), max_size=30))
def test_each_sample_is_sent_once_and_never_behind_a_watermark(playheads):
    samples = blank_samples(2000)
    samples[:, TIME] = np.arange(2000) // 2  # every stamp twice
    samples[:, DEVICE_TIME] = np.arange(2000)
    key = Key(time_ms=950.5, trial=1, key="f")
    playback = Playback(
        1, TrialPlayback(samples=samples, rate_hz=2000, inputs=[key], offset_ms=900, end_ms=1000)
    )

    messages, moments = [], iter(sorted(playheads))
    while not playback.finished:
        messages += playback.advance(next(moments, math.inf))

    gaze = [message for message in messages if isinstance(message, Gaze)]
    assert join_samples(gaze)[:, DEVICE_TIME].tolist() == list(range(2000))
    for before, after in pairwise(gaze):
        assert (unpack_samples(after.samples)[:, TIME] >= before.time_ms).all()
    times = [message.time_ms for message in messages]
    assert times == sorted(times)
    assert [message.time_ms for message in messages if not isinstance(message, Gaze)] == [
        900,
        950.5,
        1000,
    ]
