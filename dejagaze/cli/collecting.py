"""Commands that design, pilot, run and check sessions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import dejagaze
from dejagaze.cli.options import Json, OneData, Seed
from dejagaze.cli.session_options import EFFECT_HELP, OPTIONS, takes_settings
from dejagaze.shared.terminal import say

if TYPE_CHECKING:
    from dejagaze.shared.storage.verification import Verification

RATE_HELP = "The simulated sampling rate, 30 to 2,000."
DESIGN_HELP = "default, demo, thesis or klami."
SEARCH_SETTINGS = [
    name for name in OPTIONS if name not in ("model", "out", "sets", "resume", "group")
]

Experiment = Annotated[
    Path | None, Argument(help="An experiment's TOML file or folder. Default: the demo.")
]


def init(
    folder: Annotated[Path, Argument(metavar="DIR")],
    design: Annotated[str, Option(metavar="NAME", help=DESIGN_HELP)] = "default",
) -> None:
    """Write a ready experiment to edit."""
    file = dejagaze.init(folder, design=design)
    say(f"Wrote {file} and its images. Try it with: dejagaze run {folder} --speed max")


def simulate(
    participants: Annotated[int, Option(metavar="N")],
    out: Annotated[Path, Option(metavar="DIR", help="A new study folder.")],
    experiment: Experiment = None,
    effect: Annotated[float, Option(metavar="E", help=EFFECT_HELP)] = 1.0,
    rate_hz: Annotated[float, Option(metavar="HZ", help=RATE_HELP)] = 300.0,
    seed: Seed = 0,
) -> None:
    """Simulate a cohort, without the live stack."""
    dejagaze.simulate(
        experiment, participants=participants, out=out, effect=effect, rate_hz=rate_hz, seed=seed
    )
    say(f"Wrote {participants} simulated participants to {out}")


@takes_settings(*OPTIONS)
def run(experiment: Experiment = None, **settings: Any) -> None:
    """Run a live session."""
    dejagaze.run(experiment, **settings)


@takes_settings(*OPTIONS)
def doctor(experiment: Experiment = None, as_json: Json = False, **settings: Any) -> None:
    """Check a session's tracker, screen and files. Exits with 1 if a check fails."""
    checkup = dejagaze.doctor(experiment, **settings)
    if as_json:
        _print_json(checkup)
    else:
        for finding in checkup.checks:
            status = "FAILED" if finding.status == "failed" else finding.status
            say(f"{status:8} {finding.check:14} {finding.detail}")
    raise Exit(0 if checkup.ready else 1)


@takes_settings("model", "out", "speed", "sets", "port", "where", "exclude")
def replay(
    data: OneData,
    participant: Annotated[
        str | None, Option(metavar="ID", help="Needed if DATA holds several.")
    ] = None,
    **settings: Any,
) -> None:
    """Play stored gaze through the live stack."""
    dejagaze.replay(data, participant=participant, **settings)


@takes_settings(*SEARCH_SETTINGS)
def search(
    folder: Annotated[Path, Argument(help="A folder of pictures, with any sub-folders.")],
    model: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="One, for the task page. Needed with real gaze."),
    ] = None,
    pages: Annotated[int | None, Option(metavar="N", help="Default: 25.")] = None,
    grid: Annotated[str | None, Option(metavar="COLUMNSxROWS", help="Default: 2x2.")] = None,
    relevant: Annotated[
        str | None,
        Option(
            metavar="SUBFOLDER", help="What the simulated searcher seeks. Default: the smallest."
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="For the recording and gallery. Default: searches.")
    ] = None,
    **settings: Any,
) -> None:
    """Search a folder of pictures, steered by gaze, and write a ranked gallery."""
    dejagaze.search(
        folder, model=model, pages=pages, grid=grid, relevant=relevant, out=out, **settings
    )


def verify(recording: Path, as_json: Json = False) -> None:
    """Check that a recording is whole. Exits with 1 if it is not."""
    result = dejagaze.verify(recording)
    if as_json:
        _print_json(result)
    else:
        _describe(result, recording)
    raise Exit(0 if result.whole else 1)


def _print_json(result: object) -> None:
    import msgspec

    print(msgspec.json.encode(result).decode())


def _describe(result: "Verification", recording: Path) -> None:
    say(f"{recording}: {'whole' if result.whole else 'NOT WHOLE'}")
    origin = "simulated" if result.simulated else "real"
    say(f"Participant {result.participant}, {origin} gaze, {result.viewings} viewings.")
    say(f"End: {result.ended or 'not recorded'}{'' if result.closed else '; never closed'}.")
    faults = f"{result.lost:,} lost, {result.doubled:,} doubled, {result.damaged:,} damaged"
    say(f"{result.messages:,} messages, {faults}.")
    for gap in result.gaps:
        say(f"Missing: {gap.topic} {gap.first} to {gap.last}")
    if (latency := result.latency_ms).count:
        say(
            f"Processing, without the detector's wait: median {latency.p50:.2f} ms, "
            f"99th percentile {latency.p99:.2f} ms, over {latency.count:,} predictions."
        )
