"""The one way of cutting viewings: from each timeline's list of timed events."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence

from dejagaze.importing.messages import (
    MENTIONED,
    ONSET_MESSAGE,
    alternatives,
    commonest,
    has_spaced_names,
    is_calibration,
    matching,
    mentioned_picture,
)
from dejagaze.importing.options import Options
from dejagaze.importing.reading import Event, Reading, Showing
from dejagaze.importing.sections import (
    AT_ONCE_MS,
    NEAR_MS,
    Display,
    Section,
    first_after,
    on_screen,
    sections_of,
    times_of,
    usual_offset_ms,
)
from dejagaze.importing.timelines import timelines_of
from dejagaze.importing.variables import (
    drop_stray_conditions,
    give_column_values,
    give_logged_values,
)
from dejagaze.reports.tables import counted
from dejagaze.shared.errors import InputError

MAX_IMAGES_IN_TRIAL = 3  # a cross, a picture and a mask; with more, it is a block of trials
MIN_FILLER_SHARE = 0.8  # of the trials, for an image to count as a cross or a mask
SOURCES = {"image": "each image's onset", "onset": "the file's own onsets", "sync": "sync messages"}
NO_ONSET = "the start of each trial or recording (--onset names a message)"


def cut_viewings(reading: Reading, options: Options) -> None:
    """Fills `reading.showings`."""
    timelines = timelines_of(reading, options)
    several_trials = len({run.key for run in reading.runs}) > 1
    sections = [
        section for timeline in timelines for section in sections_of(timeline, several_trials)
    ]
    cutter = _Cutter(reading, options, sections)
    by_timeline: dict[int, list[Showing]] = {timeline.number: [] for timeline in timelines}
    for section in sections:
        showings = cutter.showings(section)
        by_timeline[section.timeline.number] += showings
        reading.showings += showings
        if section.is_trial and reading.events:
            give_logged_values(section.events, showings, of_trial=True)
    in_trials = {section.timeline.number for section in sections if section.is_trial}
    for timeline in timelines:
        if timeline.number not in in_trials:
            give_logged_values(timeline.events, by_timeline[timeline.number], of_trial=False)
    give_column_values(reading, timelines, by_timeline, options)
    guessed = {event.text for event in cutter.events if event.kind == "condition"}
    stated = {event.text for event in cutter.events if event.kind == "variable"}
    drop_stray_conditions(
        reading.showings, (guessed - stated - {MENTIONED}) | {ONSET_MESSAGE}, options
    )
    cutter.report()


class _Cutter:
    def __init__(self, reading: Reading, options: Options, sections: Sequence[Section]) -> None:
        self._reading, self._options = reading, options
        timelines = {section.timeline.number: section.timeline for section in sections}
        self.events = [event for timeline in timelines.values() for event in timeline.events]
        self._offsets = self._matching(options.offset, "--offset")
        onsets = self._matching(options.onset, "--onset")
        self._onsets = onsets - self._offsets or onsets
        images = {event.text for event in self.events if event.kind == "image"}
        self._skipped = {name for name in images if options.skips(name) or is_calibration(name)}
        self._skipped |= self._offsets
        for section in sections:
            section.displays = self._displays(section)
        trials = [section for section in sections if section.is_trial]
        counts = Counter(
            name for trial in trials for name in {shown.event.text for shown in trial.displays}
        )
        most = max(MIN_FILLER_SHARE * len(trials), 1)
        self._fillers = {name for name, count in counts.items() if count > most}
        self._has_only_columns = not (reading.events or options.onset or options.offset)
        image_lines = {event.line for event in self.events if event.kind == "image"}
        self._lines_of_names = {
            event.line
            for event in self.events
            if event.kind == "message" and event.line in image_lines and event.text[:1] != "!"
        }
        self._passed_over: set[str] = set()
        self._unexplained: list[Event] = []
        self._used_onsets = self._empty_trials = self._lacking_offsets = 0

    def _matching(self, wanted: str | None, option: str) -> set[str]:
        found = {part: matching(self.events, part) for part in alternatives(wanted)}
        texts = found.get(wanted or "") or set[str]().union(*found.values())
        if texts and not found[wanted or ""]:
            for part in [part for part in found if part != wanted and not found[part]]:
                self._caution(f"has no message {part!r}, which {option} names")
        if wanted and not texts:
            known = commonest(self.events)
            hint = (
                f"its commonest are {known}"
                if known
                else "name the column of messages with --columns message=..."
            )
            raise InputError(
                f"{self._reading.path}: no trial has the message {wanted!r}, which {option} "
                f"names; {hint}"
            )
        return texts

    def _displays(self, section: Section) -> list[Display]:
        displays: list[Display] = []
        drawn = (event for event in section.events if event.kind in ("image", "clear"))
        for event in sorted(drawn, key=lambda event: event.time):
            time_ms = max(event.time, section.earliest_ms)
            last = displays[-1] if displays and displays[-1].event.until == math.inf else None
            at_once = last is not None and time_ms - last.on_ms <= AT_ONCE_MS
            skipped = event.text in self._skipped
            if last and not at_once:
                last.off_ms = min(last.off_ms, time_ms)
            if event.kind == "clear" or (at_once and skipped):
                continue
            if last and last.event.text == event.text and (at_once or section.is_trial):
                if time_ms - last.off_ms <= AT_ONCE_MS:  # it was only drawn again
                    last.off_ms = math.inf
                    continue
            elif at_once and not displays.pop().skipped:
                self._caution("some screens hold several images, and are named after the last")
            timed = section.earliest_ms <= event.time < section.end_ms - 2 * NEAR_MS
            displays.append(Display(event, skipped, time_ms, event.until, timed))
        return displays

    def showings(self, section: Section) -> list[Showing]:
        if self._has_only_columns and len(section.events) == len(section.displays) == 1:
            # Most tables hold tens of thousands of these, and the rest would find the same.
            shown = section.displays[0]
            offset_ms = min(shown.off_ms, section.end_ms)
            if not shown.skipped and shown.on_ms < offset_ms:
                return [self._showing(section, shown.event, offset_ms, shown)]
        onsets = self._onsets_in(section)
        changes_ms = sorted(
            [*times_of(section.events, "clear"), *(shown.on_ms for shown in section.displays)]
        )
        offsets_ms = sorted(
            event.time for event in section.events if _is_among(event, self._offsets)
        )
        showings, unsure = [], []
        for onset, following in zip(onsets, [*onsets[1:], None], strict=False):
            limit_ms = following.time if following else math.inf
            display = on_screen(section.displays, onset.time, limit_ms)
            if display and display.skipped:
                continue
            limit_ms = min(limit_ms, section.end_ms)
            offset_ms = first_after(offsets_ms, onset.time)
            if offset_ms > limit_ms or offset_ms == math.inf:
                offset_ms = usual_offset_ms(onset, display, changes_ms, limit_ms)
                self._lacking_offsets += bool(self._options.offset)
            showings.append(self._showing(section, onset, offset_ms, display))
            if self._is_guessed(section, onset, open_ended=offset_ms >= limit_ms):
                # What ended a viewing that began with its trial may have been the true onset.
                unsure.append(
                    (onset.time, limit_ms if onset.time <= section.begin_ms else offset_ms)
                )
        self._unexplained += _messages_within(unsure, section.events)
        # An image of which the onset went unused was still seen.
        unused = {shown.event.text for shown in section.displays if not shown.skipped}
        self._passed_over |= unused - {showing.image for showing in showings}
        if showings:
            showings[0].passed_over, self._passed_over = self._passed_over, set()
        return showings

    def _onsets_in(self, section: Section) -> list[Event]:
        if self._options.onset:
            source = repr(self._options.onset)
            onsets = [event for event in section.events if _is_among(event, self._onsets)]
        else:
            onsets = self._usual_onsets(section)
            source = SOURCES.get(onsets[0].kind, NO_ONSET) if onsets else ""
        earliest_ms = section.earliest_ms - NEAR_MS
        usable = [onset for onset in onsets if earliest_ms <= onset.time < section.end_ms]
        self._used_onsets += len({onset.line for onset in usable})
        self._empty_trials += not usable and bool(onsets or self._options.onset)
        if usable and len(usable) < len(onsets) and not self._options.onset:
            self._caution("some images were logged while nothing was recorded, and are no viewing")
        distinct: list[Event] = []
        for onset in sorted(usable, key=lambda onset: onset.time):
            if not distinct or onset.kind == "image" or onset.time - distinct[-1].time > AT_ONCE_MS:
                distinct.append(onset)
        if distinct and self._reading.events:
            self._reading.facts.append(f"viewings begin at {source}")
        if len(distinct) > 1 and section.is_trial:
            self._caution("some trials hold several onsets, and each became a viewing")
        return distinct

    def _usual_onsets(self, section: Section) -> list[Event]:
        if stated := [event for event in section.events if event.kind == "onset"]:
            return stated
        syncs = [
            event
            for event in section.events
            if event.kind == "sync" and event.time >= section.earliest_ms
        ]
        displays = self._chosen_displays(section)
        timed = any(display.timed or display.event.until < math.inf for display in displays)
        if displays and (timed or not syncs):
            onsets = [display.event._replace(time=display.on_ms) for display in displays]
            logged_ms = onsets[0].time
            late = logged_ms > section.begin_ms + 2 * NEAR_MS and displays[0].off_ms == math.inf
            if len(onsets) == 1 and (logged_ms >= section.end_ms or (late and not timed)):
                if logged_ms < section.end_ms:
                    self._caution(
                        "some images were logged only as their trials ended, so these viewings "
                        "begin with the trial; name a later onset with --onset"
                    )
                return [onsets[0]._replace(time=section.begin_ms)]
            return onsets
        if len(syncs) > 1 and section.is_trial:
            self._caution("some trials have several sync messages, and begin at the first")
            return syncs[:1]
        if syncs or section.displays:
            return syncs
        line = section.events[0].line if section.events else section.timeline.runs[0].line
        return [Event("start", section.begin_ms, line=line)]

    def _chosen_displays(self, section: Section) -> list[Display]:
        """A trial is one viewing: of its picture, and not of the cross that most trials show."""
        displays = [display for display in section.displays if not display.skipped]
        own = [display for display in displays if display.event.text not in self._fillers]
        fillers = sorted({display.event.text for display in displays} & self._fillers)
        if not section.is_trial or max(len(own), len(fillers)) > MAX_IMAGES_IN_TRIAL:
            return displays
        if own and fillers:
            self._reading.facts += [
                f"{name!r} is in most trials, and no viewing" for name in fillers
            ]
        own = own or displays
        if len(own) > 1 and any(run.image for run in section.timeline.runs):
            first, second = (display.event for display in own[:2])
            raise InputError(
                f"{self._reading.path}, line {second.line}: a trial shows both {first.text!r} and "
                f"{second.text!r}; leave one out with --skip, or name the block with --columns "
                "recording=..."
            )
        if len(own) > 1:
            self._caution(
                "some trials show several images, and the one shown longest was taken; leave "
                "others out with --skip, or name the onsets with --onset"
            )
        by_length = sorted(own, key=lambda shown: shown.on_ms - min(shown.off_ms, section.end_ms))
        return by_length[:1]

    def _showing(
        self, section: Section, onset: Event, offset_ms: float, display: Display | None
    ) -> Showing:
        participant, recording, trial = section.timeline.runs[0].key
        steps_ms = section.timeline.steps_back_ms
        variables: dict[str, str | None] = {}
        if onset.kind == "message":
            variables = {ONSET_MESSAGE: onset.text, **mentioned_picture(onset.text, self._options)}
        return Showing(
            timeline=section.timeline.number,
            onset_ms=onset.time,
            offset_ms=offset_ms,
            line=onset.line,
            participant=participant or self._reading.participant,
            recording=recording or self._reading.recording,
            trial=trial,
            image=display.event.text if display else None,
            variables=variables,
            clock_goes_back=first_after(steps_ms, onset.time) < offset_ms,
        )

    def _is_guessed(self, section: Section, onset: Event, *, open_ended: bool) -> bool:
        """Whether a viewing begins or ends where it does for want of anything better."""
        if onset.kind == "onset" or (onset.until < math.inf and not section.is_trial):
            return False  # an interest period, or an image column that changes as the screen does
        early = onset.kind != "sync" and onset.time <= section.begin_ms + AT_ONCE_MS
        return (open_ended and not self._options.offset) or (
            (early or onset.line in self._lines_of_names) and not self._options.onset
        )

    def _caution(self, text: str) -> None:
        self._reading.cautions.append(text)

    def report(self) -> None:
        """Says what went unused."""
        showings = self._reading.showings
        if showings:
            showings[-1].passed_over |= self._passed_over - {showings[-1].image}
        if self._empty_trials:
            self._caution(
                f"{counted(self._empty_trials, 'trial')} had no onset while recording, "
                "and became no viewing"
            )
        if self._lacking_offsets:
            self._caution(
                f"{self._lacking_offsets:,} of {counted(len(showings), 'viewing')} had no "
                f"{self._options.offset!r} after the onset, and ran to the trial's or image's end"
            )
        if not any(showing.image for showing in showings) and has_spaced_names(self.events):
            self._caution(
                "pictures' names in its messages may hold spaces, and were read from the last "
                "space on; check the image column, and if it is wrong give --labels a table"
            )
        given = len({event.line for event in self.events if _is_among(event, self._onsets)})
        if given > self._used_onsets:
            self._caution(
                f"{given - self._used_onsets:,} of the {given:,} messages "
                f"{self._options.onset!r} lie outside any trial or recording, and went unused"
            )
        used = self._onsets | self._offsets
        if listed := commonest([event for event in self._unexplained if event.text not in used]):
            self._caution(
                f"viewings were cut without regard to the messages {listed}; "
                "if one begins or ends a viewing, give --onset or --offset"
            )


def _messages_within(spans: Sequence[tuple[float, float]], events: Sequence[Event]) -> list[Event]:
    """Those far enough from both ends of a span that they could have moved one."""
    return [
        event
        for event in events
        if event.kind == "message"
        and (at := bisect_right(spans, (event.time - AT_ONCE_MS,)))
        and event.time < spans[at - 1][1] - AT_ONCE_MS
    ]


def _is_among(event: Event, texts: set[str]) -> bool:
    return event.text in texts and event.kind in ("message", "image", "onset")
