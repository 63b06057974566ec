"""The report's curves: ROC, calibration, and accuracy by coverage and by threshold."""

from collections.abc import Mapping

from sklearn.metrics import roc_curve

from dejagaze.evaluation.metrics import Scored
from dejagaze.reports import charts
from dejagaze.reports.canvas import Canvas
from dejagaze.reports.evaluation_text import ranked, terms_of
from dejagaze.reports.page import Section
from dejagaze.reports.tables import Result

# A bin with fewer viewings is mostly noise.
MIN_CALIBRATION_VIEWINGS = 10


def curves_section(canvas: Canvas, result: Result, scored: Mapping[str, Scored]) -> Section:
    terms, units = terms_of(result), f"{terms_of(result).unit}s"
    calibration = charts.curves(
        _lines(result, "calibration", terms.probability, f"share_{terms.positive}"),
        f"Predicted P({terms.positive})",
        f"Share that was {terms.positive}",
        diagonal=True,
        marker="o",
    )
    coverage = _lines(result, "accuracy_by_coverage", "coverage", "accuracy")
    figures = [
        (
            calibration,
            "Calibration. On the diagonal, a probability means what it says. Bins with under "
            f"{MIN_CALIBRATION_VIEWINGS} {units} are not drawn.",
        ),
        (
            charts.curves(coverage, "Coverage", "Accuracy"),
            f"Accuracy when only the surest share of the {units} is answered.",
        ),
    ]
    if "auc" in terms.headlines:
        rocs = {
            name: roc_curve(scored[name].labels, scored[name].probability)[:2]
            for name, _ in ranked(result)
            if {0, 1} <= set(scored[name].labels.tolist())
        }
        threshold = _lines(result, "accuracy_by_threshold", "threshold", "accuracy")
        figures = [
            (
                charts.curves(rocs, "False-positive rate", "True-positive rate", diagonal=True),
                "ROC curves of all held-out predictions together.",
            ),
            *figures,
            (
                charts.curves(threshold, "Threshold", "Accuracy"),
                "Accuracy against the threshold. One picked here would fit the test folds.",
            ),
        ]
    pictures = [canvas.chart(figure, caption) for figure, caption in figures]
    return Section("Curves", [pictures[:2], pictures[2:]])


def _lines(
    result: Result, curve: str, x: str, y: str
) -> dict[str, tuple[list[float], list[float]]]:
    points = {
        name: [
            point
            for point in entry[curve]
            if "viewings" not in point or point["viewings"] >= MIN_CALIBRATION_VIEWINGS
        ]
        for name, entry in ranked(result)
    }
    return {name: ([p[x] for p in own], [p[y] for p in own]) for name, own in points.items()}
