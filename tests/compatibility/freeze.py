"""usage: GPUADVISE=RELEASE freeze.py FOLDER

Stores what a release prints for the inputs in FOLDER. Run it once for each release, and never edit what it wrote.
"""

import json
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
import program  # noqa: E402

# Each command runs in the folder of its output.
COMMANDS = {
    "project/report.json": ".",
    "project/occupancy.json": "occupancy --gpu a100 --block 256 --registers 40 --shared 8192 --grid 1000",
    "recorded/report.json": "samples/top_k.cu --gpu h100-sxm",
    "recorded/validation.json": "validate --report report.json --recording recording.json",
    "recorded/unmatched.json": "validate --report ../project/report.json --recording recording.json",
}


def printed(folder, name):
    return program.run(*COMMANDS[name].split(), "--format", "json", cwd=(folder / name).parent).stdout


def options_of(*command):
    """Each spelling of each option in the help, with what it takes: '', 'FILE' or 'auto|always|never'."""
    lines = re.findall(r"^  (-\S+)(?: (\S+))?", program.output(*command, "--help"), re.MULTILINE)
    return {spelling: value for spellings, value in lines for spelling in spellings.split(",")}


def interface():
    commands = re.findall(r"^  gpuadvise (\w+)", program.output("--help"), re.MULTILINE)
    return {
        "options": {"": options_of()} | {command: options_of(command) for command in commands},
        "rules": program.rule_names(),
        "cards": re.findall(r"^(\S+) .* sm_\d+ ", program.output("gpus"), re.MULTILINE),
    }


if __name__ == "__main__":
    release = Path(sys.argv[1])
    for output in COMMANDS:
        (release / output).write_text(printed(release, output))
    program.output(".", "--write-baseline", "baseline.json", cwd=release / "project")
    (release / "interface.json").write_text(json.dumps(interface(), indent=1) + "\n")
