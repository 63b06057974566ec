"""Samples a second through all six services, recorded, with none lost.

    python benchmarks/live_throughput.py [--design default] [--rate-hz 2000]

A simulated session is run at `--speed max`, and its recording is then replayed the same way. The
clock runs from the first onset to the recorder's word that the file is closed, so it counts the
waits between trials, in which each is scored and synced to disk, and not the start of Python.
"""

import argparse
import contextlib
import io
import tempfile
from pathlib import Path
from typing import NamedTuple

import dejagaze
from dejagaze.shared.bus.messages import SAMPLE_BYTES, Gaze, Health, Onset, Prediction
from dejagaze.shared.storage.recording import open_recording

RATE_HZ = 2000.0


class Throughput(NamedTuple):
    samples: int
    viewings: int
    seconds: float

    @property
    def samples_a_second(self) -> float:
        return self.samples / self.seconds


def measure_throughput(design: str = "default", rate_hz: float = RATE_HZ) -> dict[str, Throughput]:
    """For the commands `run` and `replay`. Any loss fails an assertion."""
    with tempfile.TemporaryDirectory() as name, contextlib.redirect_stdout(io.StringIO()):
        folder = Path(name)
        experiment = dejagaze.init(folder / "experiment", design=design)
        cohort = dejagaze.simulate(experiment, participants=8, out=folder / "cohort")
        dejagaze.train(cohort, model := folder / "model")
        run = dejagaze.run(
            experiment, model=model, out=folder / "run", rate_hz=rate_hz, speed="max"
        )
        replay = dejagaze.replay(run, model=model, out=folder / "replay", speed="max")
        figures = {"run": throughput_of(run), "replay": throughput_of(replay)}
    assert figures["run"].samples == figures["replay"].samples
    return figures


def throughput_of(path: Path) -> Throughput:
    verdict = dejagaze.verify(path)
    assert (verdict.whole, verdict.ended) == (True, "finished"), verdict
    with open_recording(path) as recording:
        finals = [one for one in recording.messages(Prediction) if one.index is None]
        assert len(finals) == verdict.viewings
        assert any(one.p_seen is not None for one in finals), "the model did no work"
        closed = next(one for one in recording.messages(Health) if one.state == "closed")
        return Throughput(
            samples=sum(len(one.samples) for one in recording.messages(Gaze)) // SAMPLE_BYTES,
            viewings=verdict.viewings,
            seconds=(closed.sent_ns - next(recording.messages(Onset)).sent_ns) / 1e9,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--design", default="default")
    parser.add_argument("--rate-hz", type=float, default=RATE_HZ)
    options = parser.parse_args()
    print("| Command | Samples | Viewings | Seconds | Samples a second |\n|---|---|---|---|---|")
    for command, one in measure_throughput(options.design, options.rate_hz).items():
        print(
            f"| `{command}` | {one.samples:,} | {one.viewings} | {one.seconds:.2f} "
            f"| {one.samples_a_second:,.0f} |"
        )
    print("\nSimulated gaze. `verify` finds both recordings whole.")


if __name__ == "__main__":
    main()
