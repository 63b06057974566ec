"""The Tobii Pro SDK's gaze dictionaries, as labs' own scripts write them to a table."""

from dejagaze.importing.formats.any_table import ANY_TABLE, KEYS
from dejagaze.importing.layout import TableLayout

_POINT = "{eye}gazepointondisplayarea"

SDK = TableLayout(
    name="Tobii SDK dump",
    signature="(left|right)gazepointondisplayarea[xy01]?",
    headings={
        **KEYS,
        # The device's stamp is the shorter number, so it survives scripts that round.
        "time": "devicetimestamp systemtimestamp .*timestamp.* time.*",
        "message": ANY_TABLE.headings["message"],
        "{eye}_x": f"{_POINT}[x0] {_POINT}",
        "{eye}_y": f"{_POINT}[y1] {_POINT}",
        "{eye}_pupil": "{eye}pupildiameter",
        "{eye}_valid": "{eye}gazepointvalidity",
    },
    coordinates="fraction",
    message_mark="MSG",
    variables="(?!left|right|.*time).+",
)
