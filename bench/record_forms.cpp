// Runs every form of the table of meanings on this machine's card. docs/instruction-table.md says how to use it.
#include <cuda.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Parallel.h>

#include <array>
#include <iostream>

#include "analyzer/model/geometry.h"
#include "bench/chip/kernel.h"
#include "bench/chip/recording.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"

namespace gpuadvise::chip {
namespace {

constexpr std::size_t kKernelsInModule = 100;

// The driver is loaded at run time, so that the program builds and `--assemble` works without one.
template <typename Function, typename... Arguments>
void callDriver(const char* name, Arguments... arguments) {
  static void* const kDriver = dlopen("libcuda.so.1", RTLD_NOW);
  if (kDriver == nullptr) throw Error("no NVIDIA driver is installed");
  const CUresult status = reinterpret_cast<Function*>(dlsym(kDriver, name))(arguments...);
  if (status != CUDA_SUCCESS) throw Error(fmt::format("{} failed with error {}", name, static_cast<int>(status)));
}
#define NAME(function) #function
#define DRIVER(function, ...) callDriver<decltype(function)>(NAME(function), __VA_ARGS__)

std::string kernelName(std::size_t index) { return fmt::format("trial{}", index); }

std::vector<Trial> trialsFor(int capability) {
  std::vector<Trial> trials = allTrials();
  std::erase_if(trials, [&](const Trial& trial) { return trial.form.row->since > capability; });
  return trials;
}

/// Returns the path of each module.
std::vector<std::string> assemble(std::span<const Trial> trials, int capability, const std::string& folder) {
  std::vector<std::string> modules;
  for (std::size_t first = 0; first < trials.size(); first += kKernelsInModule) {
    std::string text = preamble(capability);
    for (std::size_t at = first; at < std::min(first + kKernelsInModule, trials.size()); ++at)
      text += kernelOf(trials[at], kernelName(at), Output::Stored);
    writeFile(modules.emplace_back(fmt::format("{}/{}.cubin", folder, first)) + ".ptx", text);
  }
  std::vector<std::string> errors(modules.size());
  llvm::parallelFor(0, modules.size(), [&](std::size_t at) {
    const ProcessResult ptxas =
        runProcess({{"ptxas", fmt::format("-arch=sm_{}", capability), "-o", modules[at], modules[at] + ".ptx"}});
    if (!ptxas.succeeded()) errors[at] = fmt::format("ptxas {}\n{}", ptxas.ending(), ptxas.errors);
  });
  if (const std::string all = llvm::join(errors, ""); !all.empty()) throw Error(all);
  return modules;
}

Values runTrial(CUmodule module, const std::string& name, const Trial& trial, const Values& inputs) {
  CUdeviceptr in = 0;
  CUdeviceptr out = 0;
  std::size_t size = 0;
  CUfunction kernel = nullptr;
  DRIVER(cuModuleGetGlobal, &in, &size, module, "inputs");
  DRIVER(cuModuleGetGlobal, &out, &size, module, "outputs");
  DRIVER(cuModuleGetFunction, &kernel, module, name.c_str());
  const std::vector<std::uint8_t> bytes = bytesOf(inputs);
  DRIVER(cuMemcpyHtoD, in, bytes.data(), bytes.size());
  DRIVER(cuMemsetD8, out, 0, size);
  DRIVER(cuLaunchKernel, kernel, trial.cases / kWarpSize, 1, 1, kWarpSize, 1, 1, 0, nullptr, nullptr, nullptr);
  Values results(trial.results.size(), std::vector<std::uint64_t>(trial.cases));
  for (const auto& [at, column] : llvm::enumerate(results))
    DRIVER(cuMemcpyDtoH, column.data(), out + 8 * at * column.size(), 8 * column.size());
  return results;
}

/// The line of a program's output that has `word` in it.
std::string lineOf(const std::vector<std::string>& arguments, llvm::StringRef word) {
  const std::string output = runProcess({arguments}).output;
  for (const llvm::StringRef line : llvm::split(output, '\n')) {
    if (line.contains(word)) return line.str();
  }
  throw Error(arguments[0] + " gave no version");
}

void record(const std::string& path) {
  CUdevice device = 0;
  CUcontext context = nullptr;
  std::array<char, 256> card{};
  int major = 0;
  int minor = 0;
  DRIVER(cuInit, 0);
  DRIVER(cuDeviceGet, &device, 0);
  DRIVER(cuDeviceGetName, card.data(), card.size(), device);
  DRIVER(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  DRIVER(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  DRIVER(cuDevicePrimaryCtxRetain, &context, device);
  DRIVER(cuCtxSetCurrent, context);
  Recording recording{.card = card.data(),
                      .driver = lineOf({"nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"}, "."),
                      .assembler = lineOf({"ptxas", "--version"}, "release")};

  const TempDir folder;
  const std::vector<Trial> trials = trialsFor(10 * major + minor);
  const std::vector<std::string> modules = assemble(trials, 10 * major + minor, folder.path());
  CUmodule module = nullptr;
  for (const auto& [at, trial] : llvm::enumerate(trials)) {
    if (at % kKernelsInModule == 0) DRIVER(cuModuleLoad, &module, modules[at / kKernelsInModule].c_str());
    const Values inputs = inputsOf(trial);
    recording.add(trial, inputs, runTrial(module, kernelName(at), trial, inputs));
  }
  writeRecording(path, recording);
  std::cout << trials.size() << " trials on " << recording.card << ", driver " << recording.driver << ", "
            << recording.assembler << '\n';
}

}  // namespace
}  // namespace gpuadvise::chip

int main(int count, char** words) try {
  using namespace gpuadvise::chip;
  const std::vector<std::string> arguments(words + 1, words + count);
  if (int capability = 0;
      arguments.size() == 3 && arguments[0] == "--assemble" && llvm::to_integer(arguments[1], capability)) {
    assemble(trialsFor(capability), capability, arguments[2]);
  } else if (arguments.size() == 1 && !arguments[0].starts_with('-')) {
    record(arguments[0]);
  } else {
    throw gpuadvise::Error("usage: record_forms FILE\n       record_forms --assemble CAPABILITY FOLDER");
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
