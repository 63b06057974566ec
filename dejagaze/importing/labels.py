"""`--labels`: which viewings were of a picture seen before."""

from pathlib import Path

import polars as pl

from dejagaze.importing.layout import column_named
from dejagaze.importing.options import SHOWN_BEFORE
from dejagaze.importing.reading import PICTURE
from dejagaze.importing.viewings import UNKNOWN_IMAGE
from dejagaze.shared.errors import InputError
from dejagaze.shared.storage.cells import ANSWERS, UNKNOWN
from dejagaze.shared.storage.study import KEY, VIEWING_TYPES
from dejagaze.shared.storage.tables import plain_name, read_table

UNLISTED = "not in the labels table"
ROW = "\0row"


def label_column(labels: str | None) -> str | None:
    """The column that `labels` names, unless it is a file or the rule."""
    if labels is None or labels == SHOWN_BEFORE or Path(labels).is_file():
        return None
    if labels.lower().endswith((".csv", ".tsv", ".txt", ".parquet", ".gz")) and "=" not in labels:
        raise InputError(f"{labels}: no such file, which --labels names")
    return labels.partition("=")[0].strip()


def labelled(viewings: pl.DataFrame, labels: str, source: Path) -> tuple[pl.DataFrame, list[str]]:
    """The same rows in the same order with `seen` filled in, and any cautions."""
    if column := label_column(labels):
        return _from_column(viewings, column, labels.partition("=")[2], source), []
    if labels != SHOWN_BEFORE:
        return _from_table(viewings, Path(labels))
    if (viewings["image"] == UNKNOWN_IMAGE).any():
        raise InputError(
            f"{source}: --labels {SHOWN_BEFORE} needs each viewing's image; "
            "name it with --columns image=..."
        )
    again = pl.col("trial") > pl.col("trial").min().over("participant", "image")
    return viewings.with_columns(seen=again.cast(pl.Int8)), []


def _from_column(viewings: pl.DataFrame, column: str, seen: str, source: Path) -> pl.DataFrame:
    renamed = f"source_{plain_name(column)}"
    column = renamed if renamed in viewings.columns else column
    cells = viewings.to_series(column_named(source, column, viewings.columns, "--labels"))
    words = cells.cast(pl.String).str.strip_chars().str.to_lowercase().replace(UNKNOWN, None)
    values = sorted(words.drop_nulls().unique())
    listed = ", ".join(values[:8])
    if seen:
        chosen = [word.strip().lower() for word in seen.split(",")]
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
    ours = viewings.with_row_index(ROW)
    if "trial" not in keys:
        # Tables name a picture with or without its folder and its suffix.
        whole = side["image"].is_in(ours["image"].implode()).any()
        name = pl.col("image") if whole else _bare("image")
        side, ours = (one.with_columns(image=name) for one in (side, ours))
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
    if unused := side.join(ours, on=keys, how="anti").height:
        cautions.append(f"{path}: {unused:,} of its rows fit no viewing")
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
        one.fill_null(viewings[one.name]) if one.name in viewings.columns else one for one in given
    ]
    # Crosses and instructions would otherwise set the span that every viewing is cut to.
    unlisted = pl.when(listed.is_null()).then(pl.lit(UNLISTED))
    return viewings.with_columns(columns).with_columns(pl.col("excluded").fill_null(unlisted))


def _bare(column: str) -> pl.Expr:
    return pl.col(column).str.replace(r".*[\\/]", "").str.replace(PICTURE, "").str.to_lowercase()
