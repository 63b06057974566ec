"""Gaze in the picture of a camera on the head, which is refused: it moves with the head."""

from dejagaze.importing.layout import TableLayout

IN_SCENE_CAMERA = "holds gaze in a scene camera's picture, and not on the screen"
_ON_A_SURFACE = "; define the screen as a surface in Pupil's software, and import that export"

PUPIL_CORE_SCENE = TableLayout(
    name="Pupil Core export",
    signature="basedata|gazepoint3dx|worldindex|worldframeidx|startframeindex",
    needs="normposx",
    headings={"x": "normposx", "y": "normposy"},
    refusal=IN_SCENE_CAMERA + _ON_A_SURFACE,
)
PUPIL_NEON_SCENE = TableLayout(
    name="Pupil Neon or Invisible export",
    signature="(start)?timestampns",
    needs="(gaze|fixation)xpx",
    headings={"x": "(gaze|fixation)xpx", "y": "(gaze|fixation)ypx"},
    refusal=IN_SCENE_CAMERA + _ON_A_SURFACE,
)
TOBII_GLASSES = TableLayout(
    name="Tobii Glasses export",
    signature="gazepoint3dx(hucs)?(mm)?",
    needs="gazepointx(mcs)?(px)?",
    headings={"x": "gazepointx(mcs)?(px)?", "y": "gazepointy(mcs)?(px)?"},
    refusal=IN_SCENE_CAMERA + "; map it to a snapshot, and name those columns with --columns",
)
