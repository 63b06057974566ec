import math

from hypothesis import given
from hypothesis import strategies as st

from dejagaze.services.tracker.measured import LAG_MS, SILENT_AFTER_MS, SampleOrder


def test_samples_from_before_the_watermark_or_from_the_future_are_counted():
    order = SampleOrder(0.0)

    kept = order.in_order([[5.0], [4.0], [1e12], [math.nan], [5.0], [6.0]], now_ms=10)

    assert kept == [[5.0], [5.0], [6.0]]
    assert (order.mistimed, order.watermark_ms) == (3, 6.0)


def test_in_a_silence_the_watermark_follows_the_clock():
    order = SampleOrder(0.0)
    for now_ms in range(0, 5001, 20):
        order.in_order([], now_ms)
        assert order.silent == (now_ms >= SILENT_AFTER_MS)
    assert order.watermark_ms == 5000 - LAG_MS

    assert order.in_order([[4000.0]], 5020) == [[4000.0]]
    assert not order.silent


def test_a_stall_of_our_own_does_not_make_the_waiting_samples_late():
    order = SampleOrder(0.0)
    order.in_order([[1.0]], now_ms=2)
    order.in_order([], now_ms=60_000)

    assert order.in_order([[2.0]], now_ms=60_020) == [[2.0]]


@given(st.lists(st.tuples(st.floats(0, 100), st.lists(st.floats(-5000, 500), max_size=3))))
def test_nothing_goes_back_in_time_and_every_sample_is_accounted_for(looks):
    order, now_ms, times_ms = SampleOrder(0.0), 0.0, []
    for step_ms, leads_ms in looks:
        now_ms += step_ms
        rows = order.in_order([[now_ms + lead_ms] for lead_ms in leads_ms], now_ms)
        times_ms += [*(row[0] for row in rows), order.watermark_ms]

    assert times_ms == sorted(times_ms)
    assert len(times_ms) - len(looks) + order.mistimed == sum(len(rows) for _, rows in looks)
