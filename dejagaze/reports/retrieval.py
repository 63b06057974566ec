"""The report of a retrieval: metrics, curves, and the pictures that were most wrongly judged."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_curve, roc_curve

from dejagaze.reports import charts
from dejagaze.reports.charts import WIDE_IN, ReportCanvas, drawing
from dejagaze.reports.page import KeyFigure, ReportImage, Section, write_page
from dejagaze.reports.retrieval_text import confusion_table, metrics_table, overview
from dejagaze.reports.tables import Result, Table, number
from dejagaze.reports.thumbnails import thumbnail
from dejagaze.shared.gaze.arrays import Integers, Mask
from dejagaze.shared.retrieval.classifier import Predictions
from dejagaze.shared.retrieval.index import Index

MISTAKES = 6
METHOD = (
    "Edge orientations and local colour each have a vocabulary of visual words, and a sparse "
    "logistic regression on the similarity of a picture's Fisher vector to those of training "
    "pictures; the two are combined linearly (after Klami et al. 2008). The metrics above and the "
    "mistakes are those of the combination. The vocabularies use no labels, and are learnt from "
    "the whole folder. Penalties, weights and thresholds are chosen inside each training fold."
)


def write_report(
    path: Path,
    result: Result,
    index: Index,
    rows: Integers,
    labels: Mask,
    predictions: Mapping[str, Predictions],
) -> None:
    """`rows` says where in the index each label and prediction belongs."""
    p_relevant, said = predictions["combined"]
    surest = np.argsort(-p_relevant)
    wrong = surest[(said != labels)[surest]]
    mistakes = {
        "Not relevant, and ranked highest": rows[wrong[said[wrong]]],
        "Relevant, and ranked lowest": rows[wrong[labels[wrong]]][::-1],
    }
    with drawing(simulated=False) as canvas:
        curves = _curves(canvas, labels, predictions)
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
            Section("Methods", [METHOD, metrics_table(result), confusion_table(result), curves]),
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
    return [
        KeyFigure(number(combined[metric.lower()]), metric, text)
        for metric, text in details.items()
    ]


def _curves(
    canvas: ReportCanvas, labels: Mask, predictions: Mapping[str, Predictions]
) -> list[ReportImage]:
    rates = {
        name: roc_curve(labels, prediction.p_relevant)[:2]
        for name, prediction in predictions.items()
    }
    found = {
        name: precision_recall_curve(labels, prediction.p_relevant, drop_intermediate=True)[1::-1]
        for name, prediction in predictions.items()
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
