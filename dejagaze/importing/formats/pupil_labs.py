"""Pupil Labs' gaze on a surface, which must be the screen. Core's starts at the bottom left."""

from dejagaze.importing.formats.any_table import KEYS
from dejagaze.importing.layout import TableLayout

_CORE_EVENTS = ("annotations.csv", "../annotations.csv")

CORE_FIXATIONS = TableLayout(
    name="Pupil Core fixations on a surface",
    signature="starttimestamp",
    needs="onsu?rf",
    headings={
        **KEYS,
        "onset": "starttimestamp",
        "duration": "duration",
        "x": "normposx",
        "y": "normposy",
    },
    coordinates="fraction-bottom-left",
    repeats_rows=True,
    event_files=_CORE_EVENTS,
)
CORE_GAZE = TableLayout(
    name="Pupil Core gaze on a surface",
    signature="xnorm|normposx",
    needs="gazetimestamp|onsu?rf|confidence",
    headings={
        **KEYS,
        "time": "gazetimestamp timestamp",
        "x": "xnorm normposx",
        "y": "ynorm normposy",
        "valid": "confidence",
    },
    coordinates="fraction-bottom-left",
    event_files=_CORE_EVENTS,
    variables="(?!world|.*scaled|onsu?rf).+",
)
NEON_SURFACE = TableLayout(
    name="Pupil Neon or Invisible export of a surface",
    signature="(gazepositiononsurface|fixation)xnormalized",
    headings={
        "participant": KEYS["participant"] + " recordingid",
        "trial": "sectionid",
        "time": "timestampns",
        "onset": "starttimestampns",
        "duration": "durationms",
        "x": "(gazepositiononsurface|fixation)xnormalized",
        "y": "(gazepositiononsurface|fixation)ynormalized",
    },
    coordinates="fraction",
    event_files=("events.csv",),
)
