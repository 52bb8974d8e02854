"""Holds `tune`'s picks for the kernels of bench/tunable to their measured times."""

import os
import statistics
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))
import compare_tuning  # noqa: E402


class Tunable(unittest.TestCase):
    def test_the_picks_are_near_the_best(self):
        paths = [path for folder in compare_tuning.SETS.values() for path in folder.glob("*.cu")]
        self.assertEqual(len(paths), 6)
        scores = [compare_tuning.score(os.environ["GPUADVISE"], path, "h100-sxm") for path in paths]
        self.assertLess(statistics.geometric_mean(each.first for each in scores), 1.05)
        self.assertLess(statistics.geometric_mean(each.best_of_five for each in scores), 1.02)
        self.assertLess(max(each.median_error for each in scores), 0.2)

    def test_a_pick_is_scored_against_the_best_of_all(self):
        score = compare_tuning.score_of([(10, 15), (20, 12), (30, 20), (40, 40), (50, 50), (60, 60), (70, 10)])
        self.assertEqual((score.first, score.best_of_five), (1.5, 1.2))
        self.assertAlmostEqual(score.median_error, 1 / 3)


if __name__ == "__main__":
    unittest.main()
