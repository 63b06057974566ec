"""How well a sub-folder's pictures can be told from the rest by their look, in K folds."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, cpu_count, delayed
from scipy import sparse
from sklearn.model_selection import StratifiedKFold

from dejagaze.feedback import working
from dejagaze.inputs import Location, result_files
from dejagaze.pictures.figures import figures
from dejagaze.pictures.indexing import index
from dejagaze.reports.tables import counted
from dejagaze.shared.errors import InputError
from dejagaze.shared.gaze.arrays import Integers
from dejagaze.shared.paradigms.collage import pictures_in
from dejagaze.shared.retrieval.classifier import METHODS, Mask, Verdicts, classify
from dejagaze.shared.retrieval.files import list_pictures
from dejagaze.shared.retrieval.index import Index
from dejagaze.shared.retrieval.vocabulary import Vectors, unit_length

BASELINE = "histogram"
MAX_JUDGED_PICTURES = 20_000
MIN_OF_A_CLASS = 4  # two folds, each with two inner ones
WORTH_WORKERS = 1_000  # pictures; with fewer, the folds end before a worker has started
NEAR_COPY = 0.9  # the cosine of two pictures' edge vectors


def retrieval(
    folder: Location,
    relevant: Location,
    *,
    folds: int = 10,
    seed: int = 0,
    report: Location | None = None,
) -> dict[str, Any]:
    """Stratified K-fold figures of the Fisher-vector classifiers and of a colour histogram.

    `relevant` is the sub-folder whose pictures are sought. The result is what `--json` prints.
    """
    folder = Path(folder)
    names = list(list_pictures(folder).stamps)
    if len(names) > MAX_JUDGED_PICTURES:
        raise InputError(f"{folder}: over {MAX_JUDGED_PICTURES:,} pictures to judge; use a sample")
    sub_folder = _from_folder(folder, Path(relevant))
    sought = set(pictures_in(names, sub_folder, f"{folder}: --relevant"))
    _check_folds(folder, len(sought), len(names) - len(sought), folds)
    (report_file,) = result_files(retrieval=report)

    # Exact, or pictures that were added later would differ from the rest for that reason alone.
    indexed = index(folder, exact=True)
    rows, labels = _each_once(indexed, sought)
    vectors = {name: getattr(indexed, name)[rows] for name in ("edges", "colour", BASELINE)}
    groups = near_copy_groups(vectors["edges"])
    relevant_groups = len(np.unique(groups[labels]))
    other_groups = int(groups.max()) + 1 - relevant_groups
    _check_folds(folder, relevant_groups, other_groups, folds, " (counting near copies once)")
    verdicts = held_out(vectors, labels, groups, folds, seed)
    methods = {name: figures(one, labels) for name, one in verdicts.items()}
    baselines = {
        BASELINE: methods.pop(BASELINE),
        "always_no": {"accuracy": float(1 - labels.mean())},
    }
    result = {
        "data": indexed.folder.name,
        "relevant": sub_folder,
        "pictures": len(rows),
        "relevant_pictures": int(labels.sum()),
        "folds": folds,
        "seed": seed,
        "methods": methods,
        "baselines": baselines,
        "skipped": indexed.skipped,
        "warnings": _warnings(
            len(indexed.names) - len(rows), int((np.bincount(groups)[groups] > 1).sum())
        ),
    }
    if report_file:
        from dejagaze.reports.retrieval import write_report  # matplotlib is slow to import

        write_report(report_file, result, indexed, rows, labels, verdicts)
    return result


def held_out(
    vectors: Mapping[str, Vectors], labels: Mask, groups: Integers, folds: int, seed: int
) -> dict[str, Verdicts]:
    """Each picture's verdicts, from models that never met a picture of its group."""
    has_relevant = np.bincount(groups, labels) > 0
    dealer = StratifiedKFold(folds, shuffle=True, random_state=seed)
    splits = [
        [np.flatnonzero(np.isin(groups, side)) for side in split]
        for split in dealer.split(has_relevant, has_relevant)
    ]
    verdicts = {name: Verdicts(np.zeros(len(labels)), np.zeros_like(labels)) for name in METHODS}
    processes = min(cpu_count(), folds) if len(labels) >= WORTH_WORKERS else 1
    with working("Judging folds", folds) as advance:
        outcomes = Parallel(processes, return_as="generator")(
            delayed(classify)(vectors, training, labels[training], tested)
            for training, tested in splits
        )
        for (_, tested), outcome in zip(splits, outcomes, strict=True):
            for name, whole in verdicts.items():
                whole.p_relevant[tested], whole.relevant[tested] = outcome[name]
            advance()
    return verdicts


def _from_folder(folder: Path, relevant: Path) -> str:
    """A shell completes the whole path, so that is taken too."""
    named_from_folder = not relevant.is_absolute() and (folder / relevant).is_dir()
    if not named_from_folder and folder.resolve() in relevant.resolve().parents:
        relevant = relevant.resolve().relative_to(folder.resolve())
    return relevant.as_posix()


def _check_folds(folder: Path, relevant: int, others: int, folds: int, counting: str = "") -> None:
    fewest = min(relevant, others)
    found = f"{relevant:,} relevant and {others:,} other pictures{counting}"
    if fewest < MIN_OF_A_CLASS:
        raise InputError(f"{folder}: {found}; it takes {MIN_OF_A_CLASS} different ones of each")
    if not 2 <= folds <= fewest:
        raise InputError(f"{folder}: {found} cannot fill {folds} folds; set --folds 2 to {fewest}")


def _each_once(indexed: Index, sought: set[str]) -> tuple[Integers, Mask]:
    """A copy in another fold would give a picture away. It is relevant if any copy is."""
    chosen: dict[str, int] = {}
    for row, (name, sha256) in enumerate(zip(indexed.names, indexed.sha256, strict=True)):
        if name in sought or sha256 not in chosen:
            chosen[sha256] = row
    rows = sorted(chosen.values())
    return np.array(rows), np.array([indexed.names[row] in sought for row in rows])


def near_copy_groups(edges: Vectors) -> Integers:
    """A number for each picture, which those that look almost the same have in common."""
    unit = unit_length(edges)
    parts = np.array_split(unit, 1 + len(unit) // 1_000)
    alike = sparse.vstack([sparse.csr_array(part @ unit.T > NEAR_COPY) for part in parts])
    groups: Integers = sparse.csgraph.connected_components(alike, directed=False)[1]
    return groups


def _warnings(copies: int, near_copies: int) -> list[str]:
    warnings = []
    if copies:
        warnings.append(f"Left out {counted(copies, 'file')} with the same content as another.")
    if near_copies:
        warnings.append(
            f"{near_copies:,} pictures look almost the same as another. Each stayed in the same "
            "fold as its like."
        )
    return warnings
