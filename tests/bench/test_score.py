"""Runs bench/score.py on small tables whose right counts can be read off, and on the stored ones."""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BENCH = Path(__file__).resolve().parents[2] / "bench"
HEADINGS = {
    "files": "file",
    "kernels": "file kernel registers static_shared_bytes",
    "lines": "file line kernel grid block space transactions ideal_transactions",
    "times": "program kernel grid block launches microseconds fastest slowest",
}


def access(line, transactions, space="global"):
    location = {"file": "/code/app/a.cu", "line": line}
    return {"location": location, "space": space, "transactions": transactions, "ideal_transactions": 100}


def launch(*accesses, grid=8, block=32, assumed=(), microseconds=100):
    shape = {"grid": [grid, 1, 1], "block": [block, 1, 1], "assumed": assumed}
    return shape | {"accesses": accesses, "prediction": {"microseconds": microseconds}}


class Score(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_on(self, tables, *launches):
        resources = {"registers": 32, "static_shared_bytes": 64}
        kernel = {"mangled_name": "k", "source_file": "/code/app/a.cu", "resources": resources, "launches": launches}
        files = [{"path": "/code/app/a.cu", "status": "analyzed"}, {"path": "app/b.cu", "status": "partial"}]
        report = self.folder / "report.json"
        report.write_text(json.dumps({"schema_version": 1, "files": files, "kernels": [kernel], "findings": []}))
        command = [sys.executable, "-B", BENCH / "score.py", report, tables, "--misses"]
        self.result = subprocess.run(command, capture_output=True, text=True)
        rows = re.findall(r"^(\w.*?) +(\d+) of (\d+)$", self.result.stdout, re.MULTILINE)
        return {measure: (int(count), int(total)) for measure, count, total in rows}

    def score(self, *launches, **tables):
        for name, rows in ({"files": ["app/a.cu"]} | tables).items():
            (self.folder / f"{name}.tsv").write_text("\n".join([HEADINGS[name], *rows]).replace(" ", "\t"))
        return self.run_on(self.folder, *launches)

    def test_files(self):
        self.assertEqual(self.score(files=["app/a.cu", "app/b.cu", "pp/a.cu"]), {"Files analysed in full": (1, 3)})
        self.assertIn("app/b.cu: partial\npp/a.cu: not in the report\n", self.result.stdout)

    def test_resources(self):
        rows = ["k 32 64", "k 32 0", "k 36 64", "k 37 64", "absent 32 64"]
        counts = self.score(kernels=[f"app/a.cu {row}" for row in rows])
        self.assertEqual(counts["Kernels with exact resources"], (1, 5))
        self.assertEqual(counts["Kernels within 4 registers"], (3, 5))

    def test_lines(self):
        predicted = {1: 114, 2: 116, 3: 150, 4: 130, 5: 129, 6: None}
        measured = {1: 100, 2: 100, 3: 105, 4: 150, 5: 400, 6: 400, 7: 120}
        counts = self.score(
            launch(*(access(*each) for each in predicted.items()), access(1, 3200, "shared")),
            lines=[f"app/a.cu {line} k 8,1,1 32,1,1 global {count} 100" for line, count in measured.items()],
        )
        self.assertEqual(counts["Lines with a figure"], (5, 7))
        self.assertEqual(counts["Lines that agree"], (2, 7))
        self.assertEqual(counts["Wasteful lines found"], (1, 3))
        self.assertEqual(counts["False alarms"], (1, 3))
        self.assertEqual(counts["Totals that agree"], (2, 5))

    def test_a_line_is_summed_in_the_launch_most_like_the_measured_one(self):
        lines = ["app/a.cu 1 k 8,1,1 32,1,1 global 400 200"]
        right, wrong = (access(1, 100), access(1, 300)), (access(1, 800),)
        others = launch(*wrong, block=64), launch(*wrong, grid=4), launch(*wrong, assumed=["n"])
        self.assertEqual(self.score(*others, launch(*right), lines=lines)["Totals that agree"], (1, 1))
        for unlike in (launch(*right, grid=4), launch(*right, assumed=["n"])):
            counts = self.score(others[0], unlike, lines=lines)
            self.assertEqual(counts["Lines that agree"], (1, 1))
            self.assertNotIn("Totals that agree", counts)

    def test_times(self):
        judged = [f"app k 8,1,1 32,1,1 5 {time} {time} {time}" for time in (80, 125, 126, 201)]
        not_found = ["app k 4,1,1 32,1,1 5 100 100 100", "other k 8,1,1 32,1,1 5 100 100 100"]
        left_out = [f"app k 8,1,1 32,1,1 {row}" for row in ("5 9 9 9", "1 100 100 100", "5 100 90 120")]
        counts = self.score(launch(assumed=["n"], microseconds=1), launch(), times=judged + not_found + left_out)
        self.assertEqual(counts["Timed launches found"], (4, 6))
        self.assertEqual(counts["Times within 25%"], (2, 6))
        self.assertEqual(counts["Times within a factor of 2"], (3, 6))

    def test_the_stored_tables_have_the_totals_of_the_docs(self):
        measures = ("Files analysed in full", "Kernels with exact resources", "Lines that agree")
        page = (BENCH.parent / "docs/accuracy.md").read_text()
        for column, name in enumerate(["cuda-samples", "polybenchGpu", "ggml", "SGEMM_CUDA"]):
            counts = self.run_on(BENCH / "measured/corpora" / name)
            for measure in measures:
                cell = re.search(rf"^\| {measure} \|(.*)", page, re.MULTILINE)[1].split("|")[column]
                self.assertEqual(counts.get(measure, (0, 0)), (0, int(cell.partition(" of ")[2] or 0)), name)

    def test_a_folder_without_tables_is_an_error(self):
        self.run_on(self.folder)
        self.assertEqual(self.result.returncode, 2)
        self.assertIn("no files.tsv", self.result.stderr)


if __name__ == "__main__":
    unittest.main()
