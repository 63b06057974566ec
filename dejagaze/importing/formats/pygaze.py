"""The logs of PyGaze, which OpenSesame uses. For other trackers it writes the maker's format."""

from dejagaze.importing.layout import TableLayout

PYGAZE_EYETRIBE = TableLayout(
    name="PyGaze EyeTribe log",
    signature="[lr]rawx|psize",
    needs="avgx",
    headings={
        "time": "time",
        "x": "rawx",
        "y": "rawy",
        "pupil": "psize",
        "{eye}_x": "{e}rawx",
        "{eye}_y": "{e}rawy",
        "{eye}_pupil": "{e}psize",
    },
    time_unit="ms",
    coordinates="pixels",
    message_mark="MSG",
)
PYGAZE_TOBII = TableLayout(
    name="PyGaze Tobii log",
    signature="pupilvalidityleft",
    needs="gazepointxleft",
    headings={
        "time": "timestamp",
        "event": "event",
        "{eye}_x": "gazepointx{eye}",
        "{eye}_y": "gazepointy{eye}",
        "{eye}_pupil": "pupilsize{eye}",
        "{eye}_valid": "validity{eye}",
    },
    time_unit="ms",
    coordinates="pixels",
)
