"""Reads a JSON report of gpuadvise."""

import json
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class InputError(Exception):
    """Bad input, which is told without a traceback."""


def read_report(path: Path) -> Json:
    try:
        report = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is not JSON: {error}") from error
    if not isinstance(report, dict) or not report.keys() >= {"schema_version", "files", "kernels", "findings"}:
        raise InputError(f"{path} is not a report of 'gpuadvise --format json'")
    return report
