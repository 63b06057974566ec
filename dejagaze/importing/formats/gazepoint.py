"""Gazepoint Analysis's exports. Both have the same headings, with the date inside one."""

from dejagaze.importing.formats.any_table import KEYS
from dejagaze.importing.layout import TableLayout

GAZEPOINT_FIXATIONS = TableLayout(
    name="Gazepoint fixation export",
    signature="fpogd",
    distinct="fpogid",
    headings={
        "participant": KEYS["participant"],
        "image": "medianame",
        "onset": "fpogs",
        "duration": "fpogd",
        "x": "fpogx",
        "y": "fpogy",
    },
    time_unit="s",
    coordinates="fraction",
    trial_times=True,
)
GAZEPOINT = TableLayout(
    name="Gazepoint export",
    signature="[bf]pogx",
    headings={
        "participant": KEYS["participant"],
        "image": "medianame",
        "message": "user(data)?",
        "time": r"time\d*",
        "x": "bpogx fpogx",
        "y": "bpogy fpogy",
        "valid": "bpogv fpogv",
        "pupil": "lpmm rpmm lpd rpd",
    },
    time_unit="s",
    coordinates="fraction",
)
