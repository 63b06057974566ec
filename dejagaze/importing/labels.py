"""`--labels`: which viewings were of a picture seen before."""

from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path

import polars as pl

from dejagaze.importing.checks import TOO_SHORT
from dejagaze.importing.layout import column_named
from dejagaze.importing.options import SHOWN_BEFORE
from dejagaze.importing.reading import PICTURE, composed
from dejagaze.importing.viewings import UNKNOWN_IMAGE, checked, column_names
from dejagaze.reports.tables import counted
from dejagaze.shared.errors import InputError
from dejagaze.shared.storage.cells import ANSWERS, UNKNOWN
from dejagaze.shared.storage.study import KEY, VIEWING_TYPES
from dejagaze.shared.storage.tables import read_table

UNLISTED = "not in the labels table"
UNSURE = "may have been shown before"
ROW = "\0row"


def label_column(labels: str | None) -> str | None:
    """The column that `labels` names, unless it is a file or the rule."""
    if labels is None or labels == SHOWN_BEFORE or Path(labels).is_file():
        return None
    if labels.lower().endswith((".csv", ".tsv", ".txt", ".parquet", ".gz")) and "=" not in labels:
        raise InputError(f"{labels}: no such file, which --labels names")
    return labels.partition("=")[0].strip()


def labelled(
    viewings: pl.DataFrame,
    labels: str,
    source: Path,
    passed_over: Sequence[Collection[str]] | None = None,
) -> tuple[pl.DataFrame, list[str]]:
    """The same rows in the same order with `seen` filled in, and any cautions.

    `passed_over`: for each viewing, images that were shown before it and became no viewing.
    """
    if column := label_column(labels):
        return _from_column(viewings, column, labels.partition("=")[2], source), []
    if labels != SHOWN_BEFORE:
        viewings, cautions = _from_table(viewings, Path(labels))
        checked(viewings, Path(labels))
        return viewings, cautions
    if (viewings["image"] == UNKNOWN_IMAGE).any():
        raise InputError(
            f"{source}: --labels {SHOWN_BEFORE} needs each viewing's image; "
            "name its column with --columns image=..., or the message that holds it with --onset"
        )
    return _from_repeats(viewings, passed_over or [()] * viewings.height)


def _from_repeats(
    viewings: pl.DataFrame, passed_over: Sequence[Collection[str]]
) -> tuple[pl.DataFrame, list[str]]:
    """A showing that is in doubt makes a later one neither seen nor unseen."""
    shown: dict[tuple[str, str], int | None] = {}
    seen: list[int | None] = [None] * viewings.height
    rows = viewings.with_row_index(ROW).sort(KEY).select(ROW, "participant", "image", "excluded")
    for row, participant, image, excluded in rows.iter_rows():
        for other in passed_over[row]:
            shown.setdefault((participant, composed(other)), None)
        key = participant, composed(image)
        seen[row] = shown.get(key, 0)
        shown[key] = shown.get(key) if excluded == TOO_SHORT else 1
    viewings = viewings.with_columns(seen=pl.Series(seen, dtype=pl.Int8))
    unsure = viewings.select(pl.col("seen").is_null() & pl.col("excluded").is_null()).to_series()
    note = (
        f"Excluded {counted(int(unsure.sum()), 'viewing')}, with no label: the image {UNSURE}, "
        "at an onset that became no viewing"
    )
    reason = pl.when(unsure).then(pl.lit(UNSURE)).otherwise("excluded")
    return viewings.with_columns(excluded=reason), [note] * unsure.any()


def _from_column(viewings: pl.DataFrame, column: str, seen: str, source: Path) -> pl.DataFrame:
    renamed = [name for name in islice(column_names(column), 1, 3) if name in viewings.columns]
    column = renamed[-1] if renamed else column
    cells = viewings.to_series(column_named(source, column, viewings.columns, "--labels"))
    words = cells.cast(pl.String).str.normalize("NFC").str.strip_chars().str.to_lowercase()
    words = words.replace(UNKNOWN, None)
    values = sorted(words.drop_nulls().unique())
    listed = ", ".join(values[:8])
    if seen:
        chosen = [word.strip().lower() for word in composed(seen).split(",")]
        if absent := [word for word in chosen if word not in values]:
            raise InputError(f"{source}: {cells.name!r} is never {absent[0]!r}; it holds {listed}")
        return viewings.with_columns(seen=words.is_in(chosen).cast(pl.Int8))
    if not set(values) <= ANSWERS.keys():
        raise InputError(
            f"{source}: {cells.name!r} holds {listed}; "
            f"say which means seen with --labels {cells.name}=VALUE"
        )
    return viewings.with_columns(
        seen=words.replace_strict(ANSWERS, default=None, return_dtype=pl.Int8)
    )


def _from_table(viewings: pl.DataFrame, path: Path) -> tuple[pl.DataFrame, list[str]]:
    side = read_table(path, VIEWING_TYPES, required=[])
    side = side[[name for name in side.columns if side[name].count()]]
    if "seen" not in side.columns or not {"trial", "image"} & set(side.columns):
        raise InputError(f"{path}: needs a filled seen column, and trial or image; add them")
    keys = [name for name in KEY if name in side.columns]
    names = pl.col("^(participant|image|category)$").str.normalize("NFC")
    side, ours = side.with_columns(names), viewings.with_row_index(ROW).with_columns(names)
    if "trial" not in keys:
        # Tables name a picture with or without its folder and its suffix.
        apart = (
            table.select(_bare("image").n_unique() == pl.col("image").n_unique()).item()
            for table in (side, ours)
        )
        whole = not all(apart) and side["image"].is_in(ours["image"].implode()).any()
        name = pl.col("image") if whole else _bare("image")
        side, ours = (table.with_columns(image=name) for table in (side, ours))
        keys += ["image", *({"phase"} & set(side.columns) if ours["phase"].count() else ())]
    side = side.unique(maintain_order=True)
    if (twice := side.filter(side.select(keys).is_duplicated())).height:
        place = ", ".join(f"{key} {twice[key][0]!r}" for key in keys)
        raise InputError(
            f"{path}: {place} stands twice; keep one row, or add participant and trial"
        )
    cautions = []
    last = pl.col("trial") == pl.col("trial").max().over({"participant", *keys})
    if not ours.select(last.all()).item():
        cautions.append(f"{path}: has no trial column, so only an image's last showing is labelled")
    matched = ours.filter(last).select(ROW, *keys).join(side, on=keys)
    if matched.is_empty():
        example = ", ".join(f"{key} {ours[key][0]!r}" for key in keys)
        raise InputError(f"{path}: no row fits any viewing, such as {example}; spell them alike")
    if (unused := side.join(ours, on=keys, how="anti", maintain_order="left")).height:
        example = ", ".join(f"{key} {unused[key][0]!r}" for key in keys)
        cautions.append(f"{path}: {unused.height:,} of its rows fit no viewing, such as {example}")
    given = ours.select(ROW).join(matched.drop(keys), on=ROW, how="left", maintain_order="left")
    listed = ours.select(keys).join(
        side.select(*keys, listed=True), on=keys, how="left", maintain_order="left"
    )
    return _merged(viewings, given.drop(ROW), listed["listed"], path), cautions


def _merged(
    viewings: pl.DataFrame, given: pl.DataFrame, listed: pl.Series, path: Path
) -> pl.DataFrame:
    if "image" in given.columns:
        both = viewings.select(*KEY, "image", theirs=given["image"])
        other = both.filter(pl.col("image") != UNKNOWN_IMAGE, _bare("image") != _bare("theirs"))
        if other.height:
            participant, trial, image, theirs = other.row(0)
            raise InputError(
                f"{path}: participant {participant!r}, trial {trial} is {theirs!r} here but "
                f"{image!r} in the gaze; drop the trial column, or leave images out with --skip"
            )
        known = pl.col("image") != UNKNOWN_IMAGE
        given = given.with_columns(both.select(pl.when(~known).then("theirs").alias("image")))
    columns = [
        cells.fill_null(viewings[cells.name]) if cells.name in viewings.columns else cells
        for cells in given
    ]
    # Crosses and instructions would otherwise set the span that every viewing is cut to.
    unlisted = pl.when(listed.is_null()).then(pl.lit(UNLISTED))
    return viewings.with_columns(columns).with_columns(pl.col("excluded").fill_null(unlisted))


def _bare(column: str) -> pl.Expr:
    return (
        pl.col(column)
        .str.normalize("NFKC")
        .str.replace(r".*[\\/]", "")
        .str.replace(PICTURE, "")
        .str.to_lowercase()
    )
