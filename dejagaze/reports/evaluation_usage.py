"""The report's sections on using a method: how early, how sure, and with how many people."""

from dejagaze.reports import charts
from dejagaze.reports.canvas import Canvas
from dejagaze.reports.evaluation_text import (
    FIGURES,
    SET_USES,
    chance_levels,
    estimate,
    own_model_gaps,
    own_models_guide,
    own_models_table,
    personal_table,
    ranked,
    terms_of,
    unsure_table,
)
from dejagaze.reports.page import Block, Folded, Section
from dejagaze.reports.tables import Result, Table, number

AXES = {"time_ms": "Time since onset (ms)", "fixations": "Fixations"}
RATES = {"hit_rate": "Hit rate", "false_alarm_rate": "False-alarm rate"}
SET_FIGURES = {**RATES, "share_sure": "Sure", "accuracy_when_sure": "Right when sure"}


def usage_sections(canvas: Canvas, result: Result) -> list[Section]:
    name = result["settings"]["main_method"]
    return [
        Section("How early, and with how many people", [_growth(canvas, result, name)]),
        Section("Answering unsure", _unsure(result)),
        Section("Verdicts on sets of pictures", _sets(canvas, result, name)),
        Section("With the person's own labels", _personal(result)),
    ]


def _trend(points: list[Result], x: str, figure: str) -> list[charts.Point]:
    return [charts.Point(one[x], one[figure], one["intervals"][figure]) for one in points]


def _growth(canvas: Canvas, result: Result, name: str) -> Block:
    main, figure = result["methods"][name], terms_of(result).headlines[0]
    title, chance = FIGURES[figure], chance_levels(result)[figure]
    pictures = []
    if points := main["anytime"]:
        axis = next(axis for axis in AXES if axis in points[0])
        worst = max(point["calibration_error"] for point in points)
        chart = charts.trends(
            {name: _trend(points, axis, figure)}, AXES[axis], title, chance=chance
        )
        caption = (
            "The running prediction, from the fixations that had ended by then, with its 95% "
            f"interval. Its calibration error is at most {worst:.3f}."
        )
        pictures.append(canvas.chart(chart, caption))
    if len(points := main["learning_curve"]) > 1:
        line = {name: _trend(points, "participants", figure)}
        chart = charts.trends(line, "Participants trained on", title, chance=chance, doubling=True)
        caption = "The learning curve. While it still rises, more participants will help."
        pictures.append(canvas.chart(chart, caption))
    return pictures


def _unsure(result: Result) -> list[Block]:
    if (wanted := result["settings"]["accuracy"]) is None:
        return []
    return [
        f"Each model answers only when it is sure enough to get {wanted:.0%} right. That threshold "
        "was chosen inside its training fold.",
        unsure_table(result),
    ]


def _sets(canvas: Canvas, result: Result, name: str) -> list[Block]:
    if len(result["methods"][name].get("sets", [])) < 2:
        return []
    trends, dots, people = [], [], []
    for use, shown in SET_USES.items():
        sizes = result["methods"][name][use]
        lines = {label: _trend(sizes, "pictures", rate) for rate, label in RATES.items()}
        chart = charts.trends(lines, "Pictures in the set", "Share called seen", doubling=True)
        chart.axes[0].set_ylim(-0.02, 1.02)  # so that the two uses can be compared
        trends.append(canvas.chart(chart, f"{shown}: means for {name}, with 95% intervals."))
        own = sizes[-1]["by_participant"].values()
        chart = charts.answer_rates(*([rates[rate] for rates in own] for rate in reversed(RATES)))
        caption = f"{shown}: a dot for each participant, with {sizes[-1]['pictures']} pictures."
        dots.append(canvas.chart(chart, caption))
        people += [
            [participant, shown, str(size["pictures"]), *(number(rates[rate]) for rate in RATES)]
            for size in sizes
            for participant, rates in size["by_participant"].items()
        ]
    rows = [
        [method, shown, str(size["pictures"]), *(estimate(size, figure) for figure in SET_FIGURES)]
        for method, entry in ranked(result)
        for use, shown in SET_USES.items()
        for size in entry[use]
    ]
    people.sort(key=lambda row: row[0])
    return [
        "Has this person seen this set of pictures? Sets were drawn at random from one person's "
        "seen, or unseen, viewings. Each was judged mixed with that person's other viewings, and "
        "alone, as if they had been shown nothing else. A sure verdict is one of 0.95 or more for "
        "either answer. This is a research measure, not a lie detector or a diagnosis.",
        trends,
        dots,
        Folded("Each size", Table(["Method", "Set", "Pictures", *SET_FIGURES.values()], rows, 2)),
        Folded(
            "Each participant",
            Table(["Participant", "Set", "Pictures", *RATES.values()], people, 2),
        ),
    ]


def _personal(result: Result) -> list[Block]:
    if not result["personal"]:
        return []
    if result["settings"]["task"] != "seen":
        blocks: list[Block] = [f"After table 4 of Klami et al. (2008). {own_models_guide(result)}"]
        for name in result["personal"]:
            blocks += [own_models_table(result, name), *own_model_gaps(result, name)]
        return blocks
    return [
        "Here each model also learnt from the held-out person's labels, each after its viewing was "
        "scored, in shuffled order. These figures do not hold where the labels are unknown.",
        personal_table(result),
    ]
