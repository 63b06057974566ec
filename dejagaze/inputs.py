"""The paths that the API's functions are given."""

import os
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

from dejagaze.feedback import working
from dejagaze.shared.errors import InputError
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.session.settings import checked
from dejagaze.shared.storage.data import load_data
from dejagaze.shared.storage.recording import SUFFIX
from dejagaze.shared.storage.study import Study
from dejagaze.shared.storage.study_folder import TABLES, is_study_folder

Location = str | os.PathLike[str]
Data = Location | Sequence[Location]
"""One or more recordings, folders of recordings and study folders."""


def read_study(data: Data, *, each_eye: bool = False) -> Study:
    paths = [data] if isinstance(data, str | os.PathLike) else data
    with working("Reading"):
        return load_data([Path(path) for path in paths], each_eye=each_eye)


def read_dataset(data: Data, detector: str | None) -> Dataset:
    detector = checked_detector(detector)
    study = read_study(data)
    with working("Finding scanpaths"):
        return Dataset(study, detector=detector)


def checked_detector(detector: str | None) -> str | None:
    return detector and str(checked("detector", detector, "--detector"))


def result_files(inputs: Data, *outs: Location | None) -> list[Path | None]:
    """Files for results, checked before the long work. They replace older results, never data."""
    read = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    paths = [None if out is None else Path(out) for out in outs]
    named = [path.resolve() for path in paths if path]
    for path in filter(None, paths):
        if path.is_file() and _holds_data(path, read):
            raise InputError(f"{path}: holds data, which is never overwritten; name another file")
        if named.count(path.resolve()) > 1:
            raise InputError(f"{path}: is named for two results; give each its own file")
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: not a regular file; name a file to write")
        try:
            folder = next(one for one in path.absolute().parents if one.exists())
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise InputError(f"{path}: cannot be written: {error.strerror or error}") from error
    return paths


def _holds_data(path: Path, inputs: Sequence[Location]) -> bool:
    table = path.name.lower().partition(".")[0] in TABLES and is_study_folder(path.parent)
    an_input = any(map(path.samefile, filter(os.path.exists, inputs)))
    return table or an_input or path.suffix == SUFFIX or zipfile.is_zipfile(path)
