import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dejagaze.shared.errors import InputError
from dejagaze.shared.storage.tables import read_table

TYPES = {"id": pl.String(), "x": pl.Float64(), "n": pl.Int64()}


def outcome(path, rows):
    path.write_text("id;x;n\n" + "".join(f"{';'.join(row)}\n" for row in rows))
    try:
        return read_table(path, TYPES, required=["id"]).filter(pl.col("id") != "last").rows()
    except InputError as error:
        return str(error).partition(":")[0]


@settings(max_examples=300)
@given(
    first=st.sampled_from(["1", "1500", "2.5", "1.250", ""]),
    x=st.text("019.,-+e _xn", max_size=6),
    n=st.text("019.-+e ", max_size=3),
)
def test_numbers_read_alike_whether_or_not_all_are_plain(tmp_path_factory, first, x, n):
    path, rows = tmp_path_factory.getbasetemp() / "table.csv", [("a", first, "1"), ("b", x, n)]
    assert outcome(path, rows) == outcome(path, [*rows, ("last", "NA", "NA")])


def test_a_thousands_point_is_found_far_down_a_long_file(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("id;x\n" + "a;830\n" * 60_000 + "a;1.250\n")
    with pytest.raises(InputError, match=r"line 60002: x '1\.250' may hold a decimal or a thous"):
        read_table(path, TYPES, required=["id"])


def test_ids_read_alike_in_either_unicode_form_and_a_dash_is_empty(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("participant,x\nZo\u00eb,1\nZoe\u0308,-\n", encoding="utf-8")
    table = read_table(path, {"participant": pl.String(), "x": pl.Float64()}, required=[])
    assert table.rows() == [("Zo\u00eb", 1), ("Zo\u00eb", None)]
