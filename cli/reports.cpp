#include <fmt/format.h>

#include "cli/delivery.h"
#include "report/adoption/diff.h"
#include "report/adoption/shard.h"
#include "report/report_json.h"
#include "support/error.h"
#include "support/files.h"

// The commands that read JSON reports.
namespace gpuadvise::cli {
namespace {

Report readReport(const std::string& path) {
  const std::string text = readText(path);
  try {
    return reportFromJson(text);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", path, error.what()));
  }
}

}  // namespace

int mergeCommand(const std::vector<std::string>& paths, const ReportOptions& options, const Context& context) {
  Delivery delivery(options, context);
  std::vector<Report> reports;
  reports.reserve(paths.size());
  for (const std::string& path : paths) reports.push_back(readReport(path));
  Report report = mergeReports(std::move(reports));
  context.engine.mergeAndRank(report.findings);
  if (options.writeBaseline.empty()) delivery.applyBaseline(report);
  return delivery.deliver(std::move(report));
}

int diffCommand(const CompareOptions& options, const Context& context) {
  checkOutputPath(options.output);
  const Report before = readReport(options.before);
  const Report after = readReport(options.after);
  writeOutput(options.output, renderDiff(compareReports(before, after), {options.markdown, options.all}), context);
  return kExitClean;
}

}  // namespace gpuadvise::cli
