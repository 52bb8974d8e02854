#!/usr/bin/env python3
"""Scores a JSON report, made with --arch sm_90, against what ptxas and an H100 said about the same code.

docs/accuracy.md defines the measures, and bench/measured/corpora has the tables.
"""

import argparse
import csv
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reports import InputError, Json, read_report

AGREEMENT = 0.15
WASTEFUL_RATIO = 1.5
FOUND_RATIO = 1.3
CLEAN_RATIO = 1.05
NEAR_REGISTERS = 4
LEAST_MICROSECONDS = 10
MOST_SPREAD = 1.25

MEASURES = (
    "Files analysed in full",
    "Kernels with exact resources",
    "Kernels within 4 registers",
    "Lines with a figure",
    "Lines that agree",
    "Wasteful lines found",
    "False alarms",
    "Totals that agree",
    "Timed launches found",
    "Times within 25%",
    "Times within a factor of 2",
)


@dataclass(frozen=True)
class Verdict:
    """Whether one row of a table counts towards one measure. A `miss` describes a disagreement."""

    measure: str
    counts: bool
    miss: str = ""


@dataclass(frozen=True)
class Traffic:
    transactions: float
    ideal: float

    @property
    def ratio(self) -> float:
        return self.transactions / self.ideal


def expect(measure: str, holds: bool, miss: str) -> Verdict:
    return Verdict(measure, holds, "" if holds else miss)


def rows_of(table: Path) -> list[dict[str, str]]:
    """No rows where the code was not measured in that way."""
    lines = table.read_text(encoding="utf-8-sig").splitlines() if table.exists() else []
    return list(csv.DictReader(lines, delimiter="\t"))


def is_file(path: str, listed: str) -> bool:
    return f"/{path}".endswith(f"/{listed}")


def has_side(launch: Json, row: dict[str, str], side: str) -> bool:
    return ",".join(map(str, launch[side])) == row[side]


def has_shape(launch: Json, row: dict[str, str]) -> bool:
    return has_side(launch, row, "grid") and has_side(launch, row, "block")


def agrees(predicted: float, measured: float) -> bool:
    return abs(predicted / measured - 1) <= AGREEMENT


def judge_file(row: dict[str, str], files: list[Json]) -> Verdict:
    statuses = [file["status"] for file in files if is_file(file["path"], row["file"])] or ["not in the report"]
    return expect("Files analysed in full", statuses[0] == "analyzed", f"{row['file']}: {statuses[0]}")


def judge_resources(row: dict[str, str], kernels: list[Json]) -> Iterator[Verdict]:
    measured = int(row["registers"]), int(row["static_shared_bytes"])
    resources = next((kernel["resources"] for kernel in kernels if is_file(kernel["source_file"], row["file"])), None)
    reported = (resources["registers"], resources["static_shared_bytes"]) if resources else None
    miss = f"{row['file']}: {row['kernel']}: registers and shared bytes are {measured}, reported {reported}"
    yield expect("Kernels with exact resources", reported == measured, miss)
    yield Verdict(
        "Kernels within 4 registers", reported is not None and abs(reported[0] - measured[0]) <= NEAR_REGISTERS
    )


def predicted_traffic(row: dict[str, str], kernels: list[Json]) -> tuple[Traffic, Json] | None:
    """The line's traffic in the launch that is most like the measured one, among those that reach the line."""

    def likeness(launch: Json) -> tuple[bool, bool, int]:
        return has_side(launch, row, "block"), has_side(launch, row, "grid"), -len(launch["assumed"])

    def is_on_line(access: Json) -> bool:
        place = access["location"]
        return (access["space"], place["line"]) == (row["space"], int(row["line"])) and is_file(
            place["file"], row["file"]
        )

    for launch in sorted((launch for kernel in kernels for launch in kernel["launches"]), key=likeness, reverse=True):
        accesses = list(filter(is_on_line, launch["accesses"]))
        transactions = [access["transactions"] for access in accesses]
        if None in transactions:
            return None
        if ideal := sum(access["ideal_transactions"] for access in accesses):
            return Traffic(sum(transactions), ideal), launch
    return None


def judge_line(row: dict[str, str], kernels: list[Json]) -> Iterator[Verdict]:
    measured = Traffic(int(row["transactions"]), int(row["ideal_transactions"]))
    where = f"{row['file']}:{row['line']}: {row['space']}"
    prediction = predicted_traffic(row, kernels)
    ratio = prediction[0].ratio if prediction else 0
    miss = f"{where}: measured {measured.ratio:.2f} times the ideal, predicted {f'{ratio:.2f}' if ratio else 'nothing'}"
    yield Verdict("Lines with a figure", prediction is not None)
    yield expect("Lines that agree", agrees(ratio, measured.ratio), miss)
    if measured.ratio >= WASTEFUL_RATIO:
        yield Verdict("Wasteful lines found", ratio >= FOUND_RATIO)
    elif measured.ratio <= CLEAN_RATIO:
        yield Verdict("False alarms", ratio >= WASTEFUL_RATIO)
    if prediction and has_shape(prediction[1], row) and not prediction[1]["assumed"]:
        total = prediction[0].transactions
        miss = f"{where}: measured {measured.transactions} transactions, predicted {total:.0f}"
        yield expect("Totals that agree", agrees(total, measured.transactions), miss)


def judge_time(row: dict[str, str], kernels: list[Json]) -> Iterator[Verdict]:
    measured = float(row["microseconds"])
    is_steady = int(row["launches"]) > 1 and float(row["slowest"]) <= MOST_SPREAD * float(row["fastest"])
    if measured < LEAST_MICROSECONDS or not is_steady:
        return
    own = (kernel for kernel in kernels if row["program"] in Path(kernel["source_file"]).parts)
    launches = [launch for kernel in own for launch in kernel["launches"] if has_shape(launch, row)]
    timed = sorted((launch for launch in launches if launch["prediction"]), key=lambda launch: len(launch["assumed"]))
    predicted = timed[0]["prediction"]["microseconds"] if timed else 0
    shorter, longer = sorted((predicted, measured))
    outcome = f"predicted {predicted:.1f}" if timed else "no such launch was reported"
    miss = f"{row['program']}: {row['kernel']}: took {measured} us, {outcome}"
    yield Verdict("Timed launches found", bool(timed))
    yield expect("Times within 25%", longer <= 1.25 * shorter, miss)
    yield Verdict("Times within a factor of 2", longer <= 2 * shorter)


def judge(report: Json, tables: Path) -> list[Verdict]:
    verdicts = [judge_file(row, report["files"]) for row in rows_of(tables / "files.tsv")]
    if not verdicts:
        raise InputError(f"{tables} has no files.tsv that lists a file")
    kernels: dict[str, list[Json]] = defaultdict(list)
    for kernel in report["kernels"]:
        kernels[kernel["mangled_name"]].append(kernel)
    for name, judge_row in (("kernels.tsv", judge_resources), ("lines.tsv", judge_line), ("times.tsv", judge_time)):
        for row in rows_of(tables / name):
            verdicts += judge_row(row, kernels[row["kernel"]])
    return verdicts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("tables", type=Path, help="a folder with a files.tsv")
    parser.add_argument("--misses", action="store_true", help="also list each disagreement")
    args = parser.parse_args()
    try:
        verdicts = judge(read_report(args.report), args.tables)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    for verdict in verdicts:
        if args.misses and verdict.miss:
            print(verdict.miss)
    for measure in MEASURES:
        if counts := [verdict.counts for verdict in verdicts if verdict.measure == measure]:
            print(f"{measure:30}{sum(counts):5} of {len(counts)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
