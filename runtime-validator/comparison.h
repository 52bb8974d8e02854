#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/report.h"
#include "runtime-validator/recording/recording.h"

// Predictions beside measurements.
namespace gpuadvise {

struct Tolerances {
  double ratio = 0.05;    // transactions / ideal of a line, relative to the measured one
  double total = 0.15;    // transactions of a line, likewise
  double timeFactor = 2;  // either way; 0: times are only shown
};

enum class Agreement {
  Within,
  Outside,
  NotJudged,  // both figures exist, but the prediction is an estimate or promises less
  NotPredicted,
  NotMeasured,
};

struct Figure {
  std::optional<double> predicted;
  std::optional<double> measured;
  Agreement agreement = Agreement::NotMeasured;
};

/// The accesses to one space that CUPTI puts on one line.
struct LineComparison {
  std::vector<Location> locations;  // several where they share an intrinsic's line; none without line information
  Space space = Space::Global;
  Figure ratio;
  Figure transactions;

  bool outside() const { return ratio.agreement == Agreement::Outside || transactions.agreement == Agreement::Outside; }
};

struct Timing {
  double median = 0;
  double fastest = 0;
  double slowest = 0;
  int launches = 0;
  bool warm = false;  // the first launch is left out
};

struct LaunchComparison {
  const RecordedLaunch* measured = nullptr;
  const KernelReport* kernel = nullptr;
  const LaunchReport* predicted = nullptr;  // the launch with this shape, or else with this block; null without one
  Agreement shape = Agreement::NotPredicted;
  Figure registers;
  Figure staticSharedBytes;
  Figure residentBlocks;
  Figure occupancyPercent;  // the most that fits, beside what was achieved
  Figure dramBytes;
  Figure microseconds;
  std::optional<Timing> timing;
  std::vector<LineComparison> lines;
};

/// Over several launches, the earliest of these stands.
enum class Verdict { Confirmed, Refuted, NotMeasurable };

struct FindingVerdict {
  const Finding* finding = nullptr;
  Verdict verdict = Verdict::NotMeasurable;
  std::string evidence;
};

struct Speedup {
  std::string slow;
  std::string fixed;
  double slowMicroseconds = 0;
  double fixedMicroseconds = 0;
};

/// Points into the report and the recording that it was made from.
struct Comparison {
  const Recording* recording = nullptr;
  Tolerances tolerances;
  std::vector<LaunchComparison> launches;
  std::vector<const RecordedLaunch*> unpredicted;  // kernels that the report lacks
  std::vector<const KernelReport*> notLaunched;
  std::vector<FindingVerdict> findings;
  std::vector<Speedup> speedups;
  std::vector<std::string> notes;
};

struct Summary {
  int figuresOutside = 0;  // shapes, resources and times
  int lines = 0;           // with traffic, predicted or measured, in launches that have counters
  int linesWithin = 0;     // on transactions / ideal, judged or not
  int linesOutside = 0;
  int confirmed = 0;
  int refuted = 0;
  int notMeasurable = 0;

  bool passed() const { return figuresOutside + linesOutside + refuted == 0; }
};

/// Compares the report's kernels for the recording's architecture.
Comparison compare(const Report& report, const Recording& recording, const Tolerances& tolerances);

Summary summarize(const Comparison& comparison);

/// Empty without a time.
std::optional<Timing> timingOf(const RecordedLaunch& launch);

std::string comparisonToText(const Comparison& comparison, bool everyLine);
std::string comparisonToJson(const Comparison& comparison);

}  // namespace gpuadvise
