#pragma once

#include <filesystem>
#include <string>

#include "report/formats/render.h"
#include "support/files.h"

namespace gpuadvise::test {

inline constexpr std::string_view kPathsSource = R"(__global__ void simulate(double* price, int paths) {
  int p = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ float tile[32][32];
  tile[threadIdx.x][0] = p;
  price[paths + p] = tile[0][0];
}
void run(double* price) {
  int paths = 2000001;
  simulate<<<31251, 64>>>(price, paths);
}
)";

/// A scratch folder with one source file, and a report on it with one kernel and one finding.
struct Scene {
  explicit Scene(const std::string& name = "paths.cu") : file(write(name, kPathsSource)) {
    Access store{.location = {file, 5, 3},
                 .expression = "price[paths + p]",
                 .kind = AccessKind::Store,
                 .bytesPerLane = 8,
                 .requests = 100,
                 .transactions = 890,
                 .idealTransactions = 800,
                 .sample = strided(8, 8)};
    LaunchReport launch{.location = Location{file, 9, 3},
                        .grid = {31251, 1, 1},
                        .block = {64, 1, 1},
                        .occupancy = {.blocksPerSm = 32, .warpsPerSm = 64, .percent = 100, .waves = 7.4},
                        .prediction = Prediction{.microseconds = 90.1, .bound = "dram", .cardMeasured = true},
                        .adviceNote = "no other block size is 5% faster"};
    report.files = {{.path = file}};
    report.kernels = {{.name = "simulate",
                       .mangledName = "_Z8simulatePdi",
                       .sourceFile = file,
                       .arch = "sm_90",
                       .card = "h100-sxm",
                       .location = {file, 1, 17},
                       .extent = {{{file, 1, 1}, 6, 2}, {{file, 9, 3}, 9, 40}},
                       .resources = {.registers = 28},
                       .launches = {launch}}};
    report.findings = {{.rule = "misaligned-rows",
                        .message = "rows of 'price' start inside a sector",
                        .range = {{file, 5, 3}, 5, 19},
                        .label = "8.9 sectors a request; 8 would do",
                        .notes = {{"'paths' is 2,000,001, set", Location{file, 8, 7}}},
                        .help = "index by a pitch",
                        .kernel = "simulate",
                        .worth = Worth{"h100-sxm", 1.05, 4.3},
                        .access = store}};
    options.workingDirectory = root;
    options.version = "1.2.3";
  }

  static LaneSample strided(std::int64_t first, std::int64_t stride) {
    LaneSample sample{.activeLanes = 0xffffffff};
    for (int lane = 0; lane < kWarpSize; ++lane) sample.offsets.push_back(first + lane * stride);
    return sample;
  }

  std::string write(const std::string& name, std::string_view text) const {
    std::string path = root + '/' + name;
    std::filesystem::create_directories(parentOf(path));
    writeFile(path, text);
    return path;
  }

  std::string show(Format format = Format::Text) {
    options.format = format;
    return render(report, options);
  }

  Finding& finding() { return report.findings.front(); }
  KernelReport& kernel() { return report.kernels.front(); }
  LaunchReport& launch() { return kernel().launches.front(); }

  TempDir folder;
  std::string root = realPath(folder.path());
  std::string file;
  Report report;
  RenderOptions options;
};

inline int occurrences(std::string_view text, std::string_view part) {
  int count = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace gpuadvise::test
