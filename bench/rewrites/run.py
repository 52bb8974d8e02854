#!/usr/bin/env python3
"""Runs the programs of tests/fixes/rewrites on this machine's GPU, before and after their fix."""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
CASES = HERE.parents[1] / "tests/fixes/rewrites"
FAULTS = {"out-of-bounds", "missing-barrier", "warp-synchronous", "shared-memory-limit"}
MOST_SLOWDOWN = 1.03


def build(source: Path, folder: Path) -> None:
    copy = folder / source.name
    copy.write_text(re.sub(r"\w+(<\w+>)?<<<.*>>>\(.*\);", r"timed([&] { \g<0> });", source.read_text()))
    subprocess.run(
        ["nvcc", "-std=c++17", "-O2", "-arch=native", f"-I{HERE}", copy, "-o", folder / source.stem], check=True
    )


def timed(program: Path, size: str) -> tuple[float, str]:
    """The microseconds of all launches, and the digest of what they leave."""
    *times, digest = subprocess.check_output([program, size], text=True, env={**os.environ, "TIMED": "1"}).split()
    return sum(map(float, times)), digest


def holds(fixed: Path, folder: Path) -> bool:
    name = fixed.name.removesuffix(".fixed.cu")
    _, rule, size, *sizes = re.findall(r"[^\s:;]+", fixed.read_text().splitlines()[0])
    verdicts = {subprocess.check_output([folder / fixed.stem, each], text=True).strip() for each in sizes}
    right = verdicts == {"right"}
    if rule in FAULTS:
        print(f"| {name} | {rule} | {'right' if right else 'WRONG'} | | |", flush=True)
        return right
    (before, expected), (after, digest) = timed(folder / name, size), timed(folder / fixed.stem, size)
    right = right and digest == expected
    print(f"| {name} | {rule} | {'the same' if right else 'WRONG'} | {before:.1f} | {after:.1f} |", flush=True)
    return right and after <= MOST_SLOWDOWN * before


def main() -> None:
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(os.cpu_count()) as pool:
        folder = Path(name)
        list(pool.map(lambda source: build(source, folder), CASES.glob("*.cu")))
        print("| Program | Rule | Results | Before, us | After, us |\n|---|---|---|---|---|")
        failed = [fixed.name for fixed in sorted(CASES.glob("*.fixed.cu")) if not holds(fixed, folder)]
    if failed:
        sys.exit("wrong or slower: " + ", ".join(failed))


if __name__ == "__main__":
    main()
