"""Tobii Studio's exports: version 3, and the older one with its facts above the headings."""

from dejagaze.importing.layout import TableLayout

STUDIO = TableLayout(
    name="Tobii Studio export",
    signature="studio(versionrec|projectname|testname|event)|gazepoint(.*adcspx|x(left|right))",
    headings={
        "participant": "participantname participant",
        "recording": "recordingname",
        "image": "medianame stimuliname",
        "time": "recordingtimestamp timestamp eyetrackertimestamp",
        "event": "studioevent event",
        "event_value": "studioeventdata descriptor",
        "x": "gazepointx(adcspx)?",
        "y": "gazepointy(adcspx)?",
        "{eye}_x": "gazepoint{eye}xadcspx gazepointx{eye}",
        "{eye}_y": "gazepoint{eye}yadcspx gazepointy{eye}",
        "{eye}_pupil": "pupil{eye}",
        "{eye}_code": "validity{eye}",
        "{eye}_x_mm": "gazepoint{eye}xadcsmm",
        "{eye}_distance_mm": "eyepos{eye}zadcsmm",
        "resolution": "recordingresolution",
        "box_left": "mediaposx(adcspx)?",
        "box_top": "mediaposy(adcspx)?",
        "box_width": "mediawidth",
        "box_height": "mediaheight",
    },
    coordinates="pixels",
    variables="(?!externalevent).+value",
    no_image=("no media",),
)
