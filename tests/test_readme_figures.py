"""Each accuracy figure in the README, measured again on the public data."""

import re
import runpy
from pathlib import Path

import pytest

import dejagaze

ROOT = Path(__file__).parents[1]
README = " ".join((ROOT / "README.md").read_text(encoding="utf-8").split())
STUDIES = ("wynn", "figrim", "foulsham")


@pytest.mark.parametrize(
    ("method", "aucs"),
    [("default", (0.783, 0.658, 0.786)), ("all-features", (0.658, 0.600, 0.678))],
)
def test_seen_against_unseen(real_data, method, aucs):
    """`all-features` is the best of the thesis's sixteen on each study."""
    results = [dejagaze.evaluate(real_data / name, method=method, folds=7) for name in STUDIES]
    measured = [result["methods"][method]["auc"] for result in results]
    assert measured == pytest.approx(aucs, abs=0.001)
    assert " | ".join(f"{auc:.3f}" for auc in aucs) in README


@pytest.mark.parametrize(("method", "accuracy"), [("default", 0.946), ("klami", 0.794)])
def test_which_of_four_pictures(real_data, method, accuracy):
    result = dejagaze.evaluate(real_data / "mirman", task="item", method=method)
    assert result["methods"][method]["accuracy"] == pytest.approx(accuracy, abs=0.001)
    assert f"{accuracy:.1%}" in README


def test_agreement_with_human_coders(real_data):
    benchmark = runpy.run_path(str(ROOT / "benchmarks" / "detection_accuracy.py"))
    kappa = benchmark["agreement"](benchmark["read_lund"](real_data)).kappa
    assert kappa == pytest.approx(0.805, abs=0.001)
    stated = re.search(r"kappa of (0\.\d+)", README)[1]
    assert float(stated) == pytest.approx(kappa, abs=0.006)  # it is given to two decimals
