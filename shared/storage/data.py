"""DATA, as commands take it: recordings, folders of recordings and study folders, as one study."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl
from msgspec.structs import astuple

from dejagaze.shared.errors import InputError, suggest
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.storage.recorded_study import read_recorded_study
from dejagaze.shared.storage.recording import find_recordings, open_recording
from dejagaze.shared.storage.same_gaze import refuse_same_gaze
from dejagaze.shared.storage.study import KEY, Study
from dejagaze.shared.storage.study_folder import is_study_folder, read_study_folder
from dejagaze.shared.terminal import caution

_Found = tuple[Path, Study]


def load_data(paths: Sequence[Path], *, each_eye: bool = False) -> Study:
    found = [one for path in paths for one in _real_first(path, each_eye)]
    if not found:
        raise InputError(f"{', '.join(map(str, paths)) or 'DATA'}: nothing was shown to anybody")
    study = _joined(found, " + ".join(path.resolve().name for path in paths))
    if len(found) > 1:
        refuse_same_gaze(study)
    if "experiment" in study.viewings.columns:
        _name_experiments(study)
    return study


def load_participant(path: Path, participant: str | None) -> Study:
    """One person's data in full. The id may be left out where there is only one."""
    found = list(_studies_at(path, participant, each_eye=True))
    known = list(dict.fromkeys(name for _, study in found for name in study.participants))
    if participant is None and len(known) != 1:
        raise InputError(f"{path}: holds {len(known)} participants; name one with --participant")
    participant = participant or known[0]
    if participant not in known:
        hint = f"; {suggest(participant, known)}" if known else ""
        raise InputError(f"{path}: no participant {participant!r}{hint}")
    return _joined(found, path.resolve().name).of_participants([participant])


def _name_experiments(study: Study) -> None:
    people = study.viewings.select("experiment", "participant").drop_nulls().unique()
    people = people.group_by("experiment").len()
    if people.height > 1:
        each = (f"{name!r} ({count})" for name, count in people.sort("experiment").rows())
        caution(f"{study.name}: pools the participants of the experiments {', '.join(each)}.")


def _real_first(path: Path, each_eye: bool) -> list[_Found]:
    """The demo and pilots land in the same folder as real sessions, and must not join them."""
    found = list(_studies_at(path, None, each_eye))
    real = [(file, study) for file, study in found if not study.simulated]
    if real and len(real) < len(found):
        caution(f"{path}: left out {len(found) - len(real)} of its recordings, as not real gaze.")
    return real or found


def _studies_at(path: Path, participant: str | None, each_eye: bool) -> Iterator[_Found]:
    if path.is_dir() and is_study_folder(path):
        yield path, read_study_folder(path)
        return
    if not path.exists():
        raise InputError(f"{path}: no such recording or folder")
    files = find_recordings(path) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path}: holds neither recordings (*.sqlite) nor a study.toml")
    for file in files:
        if len(files) > 1 and not file.stat().st_size:
            caution(f"{file}: is empty, and was passed over.")
            continue
        wanted = participant is None or len(files) == 1 or _participant_of(file) == participant
        if wanted and (study := read_recorded_study(file, each_eye=each_eye)):
            yield file, study


def _participant_of(file: Path) -> str:
    with open_recording(file) as recording:
        return recording.start().participant


def _joined(found: Sequence[_Found], name: str) -> Study:
    first_path, first = found[0]
    homes: dict[str, list[_Found]] = {}
    for path, study in found:
        if difference := _difference(first, study):
            raise InputError(f"{first_path} and {path} cannot be pooled: {difference}")
        for participant in study.participants:
            for other_path, other in homes.get(participant, ()):
                if not _are_sessions_of(participant, study, other):
                    raise InputError(
                        f"participant {participant!r} is in both {other_path} and {path}; "
                        "leave one out, or export them and give different people different ids"
                    )
            homes.setdefault(participant, []).append((path, study))
    studies = sorted((study for _, study in found), key=lambda study: study.participants[0])
    return Study(
        name=name,
        screen=first.screen,
        viewings=_stacked([study.viewings for study in studies]),
        fixations=_all_stacked([study.fixations for study in studies]),
        samples=_all_stacked([study.samples for study in studies]),
        stimuli=_pooled_stimuli(studies),
        image_files={image: one for study in studies for image, one in study.image_files.items()},
        simulated=first.simulated,
        detector=first.detector,
    )


def _are_sessions_of(participant: str, *studies: Study) -> bool:
    """Whether these hold different sessions of one person in one experiment."""
    tables = [study.viewings.filter(participant=participant) for study in studies]
    if not all({"experiment", "session"} <= set(table.columns) for table in tables):
        return False
    both = pl.concat(tables, how="diagonal_relaxed")
    apart = both["session"].n_unique() == sum(table["session"].n_unique() for table in tables)
    return apart and both["experiment"].n_unique() == 1 and both["trial"].is_unique().all()


def _difference(one: Study, other: Study) -> str | None:
    if one.simulated != other.simulated:
        return "one is simulated and the other is real"
    if not one.screen.matches(other.screen):
        return f"their screens are {one.screen} and {other.screen}"
    if (one.fixations is None) != (other.fixations is None):
        return "only one has a fixations table; `dejagaze export` gives the other one too"
    for image in one.stimuli.keys() & other.stimuli.keys():
        pairs = zip(astuple(one.stimuli[image]), astuple(other.stimuli[image]), strict=True)
        if any(ours and theirs and ours != theirs for ours, theirs in pairs):
            return f"{image!r} has another picture, category, place or parts in each"
    return None


def _pooled_stimuli(studies: Sequence[Study]) -> dict[str, Stimulus]:
    """All that any study knows of each image."""
    pooled: dict[str, Stimulus] = {}
    for study in studies:
        for image, one in study.stimuli.items():
            pairs = zip(astuple(pooled.get(image, one)), astuple(one), strict=True)
            pooled[image] = Stimulus(*(earlier or later for earlier, later in pairs))
    return pooled


def _all_stacked(tables: Sequence[pl.DataFrame | None]) -> pl.DataFrame | None:
    present = [table for table in tables if table is not None]
    return _stacked(present) if present else None


def _stacked(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    if len(tables) == 1:
        return tables[0]
    return pl.concat(tables, how="diagonal_relaxed").sort(KEY, maintain_order=True)
