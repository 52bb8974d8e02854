#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <ostream>

#include "analyzer/model/text.h"
#include "cli/commands.h"
#include "driver/project/project.h"
#include "driver/workers/scheduler.h"
#include "report/formats/table.h"
#include "support/error.h"
#include "support/files.h"

namespace gpuadvise::cli {
namespace {

class Checkup {
 public:
  Checkup(const AnalysisOptions& options, const Engine& engine) : options_(options), engine_(engine) {
    flags_.hostCompiler = options.hostCompiler;
    found("gpuadvise", fmt::format("{} at {}", GPUADVISE_VERSION, executablePath()));
    check("Clang's headers", &Checkup::clangHeaders);
    check("CUDA Toolkit", &Checkup::toolkit);
    check("cache", &Checkup::cache);
    check("config", &Checkup::config);
    check("compile commands", &Checkup::database);
    if (toolkit_.root.empty()) return;
    if (!toolkit_.nvcc.empty()) check("trial", &Checkup::trialWithNvcc);
    check("trial, --fast", &Checkup::trialWithClang);
  }

  bool healthy() const { return healthy_; }
  const std::vector<output::Row>& rows() const { return rows_; }

 private:
  void found(const std::string& what, const std::string& text) { rows_.push_back({"ok", what, text}); }

  /// Something that gpuadvise can work without.
  void optional(const std::string& what, const std::string& path, const std::string& otherwise) {
    path.empty() ? rows_.push_back({"none", what, otherwise}) : found(what, path);
  }

  void check(const std::string& what, void (Checkup::*step)(const std::string&)) {
    try {
      (this->*step)(what);
    } catch (const Error& error) {
      rows_.push_back({"ERROR", what, error.what()});
      healthy_ = false;
    }
  }

  void clangHeaders(const std::string& what) {
    const std::string folder = clangResourceDir() + "/include";
    if (!isFile(folder + "/__clang_cuda_runtime_wrapper.h")) throw Error(fmt::format("not in {}; reinstall", folder));
    found(what, folder);
  }

  void toolkit(const std::string& what) {
    toolkit_ = findToolkit(options_.toolkitRoot);
    found(what, fmt::format("{}.{} at {}", toolkit_.version / 1000, toolkit_.version % 1000 / 10, toolkit_.root));
    optional("nvcc", toolkit_.nvcc, "Clang compiles the kernels, and their resources are estimates");
    optional("ptxas", toolkit_.ptxas, "registers are estimated from the PTX");
    optional("libdevice", toolkit_.libdevice, "--fast cannot see into math functions");
    optional("host compiler", hostCompilerFor(flags_), "nvcc needs g++; install it, or name one with --ccbin");
  }

  void cache(const std::string& what) {
    const std::string folder = cacheDirectory(options_);
    std::error_code error;
    if (!folder.empty()) std::filesystem::create_directories(folder, error);
    double bytes = 0;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      if (std::error_code gone; const auto size = entry->file_size(gone)) bytes += gone ? 0 : size;
    }
    const bool usable = access(folder.c_str(), W_OK) == 0;
    optional(what, usable ? fmt::format("{}, {} of {}", folder, bytesText(bytes), bytesText(cacheLimitBytes())) : "",
             folder.empty() ? "turned off" : fmt::format("cannot write to {}, so nothing new is kept", folder));
  }

  void config(const std::string& what) {
    const std::string path = options_.config.empty() ? findConfig(absolutePath(".")) : options_.config;
    if (!path.empty()) readConfig(path, engine_.rules);
    optional(what, path, "no .gpuadvise.yaml in or above this folder");
  }

  void database(const std::string& what) {
    const std::string path = options_.database.empty() ? findCompileDatabase(absolutePath(".")) : options_.database;
    if (path.empty()) return optional(what, "", "no compile_commands.json near this folder; -p names one");
    const CompileDatabase commands(path);
    found(what, fmt::format("{}, {}", commands.path(), counted(commands.commands().size(), "CUDA file")));
  }

  void trialWithNvcc(const std::string& what) { trial(what, false); }
  void trialWithClang(const std::string& what) { trial(what, true); }

  void trial(const std::string& what, bool fast) {
    const TempDir folder;
    const Job job{.path = folder.file("trial.cu"),
                  .flags = flags_,
                  .targets = pairTargets({"sm_80"}, {}),
                  .fast = fast,
                  .toolkitRoot = toolkit_.root};
    writeFile(job.path, "__global__ void trial(float* x) { x[threadIdx.x] = sqrtf(x[threadIdx.x]); }\n");
    const Report report = runJobs({job}, toolkit_, engine_.checkFile, 1).at(0);
    if (report.files.at(0).status != FileStatus::Analyzed) throw Error(report.files[0].reason);
    if (report.kernels.empty()) throw Error("the kernel was not found");
    found(what, "analysed a kernel for sm_80: " + counted(report.kernels[0].resources.registers, "register"));
  }

  const AnalysisOptions& options_;
  const Engine& engine_;
  CompileFlags flags_;
  Toolkit toolkit_;
  std::vector<output::Row> rows_;
  bool healthy_ = true;
};

}  // namespace

int doctorCommand(const AnalysisOptions& options, const Context& context) {
  const Checkup checkup(options, context.engine);
  context.out << output::textTable(checkup.rows(), "");
  return checkup.healthy() ? kExitClean : kExitTrouble;
}

}  // namespace gpuadvise::cli
