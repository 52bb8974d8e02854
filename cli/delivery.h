#pragma once

#include <string>

#include "cli/commands.h"
#include "report/adoption/baseline.h"

namespace gpuadvise::cli {

/// Takes a report to the user. Make it before the analysis: it throws at once for a bad baseline or output file.
class Delivery {
 public:
  Delivery(ReportOptions options, const Context& context);

  /// Takes out the findings that the baseline accepts.
  void applyBaseline(Report& report);

  /// Writes the report, and the baseline if one was asked for. Returns the exit status.
  int deliver(Report report);

  /// Says on the log which files were not fully analysed. True where that means exit status 2.
  bool logFailures(const Report& report) const;

 private:
  bool fails(const FileReport& file) const;

  ReportOptions options_;
  const Context& context_;
  Baseline baseline_;
};

/// Throws Error where `path` could not be written, or is source code. Empty stands for stdout.
void checkOutputPath(const std::string& path);

void writeOutput(const std::string& path, const std::string& text, const Context& context);

/// "gpuadvise: error: ...", safe for a terminal.
void logMessage(std::ostream& log, std::string_view level, const std::string& message);

}  // namespace gpuadvise::cli
