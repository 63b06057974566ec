"""Joins runs into timelines: one person's gaze on one clock, with its events in milliseconds.

What a table says in its columns becomes events here, so that all formats are cut alike.
"""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from statistics import median

from dejagaze.importing.messages import STIMULUS_START, interpreted
from dejagaze.importing.options import Options
from dejagaze.importing.reading import Event, Key, Reading, Run
from dejagaze.importing.runs import MAX_STEPS_OUT_OF_ORDER
from dejagaze.shared.errors import InputError

STRAY_ROWS = 2
LINE_MS = 1000.0  # what a line counts for where there are no times, so that no two are at once
MAX_MESSAGE_DISORDER_MS = 100.0
MIN_PAUSE_SHARE = 0.4
MAX_PAUSE_MS = 10_000.0  # after a longer one, a trial's number has been used again


@dataclass(kw_only=True, slots=True)
class Timeline:
    number: int
    runs: list[Run] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    begin_ms: float
    end_ms: float = math.inf
    steps_back_ms: list[float] = field(default_factory=list)
    """The times at which the clock went back, and was carried on."""


def timelines_of(reading: Reading, options: Options) -> list[Timeline]:
    runs = reading.runs
    reading.time_unit_ms = unit = reading.time_unit_ms if reading.timed else LINE_MS
    step_ms = median([run.step for run in runs if run.step] or [0.0]) * unit
    for run in runs:
        run.first, run.last = run.first * unit, run.last * unit
        run.step = run.step * unit if run.step else step_ms
    nameless = [run.line for run in runs if run.key[0] is None]
    if 0 < len(nameless) < len(runs):
        raise InputError(f"{reading.path}, line {nameless[0]}: participant is empty; fill it in")
    if trials := _markers(reading, [run.key[2] for run in runs]):
        held = None
        for run, trial in zip(runs, trials, strict=True):
            run.key = (*run.key[:2], held := trial or held)
    _unnumber_pauses(reading)
    if markers := _markers(reading, [run.image for run in runs]):
        reading.facts.append("an image's name stands only at its onset, and holds until the next")
        for run, image in zip(runs, markers, strict=True):
            run.image = image
    numbered, named = any(run.key[2] for run in runs), any(run.image for run in runs)
    own_clocks = _restarts_with_images(reading)
    chosen = _of_one_period(reading, options)
    timelines = _by_trial(reading, chosen) if numbered else _by_clock(reading, own_clocks)
    _place_events(reading, timelines)
    # Where rows come before the image, its first row is the onset on any clock.
    whole = all(len({run.image for run in timeline.runs}) == 1 for timeline in timelines)
    restart = (numbered or own_clocks) and _times_start_at_zero(timelines)
    from_zero = reading.timed and whole and (reading.trial_times or restart)
    for timeline in timelines:
        if reading.table == "samples":
            timeline.end_ms = timeline.runs[-1].last + (timeline.runs[-1].step or math.inf)
        timeline.begin_ms = 0.0 if from_zero else timeline.begin_ms
        timeline.events += _image_events(reading, timeline, bool(markers)) if named else []
        if reading.events:
            timeline.events = interpreted(timeline.events, options, has_columns=numbered or named)
    if not _add_interest_periods(reading, timelines) and reading.timed:
        if from_zero:
            reading.facts.append("times count from each viewing's onset")
        elif reading.table == "fixations" and not reading.events:
            reading.facts.append("viewings begin with their first fixation")
    if named and not options.onset:
        return [timeline for timeline in timelines if any(run.image for run in timeline.runs)]
    return timelines


def _markers(reading: Reading, cells: list[str | None]) -> list[str | None]:
    """Each run's cell, less any zeros, if the column is filled only where something begins."""
    runs = list(zip(reading.runs, cells, strict=True))
    filled = [run.rows for run, cell in runs if cell not in (None, "0")]
    empty = sum(run.rows for run in reading.runs) - sum(filled)
    most = STRAY_ROWS if reading.table == "samples" else 1
    if not filled or empty < 2 * most * len(filled) or median(filled) > most:
        return []
    return [None if cell == "0" and run.rows > most else cell for run, cell in runs]


def _unnumber_pauses(reading: Reading) -> None:
    """Scripts write 0 or -1 for the trial between trials, so it makes half of the stretches."""
    stretches = Counter(key for key, _ in groupby(run.key for run in reading.runs))
    pauses = {key for key, count in stretches.items() if count > 2 and key[2] in ("0", "0.0", "-1")}
    if sum(stretches[key] for key in pauses) > MIN_PAUSE_SHARE * stretches.total():
        reading.facts.append("trial 0 or -1 stands between trials, and is no viewing")
        for run in reading.runs:
            run.key = (*run.key[:2], None) if run.key in pauses else run.key


def _step_back_ms(reading: Reading, before: Run, run: Run) -> float:
    """Zero, unless the clock went back from one run to the next."""
    back_ms = before.last - before.shift_ms - (run.first - run.shift_ms)
    slack_ms = MAX_STEPS_OUT_OF_ORDER * (before.step or 0) * (reading.table == "samples")
    if before.image != run.image and before.rows > STRAY_ROWS:
        slack_ms = min(slack_ms, (before.last - before.first) / 2)
    return back_ms if back_ms > slack_ms else 0.0


def _restarts_with_images(reading: Reading) -> bool:
    changes = [
        _step_back_ms(reading, before, run) > 0
        for before, run in pairwise(run for run in reading.runs if run.image)
        if before.key == run.key and before.image != run.image
    ]
    return 2 * sum(changes) > len(changes)


def _times_start_at_zero(timelines: Sequence[Timeline]) -> bool:
    spans = [(timeline.begin_ms, timeline.runs[-1].last) for timeline in timelines]
    return 2 * sum(first <= (last - first) / 2 for first, last in spans) > len(spans)


def _of_one_period(reading: Reading, options: Options) -> list[Run]:
    """Data Viewer lists a trial once for each interest period, and only one is the viewing."""
    periods = {
        (run.key, run.values.get("period"), run.values.get("period_start")) for run in reading.runs
    }
    if len(periods) == len({key for key, *_ in periods}):
        return reading.runs
    chosen = [run for run in reading.runs if run.values.get("period", "") == options.onset]
    if not chosen:
        names = ", ".join(sorted({repr(run.values.get("period", "")) for run in reading.runs}))
        raise InputError(
            f"{reading.path}: a trial has several interest periods ({names}); "
            "name one by its IP_LABEL with --onset"
        )
    return chosen


def _by_trial(reading: Reading, runs: Sequence[Run]) -> list[Timeline]:
    timelines: dict[Key, Timeline] = {}
    for before, run in zip([None, *runs], runs, strict=False):
        participant, _, trial = run.key
        if trial is None:
            continue
        if run.key not in timelines:
            timelines[run.key] = Timeline(number=len(timelines), begin_ms=run.first)
        timeline = timelines[run.key]
        if timeline.runs:
            last = timeline.runs[-1]
            if _step_back_ms(reading, last, run):
                again = last is not before or reading.table == "fixations"
                again = again or _returns_to_start(timeline, run)
            else:
                other = last.image and run.image and last.image != run.image
                pause_ms = run.first + last.shift_ms - last.last
                apart = other or not reading.timed or not 0 < pause_ms < MAX_PAUSE_MS
                again = last is not before and bool(apart)
            if again:
                whose = f" of participant {participant!r}" if participant else ""
                hint = "block" if participant else "person or the block"
                raise InputError(
                    f"{reading.path}, line {run.line}: trial {trial}{whose} starts again; sort the "
                    f"rows by time, or name the {hint} with --columns "
                    f"{'participant=... or ' * (not participant)}recording=..."
                )
        _append(reading, timeline, run)
    return list(timelines.values())


def _by_clock(reading: Reading, own_clocks: bool) -> list[Timeline]:
    starts = [event.line for event in reading.events if event.kind == "start"]
    timelines: list[Timeline] = []
    for before, run in zip([None, *reading.runs], reading.runs, strict=False):
        new = before is None or before.key != run.key
        if before and not new and _step_back_ms(reading, before, run):
            new = (
                own_clocks
                or before.image != run.image
                or bisect_right(starts, before.last_line) < bisect_right(starts, run.line)
                or (run.image is None and _returns_to_start(timelines[-1], run))
            )
            if new and not own_clocks:
                reading.cautions.append(
                    f"the clock goes back at line {run.line}, so a new recording was begun there"
                )
        elif before and reading.table == "fixations" and before.image and run.image:
            # The first fixation on the next image does not say when this one went.
            new = new or before.image != run.image
        if new:
            timelines.append(Timeline(number=len(timelines), begin_ms=run.first))
        _append(reading, timelines[-1], run)
    return timelines


def _returns_to_start(timeline: Timeline, run: Run) -> bool:
    return run.first <= timeline.begin_ms + (timeline.runs[-1].last - timeline.begin_ms) / 10


def _append(reading: Reading, timeline: Timeline, run: Run) -> None:
    """Where the clock goes back, later times are moved so that it runs on."""
    if timeline.runs:
        before = timeline.runs[-1]
        shift_ms = before.shift_ms
        if back_ms := _step_back_ms(reading, before, run):
            back_ms += before.step or 0
            shift_ms += back_ms
            timeline.steps_back_ms.append(run.first + shift_ms)
            reading.cautions.append(f"the clock goes back by {back_ms:,.0f} ms at line {run.line}")
        run.first, run.last, run.shift_ms = run.first + shift_ms, run.last + shift_ms, shift_ms
    run.timeline = timeline.number
    timeline.runs.append(run)


def _place_events(reading: Reading, timelines: Sequence[Timeline]) -> None:
    """An event goes with the trial that its row names, or else with the gaze around it."""
    runs = [run for run in reading.runs if run.timeline >= 0]
    lines, by_time = [run.line for run in runs], sorted(runs, key=lambda run: run.first)
    by_key = defaultdict(list)
    for timeline in timelines:
        by_key[timeline.runs[0].key].append(timeline)
    gap, later_ms = -1, math.inf
    for event in sorted(reading.events, key=lambda event: event.line)[::-1]:
        time_ms, until_ms = (time * reading.time_unit_ms for time in (event.time, event.until))
        at = max(bisect_right(lines, event.line) - 1, 0)
        run = runs[at]
        if not event.line:  # it comes from another file
            run = by_time[max(bisect_right(by_time, time_ms, key=lambda run: run.first) - 1, 0)]
        elif event.line > run.last_line and runs[at + 1 : at + 2]:
            # Between two runs, events go with the later as far back as its clock reaches.
            following = runs[at + 1]
            if gap != at:
                gap, later_ms = at, following.first - following.shift_ms
            later_ms = time_ms if time_ms <= later_ms + MAX_MESSAGE_DISORDER_MS else -math.inf
            run = following if later_ms > -math.inf else run
        timeline = timelines[run.timeline]
        if event.key and any(event.key) and event.key != run.key and event.key in by_key:
            timeline = by_key[event.key][0]
            run = timeline.runs[0]
        shift_ms = run.shift_ms if event.line else 0.0
        timeline.events.append(event._replace(time=time_ms + shift_ms, until=until_ms + shift_ms))
    for timeline in timelines:
        timeline.events.reverse()


def _image_events(reading: Reading, timeline: Timeline, markers: bool) -> list[Event]:
    """From the image column. Tobii's start event, just before an image's rows, is its onset."""
    starts = [event for event in timeline.events if STIMULUS_START.match(event.text)]
    start_lines = [event.line for event in starts]
    events: list[Event] = []
    shown_rows, blank_rows, last_line = 0, 0, 0
    for run, following in zip(timeline.runs, [*timeline.runs[1:], None], strict=True):
        between = starts[bisect_right(start_lines, last_line) : bisect_right(start_lines, run.line)]
        last_line = run.last_line
        if run.image is None:
            blank_rows += run.rows
            continue
        until = following.first if following and not markers else math.inf
        if reading.table == "samples" and not markers:
            until = min(until, run.last + (run.step or math.inf))
        # A start event can be logged a row after the image's name first stands.
        anew = (between and shown_rows > STRAY_ROWS) or blank_rows > STRAY_ROWS * (
            reading.table == "samples" and not markers
        )
        if events and events[-1].text == run.image and (not anew or run.key[2]):
            events[-1] = events[-1]._replace(until=until)
            shown_rows += run.rows
        else:
            first_ms = timeline.begin_ms if run is timeline.runs[0] else run.first
            onset_ms = between[-1].time if between else first_ms
            events.append(Event("image", onset_ms, run.image, run.line, until))
            shown_rows = run.rows
        blank_rows = 0
    return events


def _add_interest_periods(reading: Reading, timelines: Sequence[Timeline]) -> bool:
    """Data Viewer gives periods on the tracker's clock, and fixations from the trial's start."""
    periods = []
    for timeline in timelines:
        values = timeline.runs[0].values
        zero_ms = values.get("period_zero") if reading.table == "fixations" else 0.0
        if "period_start" in values and zero_ms is not None and reading.timed:
            start_ms, end_ms = values["period_start"], values.get("period_end", math.inf)
            periods.append((timeline, start_ms - zero_ms, end_ms - start_ms))
        elif "period" in values or "period_start" in values:
            timeline.events.append(Event("onset", timeline.begin_ms, values.get("period", "")))
            if reading.timed:
                reading.cautions.append(
                    "onsets count from the trial's start; for the interest period's, add "
                    "IP_START_TIME and TRIAL_START_TIME to the report"
                )
    # A report may count from the period already. Its fixations would then lie before it.
    early = [
        timeline.runs[0].first < start_ms / 2 and timeline.runs[-1].last <= length_ms < math.inf
        for timeline, start_ms, length_ms in periods
    ]
    from_period = reading.table == "fixations" and sum(early) > 0.95 * len(early)
    for timeline, start_ms, length_ms in periods:
        start_ms, run = 0.0 if from_period else start_ms, timeline.runs[0]
        label = run.values.get("period", "")
        timeline.events.append(Event("onset", start_ms, label, run.line, start_ms + length_ms))
    return bool(periods)
