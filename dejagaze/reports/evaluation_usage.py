"""The report's sections on using a method: how early, how sure, and with how many people."""

from dejagaze.reports import charts
from dejagaze.reports.canvas import Canvas
from dejagaze.reports.evaluation_text import (
    FIGURES,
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
    if len(sizes := result["methods"][name].get("sets", [])) < 2:
        return []
    lines = {label: _trend(sizes, "pictures", rate) for rate, label in RATES.items()}
    largest = sizes[-1]
    own = list(largest["by_participant"].values())
    each = charts.answer_rates(*([one[rate] for one in own] for rate in reversed(RATES)))
    rows = [
        [method, str(size["pictures"]), *(estimate(size, rate) for rate in RATES)]
        for method, entry in ranked(result)
        for size in entry["sets"]
    ]
    people = [
        [participant, str(size["pictures"]), *(number(one[rate]) for rate in RATES)]
        for size in sizes
        for participant, one in size["by_participant"].items()
    ]
    return [
        "Has this person seen this set of pictures? Sets were drawn at random from one person's "
        "seen, or unseen, viewings. This is a research measure, not a lie detector or a diagnosis.",
        [
            canvas.chart(
                charts.trends(lines, "Pictures in the set", "Share called seen", doubling=True),
                f"Means over participants for {name}, with 95% intervals.",
            ),
            canvas.chart(each, f"A dot for each participant, with {largest['pictures']} pictures."),
        ],
        Folded("Each size", Table(["Method", "Pictures", *RATES.values()], rows)),
        Folded(
            "Each participant",
            Table(
                ["Participant", "Pictures", *RATES.values()], sorted(people, key=lambda row: row[0])
            ),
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
