"""Tobii Pro Lab's data export. One heading has meant milliseconds and microseconds in turn."""

from dejagaze.importing.formats.any_table import KEYS
from dejagaze.importing.layout import TableLayout

_PX = "(dacspx|rcspx|px)?"
_OWN_HEADINGS = (
    "recording|computer|project|export|timeline|average|eye|gaze|pupil|validity|presented|original|"
    "fixation|ungrouped|client|viewport|fullpage|mouse|aoi|mapped|web|browser|participant|"
    "category"  # more often the person's than the picture's
)

PRO_LAB = TableLayout(
    name="Tobii Pro Lab export",
    signature="recordingtimestamp(ms|us)?|presented(stimulus|media)name",
    headings={
        "participant": KEYS["participant"],
        "recording": "recordingname",
        "image": "presentedmedianame",
        "stimulus": "presentedstimulusname",
        "time": "recordingtimestamp(ms|us)? computertimestamp(ms|us)? eyetrackertimestamp(us)?",
        "event": "event",
        "event_value": "eventvalue",
        "sensor": "sensor",
        "x": f"gazepointx{_PX}",
        "y": f"gazepointy{_PX}",
        "{eye}_x": "gazepoint{eye}x" + _PX,
        "{eye}_y": "gazepoint{eye}y" + _PX,
        "{eye}_pupil": "pupildiameter{eye}(mm)?",
        "{eye}_valid": "validity{eye}",
        "{eye}_x_mm": "gazepoint{eye}x(dacs|rcs)mm",
        "{eye}_distance_mm": "eyeposition{eye}z(dacs|rcs)mm",
        "screen_width": "recordingresolutionwidth(px)?",
        "screen_height": "recordingresolutionheight(px)?",
        "box_left": f"presentedmediapositionx{_PX}",
        "box_top": f"presentedmediapositiony{_PX}",
        "box_width": "presentedmediawidth(px)?",
        "box_height": "presentedmediaheight(px)?",
    },
    coordinates="pixels",
    variables=f"(?!{_OWN_HEADINGS}).+",
)
