"""Holds the program to what each release offered and wrote. Fields may be added, and results corrected."""

import json
import sys
import unittest
from collections import defaultdict
from pathlib import Path

import freeze

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
import program  # noqa: E402

TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}


def values(value, path=""):
    """Each value in a JSON document, containers too, with its path."""
    yield path, value
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from values(item, f"{path}.{key}" if isinstance(value, dict) else f"{path}[{key}]")


def fields(value, path="", found=None):
    """The types of each field, over all the elements of its arrays. Null is no type."""
    found = defaultdict(set) if found is None else found
    found[path] |= {TYPES[type(value)]} if value is not None else set()
    if isinstance(value, dict):
        for key, item in value.items():
            fields(item, f"{path}.{key}", found)
    if isinstance(value, list):
        for item in value:
            fields(item, f"{path}[]", found)
    return found


class Release:
    folder: Path

    def stored(self, name):
        return json.loads((self.folder / name).read_text())

    def in_project(self, command):
        return json.loads(program.output(*command.split(), "--format", "json", cwd=self.folder / "project"))

    def assert_holds(self, whole, part):
        def summary(document):
            return {path: len(v) if isinstance(v, list) else v for path, v in values(document) if type(v) is not dict}

        have, want = summary(whole), summary(part)
        self.assertGreater(len(want), 10)
        self.assertEqual({path: (v, have.get(path)) for path, v in want.items() if have.get(path, ...) != v}, {})

    def test_its_commands_and_options_are_there(self):
        for command, options in self.stored("interface.json")["options"].items():
            today = freeze.options_of(*command.split())
            for option, value in options.items():
                with self.subTest(f"gpuadvise {command} {option}"):
                    self.assertIn(option, today)
                    self.assertEqual(bool(today[option]), bool(value))
                    if "|" in value:
                        self.assertLessEqual(set(value.split("|")), set(today[option].split("|")))

    def test_its_commands_rules_and_cards_are_listed(self):
        today = freeze.interface()
        for kind, names in self.stored("interface.json").items():
            self.assertTrue(names)
            self.assertLessEqual(set(names), set(today[kind]))

    def test_its_json_fields_are_written_with_their_types(self):
        for name in freeze.COMMANDS:
            with self.subTest(name):
                today = fields(json.loads(freeze.printed(self.folder, name)))
                released = fields(self.stored(name))
                self.assertEqual([path for path in released if path not in today], [])
                self.assertEqual([path for path, types in released.items() if types and types != today[path]], [])

    def test_its_report_opens_whole(self):
        self.assert_holds(self.in_project("merge report.json"), self.stored("project/report.json"))

    def test_its_report_and_recording_give_its_validation(self):
        for name in ("recorded/validation.json", "recorded/unmatched.json"):
            self.assert_holds(json.loads(freeze.printed(self.folder, name)), self.stored(name))

    def test_its_baseline_accepts_its_findings(self):
        accepted = {entry["rule"] for entry in self.stored("project/baseline.json")["findings"]}
        for command in ("merge report.json", "."):
            for options, left in (("", accepted), (" --baseline baseline.json", set())):
                report = self.in_project(command + options)
                self.assertTrue(report["kernels"])
                self.assertEqual({finding["rule"] for finding in report["findings"]} & accepted, left)


class B962205(Release, unittest.TestCase):
    folder = Path(__file__).resolve().parent / "b962205"

    def test_every_key_of_its_config_takes_effect(self):
        report = program.analyse(".", cwd=self.folder / "project")  # which compiles only with `flags`
        kernels = {kernel["name"]: kernel for kernel in report["kernels"]}
        found = {(finding["rule"], finding["location"]["line"]): finding["severity"] for finding in report["findings"]}

        def lines_of(rule):
            return [line for name, line in found if name == rule]

        targets = {(kernel["arch"], kernel["card"]) for kernel in report["kernels"]}
        self.assertEqual(targets, {("sm_80", "a100"), ("sm_90", "h200")}, "architectures, gpus")
        self.assertEqual([file["path"] for file in report["files"]], ["kernels.cu"], "excludes")
        self.assertEqual(kernels["twice"]["launches"][0]["grid"], [16777216 // 8, 1, 1], "assume")
        self.assertIn("scale<float>", kernels, "instantiate")
        self.assertEqual(lines_of("uncoalesced-access"), [6], "uncoalesced_ratio")
        self.assertEqual(lines_of("bank-conflict"), [18], "bank_conflict_ratio")
        self.assertEqual(found["bank-conflict", 18], "note", "minimum_gain")
        self.assertEqual(lines_of("small-block"), [], "checks")
        self.assertIn("small-block", [f["rule"] for f in self.in_project(". --checks small-block")["findings"]])


if __name__ == "__main__":
    unittest.main()
