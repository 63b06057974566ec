"""The thesis's `phases.txt` and test scripts (its appendix B), read into our own structure."""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from dejagaze.shared.errors import InputError, suggest
from dejagaze.shared.experiments.keys import Keys
from dejagaze.shared.experiments.phases import (
    DemoPhase,
    DurationMs,
    EyeTriggerPhase,
    InstructionPhase,
    PhaseSettings,
    ScorePhase,
    TrialPhase,
    ValidationPhase,
)
from dejagaze.shared.experiments.schema import CategoryTable, SetupFile, WindowTable, read_tables
from dejagaze.shared.paradigms.paradigm import Design, Paradigm
from dejagaze.shared.paradigms.scripts import ACTIONS, Draw, Script
from dejagaze.shared.paradigms.study_test import RecognitionPhase, StudyPhase
from dejagaze.shared.storage.text import MAX_TOML_BYTES, decode, plain_lines

PHASES_FILE = "phases.txt"
SETUP_FILE = "setup.toml"
CROSS_IMAGE = "neutral.jpg"
CROSS_MS, IMAGE_MS = 3000.0, 5000.0
INSTRUCTION_MS = 3000.0  # the thesis does not say
AREA_SHARE = 0.9

_STUDY = StudyPhase(duration_ms=IMAGE_MS, cross_ms=CROSS_MS)
PHASES: dict[str, PhaseSettings] = {
    "instruction": InstructionPhase("", INSTRUCTION_MS),
    "keytrigger": InstructionPhase(""),
    "eyetrigger": EyeTriggerPhase(),
    # It only records how good the tracker's calibration is.
    "calibration": ValidationPhase(dots=8, dot_ms=5000.0, retry=False),
    "study": _STUDY,
    "image": _STUDY,
    "score": RecognitionPhase(duration_ms=IMAGE_MS, cross_ms=CROSS_MS),
    "demo": DemoPhase(""),
    "end": ScorePhase(),
}


class _ThesisSetup(SetupFile, frozen=True):
    keys: Keys = Keys("space", "insert")


class PhasesText:
    """A `phases.txt` with the files that it needs."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._texts: dict[Path, str] = {}
        self._scripts: dict[int, Path] = {}
        self.phases: list[PhaseSettings] = []
        self.places: list[str] = []
        self.categories: tuple[CategoryTable, ...] = ()
        for place, word, rest in self._lines(file):
            self.phases.append(self._phase(place, word, rest))
            self.places.append(place)
        self.setup_file = file.with_name(SETUP_FILE)
        self.setup = self._setup()

    @property
    def text(self) -> str:
        """Every file that was read, for the recording."""
        return "\n".join(f"# {path.name}\n{text}" for path, text in self._texts.items())

    def paradigms(self, design: Design, folder: Path) -> list[Paradigm[Any]]:
        images = design.pictures
        pools = _pools(folder, images) if images else {}
        # A pool of nothing but the cross's image stands for the cross, as in listing B.3.
        has_cross = not pools.get(0) and CROSS_IMAGE in map(str.lower, images)
        draws = [draw for number in self._scripts for draw in self._draws(number, pools, has_cross)]
        return [
            Script(design, number, phase, pools, draws)
            for number, phase in enumerate(self.phases, 1)
            if isinstance(phase, TrialPhase)
        ]

    def _setup(self) -> SetupFile:
        if not self.setup_file.is_file():
            raise InputError(
                f"{self._file}: it does not describe the screen; write {self.setup_file} with a "
                "[screen] table of width_px, height_px, width_mm and distance_mm"
            )
        self._read(self.setup_file)
        setup = read_tables(self.setup_file, _ThesisSetup)
        screen, window = setup.screen, setup.window
        window = WindowTable(
            window.area_width_px or round(screen.width_px * AREA_SHARE),
            window.area_height_px or round(screen.height_px * AREA_SHARE),
            window.background,
        )
        return msgspec.structs.replace(setup, window=window)

    def _phase(self, place: str, word: str, rest: str) -> PhaseSettings:
        if word not in PHASES:
            raise InputError(f"{place}: unknown phase {word!r}; {suggest(word, PHASES)}")
        match phase := PHASES[word]:
            case InstructionPhase() if rest:
                return InstructionPhase(rest.replace("\\n", "\n"), phase.duration_ms)
            case DemoPhase() if rest:
                return DemoPhase(rest)
            case StudyPhase() | RecognitionPhase() if rest:
                script = self._file.parent / rest.replace("\\", "/")
                if not script.is_file():
                    raise InputError(f"{place}: no script {script}; add it, or correct the name")
                self._scripts[len(self.phases) + 1] = script
            case InstructionPhase() | DemoPhase() | StudyPhase() | RecognitionPhase():
                what = "text" if isinstance(phase, InstructionPhase) else "file"
                raise InputError(f"{place}: {word} lacks its {what}; write it on the same line")
            case _ if rest:
                raise InputError(f"{place}: {word} takes nothing after it; delete {rest!r}")
        return phase

    def _draws(self, number: int, pools: Mapping[int, list[str]], has_cross: bool) -> list[Draw]:
        draws, cross_ms = [], CROSS_MS
        for place, action, rest in self._lines(self._scripts[number]):
            if action not in ACTIONS:
                raise InputError(f"{place}: unknown action {action!r}; {suggest(action, ACTIONS)}")
            pool, duration_ms = _pool_and_duration(rest, place)
            if pool == 0 and has_cross:
                cross_ms = duration_ms
                continue
            if not pools.get(pool):
                filled = ", ".join(str(filled_pool) for filled_pool in pools if pools[filled_pool])
                raise InputError(f"{place}: pool {pool} has no images; choose from {filled}")
            draws.append(
                Draw(
                    place=place,
                    phase_number=number,
                    action=action,
                    pool=pool,
                    cross_ms=cross_ms,
                    duration_ms=duration_ms,
                )
            )
            cross_ms = CROSS_MS
        if not draws:
            raise InputError(f"{self._scripts[number]}: it shows no image; add a line: next 1")
        return draws

    def _lines(self, path: Path) -> Iterator[tuple[str, str, str]]:
        """Each line's place, first word and rest. An indented line may go on with a text."""
        lines: list[list[str]] = []
        for number, line in enumerate(self._read(path).split("\n"), 1):
            if not line.strip() or line.lstrip().startswith("#"):
                continue
            word, *rest = line.split(maxsplit=1)
            follows_text = lines and isinstance(PHASES.get(lines[-1][1]), InstructionPhase)
            if line[0].isspace() and follows_text and word not in PHASES:
                lines[-1][2] += ("" if lines[-1][2].endswith("\\") else " ") + line.strip()
            else:
                lines.append([f"{path}: line {number}", word.lower(), "".join(rest).strip()])
        return ((place, word, rest) for place, word, rest in lines)

    def _read(self, path: Path) -> str:
        try:
            if path.stat().st_size > MAX_TOML_BYTES:
                raise InputError(f"{path}: over {MAX_TOML_BYTES:,} bytes; name the right file")
            self._texts[path] = plain_lines(decode(path.read_bytes(), path))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        return self._texts[path]


def _pools(folder: Path, images: Collection[str]) -> dict[int, list[str]]:
    """The folder's own images, then each sub-folder's. An empty one keeps its number."""
    names = [entry.name for entry in folder.iterdir() if entry.is_dir() and entry.name[0] != "."]
    pools: dict[str, list[str]] = {name: [] for name in ("", *sorted(names, key=str.casefold))}
    for image in sorted(images, key=str.casefold):
        if image.lower() != CROSS_IMAGE:
            pools[PurePosixPath(image).parts[0] if "/" in image else ""].append(image)
    return dict(enumerate(pools.values()))


def _pool_and_duration(rest: str, place: str) -> tuple[int, float]:
    if not (found := re.fullmatch(r"(?:(\d{1,9})(?:\s+(\d{1,9}))?)?", rest)):
        raise InputError(f"{place}: {rest!r} is not a pool and milliseconds; write as: next 1 5000")
    try:
        return int(found[1] or 0), msgspec.convert(float(found[2] or IMAGE_MS), DurationMs)
    except msgspec.ValidationError as error:
        raise InputError(f"{place}: duration {found[2]}: give 100 to 600,000 ms") from error
