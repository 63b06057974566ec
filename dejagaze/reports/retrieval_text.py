"""A retrieval's figures as words and tables, for the terminal and the report."""

from collections.abc import Iterator

from dejagaze.reports.tables import Result, Table, counted, number, with_interval


def overview(result: Result) -> str:
    return (
        f"{counted(result['pictures'], 'picture')}, of which {result['relevant_pictures']:,} are "
        f"relevant ({result['relevant']}), judged in {result['folds']} stratified folds."
    )


def figure_table(result: Result) -> Table:
    rows = [
        [
            name.replace("_", " ") + " (baseline)" * (name in result["baselines"]),
            with_interval(one.get("auc"), one.get("auc_interval")),
            *(number(one.get(figure)) for figure in ("accuracy", "precision", "recall")),
        ]
        for name, one in (result["methods"] | result["baselines"]).items()
    ]
    return Table(["Method", "AUC [95%]", "Accuracy", "Precision", "Recall"], rows)


def confusion_table(result: Result) -> Table:
    counts = {name: f"{one:,}" for name, one in result["methods"]["combined"]["confusion"].items()}
    return Table(
        ["Combined", "Said relevant", "Said not"],
        [
            ["Relevant", counts["true_positive"], counts["false_negative"]],
            ["Not relevant", counts["false_positive"], counts["true_negative"]],
        ],
    )


def terminal_lines(result: Result) -> Iterator[str]:
    yield from (overview(result), "", *figure_table(result).lines())
    yield from ("", *confusion_table(result).lines())
    yield from (f"Warning: {one}" for one in result["warnings"])
