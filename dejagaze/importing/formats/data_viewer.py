"""EyeLink Data Viewer's fixation and sample reports."""

from dejagaze.importing.formats.any_table import KEYS
from dejagaze.importing.layout import TableLayout

_KEYS = {
    "participant": f"recordingsessionlabel datafile {KEYS['participant']}",
    "trial": "trialindex triallabel",
    "period": "iplabel",
    "period_start": "ipstarttime",
    "period_end": "ipendtime",
    "period_zero": "trialstarttime",
}
_TRIAL_VARIABLES = "(?!current|next|previous|left|right|average|sample).+"

FIXATION_REPORT = TableLayout(
    name="Data Viewer fixation report",
    signature="currentfix(x|y|duration|start)",
    headings={
        **_KEYS,
        "onset": "currentfixstart",
        "duration": "currentfixduration",
        "x": "currentfixx",
        "y": "currentfixy",
        "pupil": "currentfixpupil",
    },
    time_unit="ms",
    coordinates="pixels",
    variables=_TRIAL_VARIABLES,
    trial_times=True,
)
SAMPLE_REPORT = TableLayout(
    name="Data Viewer sample report",
    signature="(left|right)in(blink|saccade)|recordingsessionlabel",
    headings={
        **_KEYS,
        "time": "timestamp",
        "message": "samplemessage",
        "x": "averagegazex",
        "y": "averagegazey",
        "{eye}_x": "{eye}gazex",
        "{eye}_y": "{eye}gazey",
        "{eye}_pupil": "{eye}pupilsize",
    },
    time_unit="ms",
    coordinates="pixels",
    between_messages=";",
    variables=_TRIAL_VARIABLES,
)
