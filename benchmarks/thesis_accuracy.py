"""The AUC of the thesis's methods on public data, with people held out in seven folds.

    python benchmarks/thesis_accuracy.py DATA [--studies NAME...] [--method NAME...] [--jobs N]

DATA holds the study folders `wynn` (Wynn, Ryan & Buchsbaum 2020), `figrim` (Bylinskii et al. 2015)
and `foulsham` (Foulsham & Underwood 2008).
"""

import argparse
import time
from pathlib import Path

import dejagaze
from dejagaze.shared.tasks.seen import THESIS_METHODS

FOLDS = 7


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--studies", nargs="+", default=["wynn", "figrim", "foulsham"])
    parser.add_argument("--method", nargs="+", default=[*THESIS_METHODS, "entropy"])
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    for study in options.studies:
        started = time.perf_counter()
        result = dejagaze.evaluate(
            options.data / study, method=options.method, folds=FOLDS, jobs=options.jobs
        )
        print(
            f"\n{study}: {result['participants']} people, {result['viewings']:,} viewings, "
            f"{time.perf_counter() - started:.0f} s\n"
        )
        print("| Method | AUC | Accuracy | Brier score |\n|---|---|---|---|")
        for name, one in result["methods"].items():
            print(f"| `{name}` | {one['auc']:.3f} | {one['accuracy']:.3f} | {one['brier']:.4f} |")
        for name, reason in result["skipped"].items():
            print(f"Skipped {name}: {reason}")


if __name__ == "__main__":
    main()
