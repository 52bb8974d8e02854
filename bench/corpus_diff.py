#!/usr/bin/env python3
"""Lists the findings and figures that differ between two builds of gpuadvise on a folder of CUDA code.

OLD and NEW are each a gpuadvise program, or a report (*.json) that was made in that folder.
What follows -- goes to gpuadvise, which runs in the folder.
Exit status: 0 where nothing differs, 1 where something does, 2 for an error.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from report_changes import KINDS, Change, Tolerance, changes_between
from reports import InputError, Json, read_report


def listed_files(listing: Path) -> list[str]:
    lines = listing.read_text(encoding="utf-8-sig").splitlines()
    names = [line for line in (lines[1:] if lines[:1] == ["file"] else lines) if line.strip()]
    if not names:
        raise InputError(f"{listing} lists no file")
    return [f"./{name}" if not Path(name).is_absolute() else name for name in names]


def obtain(side: str, folder: Path | None, arguments: list[str], save_as: Path) -> Json:
    if side.endswith(".json"):
        return read_report(Path(side))
    program = shutil.which(side)
    if program is None:
        raise InputError(f"{side} is neither a program nor a report (*.json)")
    if folder is None:
        raise InputError(f"give the folder that {side} is to analyse")
    # A file that fails is a status to compare, so only a missing report is an error.
    command = [str(Path(program).absolute()), "--format", "json", *arguments]
    result = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE)
    if not result.stdout:
        raise InputError(f"{side} gave no report (exit status {result.returncode})")
    save_as.write_bytes(result.stdout)
    return read_report(save_as)


def size_of(report: Json) -> str:
    launches = [launch for kernel in report["kernels"] for launch in kernel["launches"]]
    analysed = sum(file["status"] == "analyzed" for file in report["files"])
    return (
        f"{analysed} of {len(report['files'])} files in full, {len(report['kernels'])} kernels, "
        f"{len(launches)} launches, {sum(len(launch['accesses']) for launch in launches)} accesses, "
        f"{len(report['findings'])} findings"
    )


def print_changes(changes: list[Change], limit: int | None) -> None:
    groups = {kind: list(group) for kind, group in groupby(changes, lambda change: change.kind)}
    for kind, group in groups.items():
        shown = group[:limit]
        for change in shown:
            print(f"{kind}: {change.where}: {change.what}")
        if shown:
            print(f"{kind}: and {len(group) - len(shown)} more\n" if len(shown) < len(group) else "")
    for kind, group in groups.items():
        print(f"{len(group):6}  {kind}")
    if not groups:
        print("no change")


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("old", metavar="OLD")
    parser.add_argument("new", metavar="NEW")
    parser.add_argument("folder", metavar="FOLDER", type=Path, nargs="?", help="not needed for two reports")
    parser.add_argument("--files", type=Path, help="only these files: one a line, below an optional heading 'file'")
    parser.add_argument("--save", type=Path, metavar="DIR", help="keep what is run, as old.json and new.json")
    parser.add_argument("--time-tolerance", type=float, default=5, metavar="PERCENT", help="default: 5")
    parser.add_argument("--count-tolerance", type=float, default=0, metavar="PERCENT", help="of accesses; default: 0")
    parser.add_argument("--only", action="append", choices=KINDS, metavar="KIND", help="one of: " + ", ".join(KINDS))
    parser.add_argument("--limit", type=int, metavar="N", help="list at most N of each kind; 0 gives only the summary")
    return parser.parse_intermixed_args(arguments)


def main() -> int:
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    args = parse(words[:split])
    try:
        arguments = (listed_files(args.files) if args.files else ["."]) + words[split + 1 :]
        with tempfile.TemporaryDirectory() as scratch:
            kept = args.save or Path(scratch)
            kept.mkdir(parents=True, exist_ok=True)
            old = obtain(args.old, args.folder, arguments, kept / "old.json")
            new = obtain(args.new, args.folder, arguments, kept / "new.json")
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    changes = changes_between(old, new, Tolerance(args.time_tolerance / 100, args.count_tolerance / 100))
    changes = [change for change in changes if change.kind in (args.only or KINDS)]
    print_changes(changes, args.limit)
    print(f"old: {size_of(old)}\nnew: {size_of(new)}")
    return 1 if changes else 0


if __name__ == "__main__":
    sys.exit(main())
