"""Runs bench/corpus_diff.py on a real report, and on copies of it with one thing changed."""

import copy
import json
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
import program  # noqa: E402

SOURCE = """__global__ void gather(const float* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i * STRIDE];
}
void run(const float* in, float* out) {
  for (int blocks = 8192; blocks <= 16384; blocks *= 2) gather<<<blocks, 256>>>(in, out);
  gather<<<4096, 256>>>(in, out);
}
"""


def corpus_diff(*arguments):
    command = [sys.executable, "-B", program.ROOT / "bench/corpus_diff.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def summary(result):
    return {line.split()[1]: int(line.split()[0]) for line in result.stdout.splitlines() if line.startswith(" ")}


class CorpusDiff(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.code = cls.scratch / "some code"
        cls.code.mkdir()
        (cls.code / "gather.cu").write_text(SOURCE)
        (cls.code / "broken.cu").write_text("__global__ void broken( {}")
        cls.report = program.analyse("gather.cu", "-DSTRIDE=8", cwd=cls.code)
        cls.old = cls.scratch / "old.json"
        cls.old.write_text(json.dumps(cls.report))

    def setUp(self):
        self.new = copy.deepcopy(self.report)
        self.file = self.new["files"][0]
        self.kernel = self.new["kernels"][0]
        self.launch = self.kernel["launches"][0]
        self.access = self.launch["accesses"][0]
        self.finding = next(finding for finding in self.new["findings"] if finding["rule"] == "uncoalesced-access")

    def diff(self, *options):
        (self.scratch / "new.json").write_text(json.dumps(self.new))
        return corpus_diff(self.old, self.scratch / "new.json", *options)

    def test_order_is_no_change(self):
        self.assertGreater(len(self.kernel["launches"]), 1)
        for items in (self.new["findings"], self.kernel["launches"], self.launch["accesses"]):
            items.reverse()
        result = self.diff()
        self.assertEqual((result.returncode, result.stdout.splitlines()[0]), (0, "no change"))

    def test_each_change_is_listed_once_under_its_kind(self):
        elsewhere = {"location": {"file": "gather.cu", "line": 99, "column": 1}}
        edits = {
            "file-status": lambda: self.file.update(status="partial"),
            "file-notes": lambda: self.file["notes"].append("a flag was dropped"),
            "finding-new": lambda: self.new["findings"].append(self.finding | elsewhere),
            "finding-gone": lambda: self.new["findings"].remove(self.finding),
            "finding-severity": lambda: self.finding.update(severity="error"),
            "finding-text": lambda: self.finding.update(help="do something else"),
            "finding-fix": lambda: self.finding.update(fix={"description": "", "safe": True, "edits": []}),
            "finding-worth": lambda: self.finding.update(worth=None),
            "kernel-new": lambda: self.new["kernels"].append(self.kernel | {"arch": "sm_90"}),
            "kernel-gone": lambda: self.new["kernels"].clear(),
            "resources": lambda: self.kernel["resources"].update(registers=255),
            "launch-new": lambda: self.kernel["launches"].insert(0, self.launch | {"grid": [1, 1, 1]}),
            "launch-gone": lambda: self.kernel["launches"].remove(self.launch),
            "launch": lambda: self.launch.update(assumed=["grid"]),
            "occupancy": lambda: self.launch["occupancy"].update(percent=1),
            "access-new": lambda: self.launch["accesses"].append(self.access | elsewhere),
            "access-gone": lambda: self.launch["accesses"].remove(self.access),
            "transactions": lambda: self.access.update(transactions=None),
            "basis": lambda: self.access.update(basis="estimated"),
            "time": lambda: self.launch.update(prediction=None),
            "advice": lambda: self.launch.update(advice={"block": [7, 1, 1]}),
            "unchecked": lambda: self.launch["unchecked"].append({"check": "out-of-bounds", "reason": "too long"}),
        }
        for kind, edit in edits.items():
            with self.subTest(kind):
                self.setUp()
                edit()
                result = self.diff()
                self.assertEqual((result.returncode, summary(result)), (1, {kind: 1}), result.stderr)

    def test_a_change_names_its_place_and_both_values(self):
        self.finding["severity"] = "note"
        line = 'finding-severity: gather.cu:3 [uncoalesced-access]: severity "warning" -> "note"\n'
        self.assertIn(line, self.diff().stdout)
        self.assertNotIn(line, self.diff("--limit", "0").stdout)
        self.assertEqual(self.diff("--only", "time").returncode, 0)

    def test_tolerances(self):
        self.launch["prediction"]["microseconds"] *= 1.04
        self.access["transactions"] *= 1.01
        self.assertEqual(summary(self.diff()), {"transactions": 1})
        self.assertEqual(summary(self.diff("--time-tolerance", "3", "--count-tolerance", "2")), {"time": 1})

    def test_runs_two_builds_on_a_folder(self):
        blind = self.scratch / "blind"
        blind.write_text(f'#!/bin/sh\nexec {shlex.quote(str(program.PROGRAM))} --checks=-uncoalesced-access "$@"\n')
        blind.chmod(0o755)
        saved = self.scratch / "saved"
        result = corpus_diff(program.PROGRAM, blind, self.code, "--save", saved, "--", "--", "-DSTRIDE=8")
        self.assertEqual(summary(result), {"finding-gone": 1}, result.stderr)
        self.assertIn("new: 1 of 2 files in full", result.stdout)
        self.assertEqual(corpus_diff(saved / "old.json", saved / "new.json").stdout, result.stdout)

    def test_a_saved_report_against_a_build_on_listed_files(self):
        listing = self.scratch / "files.tsv"
        listing.write_bytes(b"\xef\xbb\xbffile\r\ngather.cu\r\n")
        result = corpus_diff(self.old, program.PROGRAM, self.code, "--files", listing, "--", "-DSTRIDE=8")
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_bad_input_is_an_error(self):
        (self.scratch / "other.json").write_text("[]")
        for arguments, cause in [
            ([self.scratch / "other.json"], "is not a report"),
            ([self.scratch / "absent.json"], "absent.json"),
            ([self.scratch / "absent"], "neither a program nor a report"),
            ([program.PROGRAM], "give the folder"),
            ([program.PROGRAM, self.code, "--", "--no-such-option"], "gave no report"),
        ]:
            result = corpus_diff(self.old, *arguments)
            self.assertEqual(result.returncode, 2)
            self.assertIn(cause, result.stderr)


if __name__ == "__main__":
    unittest.main()
