"""SMI's text exports: samples and events of the IDF converter, and BeGaze's later tables."""

from dejagaze.importing.formats.any_table import KEYS
from dejagaze.importing.layout import TableLayout

_KEYS = {"participant": KEYS["participant"], "trial": "trial", "image": "stimulus"}
_NO_IMAGE = ("noimage",)

IDF_SAMPLES = TableLayout(
    name="SMI samples export",
    signature="[lrb]porx(px)?",
    headings={
        **_KEYS,
        "time": "time",
        "x": "bporx(px)?",
        "y": "bpory(px)?",
        "{eye}_x": "{e}porx(px)?",
        "{eye}_y": "{e}pory(px)?",
        "{eye}_pupil": "{e}(mapped|pupil)diameter(mm)? {e}diax?(px)?",
    },
    coordinates="pixels",
    no_image=_NO_IMAGE,
    message_mark="MSG",
)
IDF_EVENTS = TableLayout(
    name="SMI events export",
    signature="locationx",
    needs="eventtype",
    headings={
        "participant": "subject",
        "trial": "trial",
        "kind": "eventtype",
        "eye": "eventtype",
        "onset": "start",
        "duration": "duration",
        "x": "locationx",
        "y": "locationy",
        "pupil": "avgpupilsizex",
    },
    time_unit="us",
    coordinates="pixels",
    kept_kind="^Fixation",
    message_mark="UserEvent",
)
BEGAZE_SAMPLES = TableLayout(
    name="SMI BeGaze raw data",
    signature="pointofregard(left|right|binocular)x(px)?",
    headings={
        **_KEYS,
        "kind": "categorygroup",
        "time": "recordingtime(ms)?",
        "x": "pointofregardbinocularx(px)?",
        "y": "pointofregardbinoculary(px)?",
        "{eye}_x": "pointofregard{eye}x(px)?",
        "{eye}_y": "pointofregard{eye}y(px)?",
        "{eye}_pupil": "pupildiameter{eye}(mm)?",
    },
    coordinates="pixels",
    no_image=_NO_IMAGE,
    kept_kind="^Eye",
)
BEGAZE_FIXATIONS = TableLayout(
    name="SMI BeGaze event statistics",
    signature="fixationpositionx(px)?",
    needs="event(duration|starttrialtime)(ms)?",
    headings={
        **_KEYS,
        "kind": "category",
        "eye": "eyelr",
        "onset": "eventstarttrialtime(ms)?",
        "duration": "eventduration(ms)?",
        "x": "fixationpositionx(px)?",
        "y": "fixationpositiony(px)?",
        "pupil": "fixationaveragepupildiameter(mm)?",
    },
    time_unit="ms",
    coordinates="pixels",
    no_image=_NO_IMAGE,
    kept_kind="^Fixation",
    repeats_rows=True,
    trial_times=True,
)
