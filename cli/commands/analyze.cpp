#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <ostream>

#include "analyzer/compile/files.h"
#include "analyzer/model/error.h"
#include "analyzer/model/text.h"
#include "cli/adoption/changes.h"
#include "cli/adoption/shard.h"
#include "cli/analysis.h"
#include "cli/commands/delivery.h"
#include "cli/fixes.h"

namespace gpuadvise::cli {
namespace {

/// Fixes that overlap take a round each.
constexpr int kMostFixRounds = 5;

/// Files that have been rewritten. They are put back unless `keep` is called, also on an error or Ctrl-C.
class TrialEdit {
 public:
  explicit TrialEdit(std::ostream& log) : log_(log) {}
  ~TrialEdit() {
    for (const auto& [path, text] : originals_) {
      try {
        if (readFileIfPresent(path) == text.after()) writeFileAtomically(path, text.before);
      } catch (const std::exception& error) {
        log_ << "gpuadvise: error: " << error.what() << '\n';
      }
    }
  }

  void apply(const Patch& patch) {
    for (const auto& [path, file] : patch.files) {
      writeFileAtomically(path, file.after());
      originals_.emplace(path, file);
    }
  }

  void keep() { originals_.clear(); }

 private:
  InterruptDelay delay_;
  std::ostream& log_;
  std::map<std::string, FilePatch> originals_;
};

const FileReport* newlyBroken(const Report& before, const Report& after) {
  for (const FileReport& file : after.files) {
    const auto old = std::ranges::find(before.files, file.path, &FileReport::path);
    if (old == before.files.end()) continue;
    if (file.status > old->status ||
        (old->onlyClangRejected && !file.onlyClangRejected && file.status == old->status)) {
      return &file;
    }
  }
  return nullptr;
}

class AnalyzeRun {
 public:
  AnalyzeRun(const AnalyzeOptions& options, const Context& context)
      : options_(options),
        context_(context),
        delivery_(options.report, context),
        project_(options.analysis, context.engine.rules),
        files_(project_.listFiles(options.paths)) {}

  int run() {
    Report report = analyseFiles();
    checkKernelGlob(report);
    checkInstantiations(report);
    if (options_.diff) return printDiff(report);
    if (options_.fix) fix(report);
    return delivery_.deliver(std::move(report));
  }

 private:
  Report analyseFiles() {
    std::optional<Changes> changes;
    if (!options_.changedSince.empty()) changes = changesSince(options_.changedSince, workingDirectory_);
    std::vector<Task> tasks;
    for (const std::string& path : options_.shard.empty() ? files_ : selectShard(files_, parseShard(options_.shard))) {
      Task task = project_.plan(path, files_);
      if (!changes || !task.failure.empty() || mayBeTouched(task.job, *changes)) tasks.push_back(std::move(task));
    }
    Report report = analyse(std::move(tasks), project_, context_.engine, options_.analysis.workers);
    if (options_.report.writeBaseline.empty()) delivery_.applyBaseline(report);
    if (changes) keepTouched(report, *changes, workingDirectory_);
    return report;
  }

  /// A misspelt name must not pass as clean.
  void checkKernelGlob(const Report& report) const {
    const bool whole = options_.shard.empty() && options_.changedSince.empty();
    const bool quiet = std::ranges::all_of(report.files, [](const FileReport& file) {
      return file.status == FileStatus::Analyzed && file.skippedTemplates.empty();
    });
    if (!options_.analysis.kernelGlob.empty() && whole && quiet && report.kernels.empty() && !report.files.empty()) {
      throw Error(fmt::format("no kernel matches '{}'", options_.analysis.kernelGlob));
    }
  }

  /// A file without the template leaves the name alone, so only the whole run shows a misspelt one.
  void checkInstantiations(const Report& report) const {
    const bool whole = options_.shard.empty() && options_.changedSince.empty() && options_.analysis.kernelGlob.empty();
    const auto isAnalysed = [](const FileReport& file) { return file.status == FileStatus::Analyzed; };
    if (!whole || report.files.empty() || !std::ranges::all_of(report.files, isAnalysed)) return;
    const auto plain = [](llvm::StringRef name) { return "::" + name.split('<').first.trim().str(); };
    for (const std::string& name : options_.analysis.instantiations) {
      const std::string wanted = plain(name).substr(plain(name).rfind("::"));
      const auto isNamed = [&](const KernelReport& kernel) { return plain(kernel.name).ends_with(wanted); };
      if (std::ranges::none_of(report.kernels, isNamed))
        throw Error(fmt::format("cannot instantiate '{}': no file has that kernel template", name));
    }
  }

  void logWithheld(const Patch& patch) const {
    if (patch.withheld == 0) return;
    context_.log << fmt::format("gpuadvise: --unsafe-fixes would fix {} more, but can change results or layout\n",
                                patch.withheld);
  }

  int printDiff(const Report& report) const {
    const Patch patch = planFixes(report.findings, options_.unsafeFixes);
    writeOutput(options_.report.output, unifiedDiff(patch, workingDirectory_), context_);
    logWithheld(patch);
    if (delivery_.logFailures(report)) return kExitTrouble;
    return patch.files.empty() ? kExitClean : kExitFindings;
  }

  /// Leaves in `report` what remains. Each round is analysed again, which proves that it compiles.
  void fix(Report& report) {
    int fixed = 0;
    Patch patch = planFixes(report.findings, options_.unsafeFixes);
    for (int round = 0; round < kMostFixRounds && !patch.files.empty(); ++round) {
      TrialEdit edit(context_.log);
      edit.apply(patch);
      Report after = analyseFiles();
      if (const FileReport* broken = newlyBroken(report, after)) {
        logMessage(context_.log, "warning",
                   fmt::format("took back {}, as {} would fail: {}", patch.fixes == 1 ? "a fix" : "some fixes",
                               broken->path, broken->reason));
        break;
      }
      edit.keep();
      fixed += patch.fixes;
      report = std::move(after);
      patch = planFixes(report.findings, options_.unsafeFixes);
    }
    context_.log << fmt::format("gpuadvise: fixed {}\n", counted(fixed, "finding"));
    logWithheld(patch);
  }

  const AnalyzeOptions& options_;
  const Context& context_;
  const std::string workingDirectory_ = absolutePath(".");
  Delivery delivery_;
  Project project_;
  std::vector<std::string> files_;
};

}  // namespace

int analyzeCommand(AnalyzeOptions options, const Context& context) {
  if (options.paths.empty() && options.analysis.database.empty()) {
    throw Error("name a CUDA file or a folder; 'gpuadvise --help' lists the options");
  }
  if (options.fix && options.diff) throw Error("--fix applies the fixes and --diff prints them; choose one");
  if (options.unsafeFixes && !options.fix && !options.diff) throw Error("--unsafe-fixes goes with --fix or --diff");
  if (!options.recording.empty()) options.analysis.observed = observedLaunches(options.recording);
  return AnalyzeRun(options, context).run();
}

}  // namespace gpuadvise::cli
