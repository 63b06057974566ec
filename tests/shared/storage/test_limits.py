"""Input past a limit is refused by every reader, long before it has all been unpacked."""

import gzip
import json
import tracemalloc

import numpy as np
import polars as pl
import pytest

import dejagaze
from dejagaze import InputError
from dejagaze.shared.storage import text
from dejagaze.shared.storage.tables import read_table

HEADINGS = b"participant,trial,image,seen,time_ms,x,y\n"
ROW = b"p,1,a,1,0,500,400\n"
SCREEN = {"screen": "1000x800", "px_per_degree": 30}


def swelling_gzip(path, headings=HEADINGS, row=ROW):
    """About 13 MB that unpack to 5 GB."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(headings) + gzip.compress(row * (5_000_000 // len(row))) * 1000)
    return path


@pytest.fixture
def study(tmp_path):
    folder = tmp_path / "study"
    folder.mkdir()
    screen = "[screen]\nwidth_px = 1000\nheight_px = 800\npx_per_degree = 30\n"
    (folder / "study.toml").write_text(screen)
    (folder / "viewings.csv").write_bytes(HEADINGS + ROW)
    return folder


def test_a_study_table_that_swells_is_refused_in_little_memory(study):
    swelling_gzip(study / "samples.csv.gz")
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=r"samples\.csv\.gz: unpacks to over the limit of 200"):
            dejagaze.load(study)
        assert tracemalloc.get_traced_memory()[1] < 200e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", ["gaze", "labels", "bids"])
def test_an_import_refuses_a_file_that_swells(tmp_path, kind, monkeypatch):
    monkeypatch.setattr(text, "SMALL_BYTES", 2_000_000, raising=False)
    gaze, labels = tmp_path / "gaze.csv", None
    gaze.write_bytes(HEADINGS + ROW + ROW.replace(b",0,", b",10,"))
    if kind == "bids":
        columns = {"Columns": ["timestamp", "x_coordinate", "y_coordinate"]}
        (tmp_path / "sub-1_physio.json").write_text(json.dumps(columns))
        gaze = swelling_gzip(tmp_path / "sub-1_physio.tsv.gz", b"", b"0\t500.000\t400.000\n")
    elif kind == "labels":
        labels = swelling_gzip(tmp_path / "labels.csv.gz")
    else:
        swelling_gzip(gaze)
    with pytest.raises(InputError, match="over the limit of 200 times its size"):
        dejagaze.import_files(gaze, tmp_path / "out", labels=labels, **SCREEN)


def test_a_parquet_table_that_swells_is_refused(study):
    same = pl.select(pl.repeat(1, 20_000_000, dtype=pl.Int8).alias("trial"))
    same.with_columns(x="trial", y="trial").write_parquet(study / "fixations.parquet")
    with pytest.raises(InputError, match="over the limit of 200 times its size"):
        dejagaze.load(study)


def test_a_line_without_end_is_refused(tmp_path):
    (tmp_path / "table.csv").write_bytes(HEADINGS + b"a" * 34_000_000)
    with pytest.raises(InputError, match="a line is over the limit"):
        read_table(tmp_path / "table.csv", {"x": pl.Float64()}, required=[])


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_real_gaze_is_read_up_to_the_limit_of_size(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(text, "SMALL_BYTES", 100_000)
    gaze = np.random.default_rng(0).uniform(0, 800, (200_000, 2)).round(1)
    content = pl.DataFrame(gaze, ["x", "y"]).write_csv().encode()
    (path := tmp_path / "gaze").write_bytes(pack(content))
    assert text.read_whole(path, limit=3_000_000) == content
    with pytest.raises(InputError, match="holds about 2 MB, over the limit of 1 MB"):
        text.read_whole(path, limit=1_000_000)
