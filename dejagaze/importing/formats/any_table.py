"""Any other table. Plain headings are understood, and `--columns` names the rest."""

from dejagaze.importing.layout import TableLayout

_UNIT = "([mun]?s(ec)?)?"
_ID = "(id|name|nr|no|num|number|code|label)"

KEYS = {
    "participant": f"participant{_ID}? subject{_ID}? subj{_ID}? sub(id)? pid ppt{_ID}? pp{_ID}? "
    f"observer{_ID}? respondent{_ID}? userid",
    "recording": "recording session",
    "trial": "trial trial(index|number|nr|id)",
    "image": "image(name|file)? picture stimulus(name)?",
}
ANY_TABLE = TableLayout(
    name="table",
    signature=".*",
    headings={
        **KEYS,
        "time": f"time(stamp)?{_UNIT} (gaze|recording)time(stamp)?{_UNIT}",
        "message": "messages? msg markers? trigger events?",
        "onset": f"onset{_UNIT}",
        "duration": f"duration{_UNIT}",
        "x": "(gaze)?x(px)?",
        "y": "(gaze)?y(px)?",
        "pupil": "pupil",
        "valid": "valid",
        "{eye}_x": "{eye}(gaze)?x",
        "{eye}_y": "{eye}(gaze)?y",
        "{eye}_pupil": "{eye}pupil",
        "{eye}_valid": "{eye}valid",
    },
    message_mark="MSG",
    variables=".+",
)
