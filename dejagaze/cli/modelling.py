"""Commands that train and use models."""

from pathlib import Path
from typing import Annotated

from typer import Option

import dejagaze
from dejagaze.cli.options import (
    Accuracy,
    Data,
    Detector,
    Exclude,
    Label,
    OneData,
    Seed,
    Task,
    Where,
    WindowMs,
)
from dejagaze.shared.methods.registry import DEFAULT_METHOD
from dejagaze.shared.terminal import say


def train(
    data: Data,
    out: Annotated[Path, Option(metavar="FILE", help="The model to write.")],
    task: Task = "seen",
    method: Annotated[str, Option(metavar="NAME")] = DEFAULT_METHOD,
    where: Where = None,
    exclude: Exclude = None,
    window_ms: WindowMs = None,
    label: Label = "seen",
    accuracy: Accuracy = None,
    detector: Detector = None,
    seed: Seed = 0,
) -> None:
    """Train a model."""
    trained = dejagaze.train(
        data,
        out,
        task=task,
        method=method,
        where=where,
        exclude=exclude,
        window_ms=window_ms,
        label=label,
        accuracy=accuracy,
        detector=detector,
        seed=seed,
    ).description
    people = f"{len(trained.participants)} {'simulated ' * trained.setup.simulated}participants"
    viewings = {
        "seen": f"{trained.seen_viewings:,} seen and {trained.unseen_viewings:,} unseen viewings",
        "page": f"{trained.relevant_pages:,} relevant and {trained.other_pages:,} other pages",
        "item": f"{trained.relevant_pages:,} pages with a target",
    }[task]
    span = f"the first {trained.window_ms:g} ms" if trained.window_ms else "all fixations"
    say(f"Trained {trained.method} on {people}: {viewings}, {span} of each.")
    say(f"Wrote {out}")


def predict(
    model: Path,
    data: OneData,
    out: Annotated[Path, Option(metavar="CSV")],
    sets: Annotated[
        str | None, Option(metavar="COLUMN", help="One verdict for each person and set instead.")
    ] = None,
    where: Where = None,
    exclude: Exclude = None,
) -> None:
    """Score each viewing with a model. Needs no labels."""
    table = dejagaze.predict(model, data, out, sets=sets, where=where, exclude=exclude)
    rows = (
        f"{table.height:,} {'simulated ' * table['simulated'][0]}{'sets' if sets else 'viewings'}"
    )
    say(f"Wrote {out}: {rows}, {table['reason'].count():,} with no prediction.")
