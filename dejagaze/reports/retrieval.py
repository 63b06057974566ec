"""The report of a retrieval: figures, curves, and the pictures that were most wrongly judged."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_curve, roc_curve

from dejagaze.reports import charts
from dejagaze.reports.charts import WIDE_IN, ReportCanvas, drawing
from dejagaze.reports.page import KeyFigure, ReportImage, Section, write_page
from dejagaze.reports.retrieval_text import confusion_table, figure_table, overview
from dejagaze.reports.tables import Result, Table, number
from dejagaze.reports.thumbnails import thumbnail
from dejagaze.shared.gaze.arrays import Integers
from dejagaze.shared.retrieval.classifier import Mask, Verdicts
from dejagaze.shared.retrieval.index import Index

MISTAKES = 6
METHOD = (
    "Edge orientations and local colour each have a vocabulary of visual words, and a sparse "
    "logistic regression on the likeness of a picture's Fisher vector to those of training "
    "pictures; the two are combined linearly (after Klami et al. 2008). The figures above and the "
    "mistakes are those of the combination. The vocabularies use no labels, and are learnt from "
    "the whole folder. Penalties, weights and thresholds are chosen inside each training fold."
)


def write_report(
    path: Path,
    result: Result,
    index: Index,
    rows: Integers,
    labels: Mask,
    verdicts: Mapping[str, Verdicts],
) -> None:
    """`rows` says where in the index each label and verdict belongs."""
    p_relevant, said = verdicts["combined"]
    surest = np.argsort(-p_relevant)
    wrong = surest[(said != labels)[surest]]
    mistakes = {
        "Not relevant, and ranked highest": rows[wrong[said[wrong]]],
        "Relevant, and ranked lowest": rows[wrong[labels[wrong]]][::-1],
    }
    with drawing(simulated=False) as canvas:
        curves = _curves(canvas, labels, verdicts)
        strips = [
            _strip(canvas, title, index, some[:MISTAKES])
            for title, some in mistakes.items()
            if len(some)
        ]
    skipped = Table(["File", "Why"], list(result["skipped"].items()), text_columns=2)
    write_page(
        path,
        {**result, "simulated": False},
        kind="Retrieval",
        overview=overview(result),
        key_figures=_key_figures(result),
        sections=[
            Section("Methods", [METHOD, figure_table(result), confusion_table(result), curves]),
            Section("Mistakes", [strips]),
            Section("Skipped", [skipped if skipped.rows else None]),
        ],
    )


def _key_figures(result: Result) -> list[KeyFigure]:
    combined, baselines = result["methods"]["combined"], result["baselines"]
    details = {
        "AUC": f"colour histogram: {number(baselines['histogram']['auc'])}",
        "Accuracy": f"always saying no: {number(baselines['always_no']['accuracy'])}",
        "Precision": f"by chance: {number(1 - baselines['always_no']['accuracy'])}",
        "Recall": "the share of the relevant found",
    }
    return [KeyFigure(number(combined[one.lower()]), one, text) for one, text in details.items()]


def _curves(
    canvas: ReportCanvas, labels: Mask, verdicts: Mapping[str, Verdicts]
) -> list[ReportImage]:
    rates = {name: roc_curve(labels, one.p_relevant)[:2] for name, one in verdicts.items()}
    found = {
        name: precision_recall_curve(labels, one.p_relevant, drop_intermediate=True)[1::-1]
        for name, one in verdicts.items()
    }
    return [
        canvas.chart(charts.curves(rates, "False-alarm rate", "Recall"), "ROC curves."),
        canvas.chart(charts.curves(found, "Recall", "Precision"), "Precision at each recall."),
    ]


def _strip(canvas: ReportCanvas, title: str, index: Index, rows: Integers) -> ReportImage:
    figure = Figure((WIDE_IN, WIDE_IN / MISTAKES))
    places = figure.subplots(1, MISTAKES)
    for axes in places:
        axes.set_axis_off()
    for axes, row in zip(places, rows, strict=False):
        if picture := thumbnail(index, row):
            axes.imshow(picture)
    return canvas.photograph(figure, f"{title}: {', '.join(index.names[row] for row in rows)}.")
