#!/usr/bin/env python3
"""Scores the picks of `gpuadvise tune` for bench/tunable against the measured times of all candidates."""

import argparse
import csv
import json
import math
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent
SETS = {"development": BENCH / "tunable/development", "held-out": BENCH / "tunable/held_out"}


@dataclass(frozen=True)
class Score:
    first: float  # measured time over that of the best candidate
    best_of_five: float
    median_error: float


def table_of(path: Path, card: str) -> Path:
    return BENCH / "measured" / card / "tunable" / f"{path.stem}.tsv"


def tune(program: str, path: Path, card: str, *options: str) -> Any:
    command = [program, "tune", str(path), "--gpu", card, *options, "--format", "json"]
    ranking = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    for each in ranking["candidates"]:
        if each["rejected"]:
            raise SystemExit(f"every candidate should run, but: {each['rejected']}")
    return ranking


def setting_of(candidate: Any, names: list[str]) -> list[str]:
    return [str(candidate["parameters"][name]) for name in names]


def measure(program: str, path: Path, card: str) -> None:
    """The file's first line lists its parameters."""
    space = path.read_text().splitlines()[0].removeprefix("// tune:").split()
    everything = math.prod(parameter.count(",") + 1 for parameter in space)
    ranking = tune(program, path, card, *(f"--param={each}" for each in space), f"--measure={everything}")
    names = ranking["parameters"]
    rows = [[*setting_of(each, names), f"{each['measured_microseconds']:.1f}"] for each in ranking["candidates"]]
    table = table_of(path, card)
    table.parent.mkdir(parents=True, exist_ok=True)
    table.write_text("".join("\t".join(row) + "\n" for row in [[*names, "microseconds"], *sorted(rows)]))


def score_of(ranked: list[tuple[float, float]]) -> Score:
    """`ranked` has the predicted and the measured time of each candidate, in the order of the ranking."""
    times = [measured for _, measured in ranked]
    errors = [abs(predicted / measured - 1) for predicted, measured in ranked]
    return Score(times[0] / min(times), min(times[:5]) / min(times), statistics.median(errors))


def score(program: str, path: Path, card: str) -> Score:
    table = table_of(path, card)
    (*names, _), *rows = csv.reader(table.read_text().splitlines(), delimiter="\t")
    measured = {tuple(setting): float(time) for *setting, time in rows}
    candidates = tune(program, path, card, f"--candidates={table}")["candidates"]
    return score_of([(each["microseconds"], measured[tuple(setting_of(each, names))]) for each in candidates])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=SETS)
    parser.add_argument("--program", default=str(BENCH.parent / "build/bin/gpuadvise"))
    parser.add_argument("--gpu", default="h100-sxm", help="the card, and its folder in bench/measured")
    parser.add_argument("--measure", action="store_true", help="first time the candidates on this machine's GPU")
    options = parser.parse_args()

    print("| Kernel | First pick | Best of the first five | Median error of time |\n|---|---|---|---|")
    scores = []
    for path in sorted(SETS[options.set].glob("*.cu")):
        if options.measure:
            measure(options.program, path, options.gpu)
        scores.append(one := score(options.program, path, options.gpu))
        print(f"| {path.stem} | {one.first:.2f} | {one.best_of_five:.2f} | {one.median_error:.1%} |", flush=True)
    first = statistics.geometric_mean(each.first for each in scores)
    best_of_five = statistics.geometric_mean(each.best_of_five for each in scores)
    print(f"| Geometric mean | {first:.3f} | {best_of_five:.3f} | |")


if __name__ == "__main__":
    main()
