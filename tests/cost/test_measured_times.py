"""Holds the time model and the advice to the times in bench/measured."""

import os
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))
import compare_sweep  # noqa: E402

MEASURED = "h100-sxm"


def analyse(name, card=MEASURED):
    return compare_sweep.analyse(os.environ["GPUADVISE"], compare_sweep.SETS[name], card, MEASURED)


class SweepSets(unittest.TestCase):
    def check(self, name, count):
        kernels = analyse(name)
        self.assertEqual(len(kernels), count)
        summary = compare_sweep.summarise(kernels)
        self.assertLess(summary.advised_over_best, 1.10)
        self.assertLess(summary.worst_slowdown, 1.05)
        self.assertLess(summary.median_error, 0.25)
        self.assertLess(summary.median_error_in_sweep, 0.25)

    def test_development_kernels(self):
        self.check("development", 32)

    def test_held_out_kernels(self):
        self.check("held-out", 16)


class Orderings(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.kernels = {kernel.name: kernel for kernel in analyse("classics")}

    def ratios(self, slower, faster):
        """As predicted, and as measured."""
        a, b = self.kernels[slower], self.kernels[faster]
        return a.predicted[a.written] / b.predicted[b.written], a.measured[a.written] / b.measured[b.written]

    def test_four_float2_at_half_occupancy_beat_one_float_at_full(self):
        self.assertGreater(min(self.ratios("copyOneFloat", "copyFourFloat2")), 1.1)

    def test_block_4225_starts_a_second_wave(self):
        self.assertAlmostEqual(*self.ratios("nap4225", "nap4224"), delta=0.1)

    def test_block_133_doubles_a_kernel_bound_by_arithmetic(self):
        self.assertAlmostEqual(*self.ratios("spin133", "spin132"), delta=0.2)

    def test_double_gets_more_bandwidth_than_float(self):
        self.assertGreater(min(self.ratios("scaleFloat", "scaleDouble")), 1.15)

    def test_a_hoisted_root_is_worth_little_where_fp64_is_fast(self):
        self.assertLess(max(self.ratios("pathsWithRoot", "pathsWithoutRoot")), 1.05)

    def test_a_hoisted_root_is_worth_much_where_fp64_is_slow(self):
        times = {kernel.name: kernel.predicted[kernel.written] for kernel in analyse("classics", "rtx3090")}
        self.assertGreater(times["pathsWithRoot"] / times["pathsWithoutRoot"], 1.2)


if __name__ == "__main__":
    unittest.main()
