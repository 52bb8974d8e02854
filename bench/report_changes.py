"""Works out what differs between two JSON reports on the same code."""

import json
import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from reports import Json

KINDS = (
    "file-status",
    "file-notes",
    "finding-new",
    "finding-gone",
    "finding-severity",
    "finding-text",
    "finding-fix",
    "finding-worth",
    "kernel-new",
    "kernel-gone",
    "resources",
    "launch-new",
    "launch-gone",
    "launch",
    "occupancy",
    "access-new",
    "access-gone",
    "transactions",
    "basis",
    "time",
    "advice",
    "unchecked",
)
SHAPE = ("grid", "block", "dynamic_shared_bytes")
ROUNDING = 1e-9


@dataclass(frozen=True)
class Change:
    kind: str
    where: str
    what: str


@dataclass(frozen=True)
class Tolerance:
    """The fractions by which a figure may move and still count as the same."""

    time: float
    count: float


def match(old: list[Json], new: list[Json], *keys: Callable[[Json], Any]) -> list[tuple[Json, Json]]:
    """Pairs by the first key, what is left by the second, and so on. What has no partner is paired with {}."""
    pairs = []
    for key in keys:
        waiting: dict[str, deque[Json]] = defaultdict(deque)
        for item in new:
            waiting[json.dumps(key(item))].append(item)
        unpaired = []
        for item in old:
            if partners := waiting[json.dumps(key(item))]:
                pairs.append((item, partners.popleft()))
            else:
                unpaired.append(item)
        old, new = unpaired, [item for partners in waiting.values() for item in partners]
    return pairs + [(item, {}) for item in old] + [({}, item) for item in new]


def by(*fields: str) -> Callable[[Json], Any]:
    return lambda item: [item[field] for field in fields]


def by_line(*fields: str) -> Callable[[Json], Any]:
    return lambda item: [place(item["location"]), by(*fields)(item)]


def place(location: Json | None) -> str:
    return f"{location['file']}:{location['line']}" if location else "no place"


def show(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def same(old: Any, new: Any, tolerance: float) -> bool:
    if isinstance(old, int | float) and isinstance(new, int | float):
        return math.isclose(old, new, rel_tol=ROUNDING, abs_tol=tolerance * abs(old))
    return bool(old == new)


def compare(
    kind: str, where: str, old: Json | None, new: Json | None, *fields: str, tolerance: float = 0
) -> Iterator[Change]:
    """One change that names each of the fields that differs."""
    values = ((field, (old or {}).get(field), (new or {}).get(field)) for field in fields)
    moved = [f"{field} {show(a)} -> {show(b)}" for field, a, b in values if not same(a, b, tolerance)]
    if moved:
        yield Change(kind, where, "; ".join(moved))


def file_changes(old: list[Json], new: list[Json]) -> Iterator[Change]:
    for a, b in match(old, new, by("path")):
        path = (a or b)["path"]
        yield from compare("file-status", path, a, b, "status", "reason")
        if a and b:
            yield from compare("file-notes", path, a, b, "notes", "skipped_templates")


def finding_changes(old: list[Json], new: list[Json], tolerance: Tolerance) -> Iterator[Change]:
    for a, b in match(old, new, by("rule", "location"), by_line("rule")):
        finding = b or a
        where = f"{place(finding['location'])} [{finding['rule']}]"
        if not (a and b):
            yield Change("finding-new" if b else "finding-gone", where, f"{finding['severity']}: {finding['message']}")
            continue
        yield from compare("finding-severity", where, a, b, "severity")
        yield from compare("finding-text", where, a, b, "location", "message", "label", "notes", "help")
        yield from compare("finding-fix", where, a["fix"], b["fix"], "description", "safe", "edits")
        yield from compare("finding-worth", where, a["worth"], b["worth"], "speedup", tolerance=tolerance.time)


def access_changes(launch: str, old: list[Json], new: list[Json], tolerance: Tolerance) -> Iterator[Change]:
    site = by("location", "expression", "space", "kind", "bytes_per_lane")
    for a, b in match(old, new, lambda access: access, site, by("location", "space", "kind"), by_line("space", "kind")):
        access = b or a
        where = f"{place(access['location'])} {access['space']} {access['kind']} '{access['expression']}' in {launch}"
        if not (a and b):
            what = f"{access['basis']}, transactions {show(access['transactions'])}"
            yield Change("access-new" if b else "access-gone", where, what)
            continue
        counts = ("bytes_per_lane", "requests", "transactions", "ideal_transactions")
        yield from compare("transactions", where, a, b, *counts, tolerance=tolerance.count)
        yield from compare("basis", where, a, b, "basis", "reason")


def unchecked_changes(where: str, old: list[Json], new: list[Json]) -> Iterator[Change]:
    for a, b in match(old, new, lambda entry: entry):
        if not (a and b):
            entry = a or b
            what = f"{entry['check']} at {place(entry.get('location'))}: {entry['reason']}"
            yield Change("unchecked", where, ("now " if b else "no longer ") + what)


def launch_changes(kernel: Json, old: list[Json], new: list[Json], tolerance: Tolerance) -> Iterator[Change]:
    keys = by("location", *SHAPE, "assumed", "values"), by("location", *SHAPE), by_line()
    for a, b in match(old, new, lambda launch: launch, *keys):
        launch = b or a
        shape = ", ".join("x".join(map(str, launch[side])) for side in ("grid", "block"))
        site = place(launch["location"]) if launch["location"] else kernel["source_file"]
        where = f"{site} {kernel['name']}<<<{shape}>>> {kernel['arch']}"
        if not (a and b):
            yield Change("launch-new" if b else "launch-gone", where, f"assumed {show(launch['assumed'])}")
            continue
        yield from compare("launch", where, a, b, *SHAPE, "assumed")
        occupancy = ("blocks_per_sm", "percent", "limiters", "waves")
        yield from compare("occupancy", where, a["occupancy"], b["occupancy"], *occupancy)
        yield from access_changes(where, a["accesses"], b["accesses"], tolerance)
        time = ("microseconds", "bound", "caveat")
        yield from compare("time", where, a["prediction"], b["prediction"], *time, tolerance=tolerance.time)
        yield from compare("advice", where, a["advice"], b["advice"], *SHAPE)
        yield from unchecked_changes(where, a.get("unchecked", []), b.get("unchecked", []))


def kernel_changes(old: list[Json], new: list[Json], tolerance: Tolerance) -> Iterator[Change]:
    # The mangled name of a kernel in an unnamed namespace depends on the folder that it was compiled in.
    target = ("source_file", "arch", "card")
    for a, b in match(old, new, by(*target, "mangled_name"), by(*target, "name", "location")):
        kernel = b or a
        where = f"{kernel['source_file']} {kernel['name']} {kernel['arch']}"
        if not (a and b):
            yield Change("kernel-new" if b else "kernel-gone", where, f"defined at {place(kernel['location'])}")
            continue
        shared_fields = [field for field in a["resources"] if field in b["resources"]]
        yield from compare("resources", where, a["resources"], b["resources"], *shared_fields)
        yield from launch_changes(kernel, a["launches"], b["launches"], tolerance)


def changes_between(old: Json, new: Json, tolerance: Tolerance) -> list[Change]:
    changes = [
        *file_changes(old["files"], new["files"]),
        *finding_changes(old["findings"], new["findings"], tolerance),
        *kernel_changes(old["kernels"], new["kernels"], tolerance),
    ]
    return sorted(changes, key=lambda change: (KINDS.index(change.kind), change.where))
