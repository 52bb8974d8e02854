#include <cupti_pcsampling.h>
#include <cupti_sass_metrics.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <vector>

#include "runtime-validator/recorder/cupti_calls.h"
#include "runtime-validator/recorder/pass.h"
#include "support/error.h"

namespace gpuadvise::recorder {
namespace {

enum Metric { Instructions, Sectors, IdealSectors, Wavefronts, IdealWavefronts, LocalSectors, MetricCount };

constexpr std::array<const char*, MetricCount> kMetricNames{"smsp__sass_inst_executed",
                                                            "smsp__sass_sectors_mem_global",
                                                            "smsp__sass_sectors_mem_global_ideal",
                                                            "smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared",
                                                            "smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared_ideal",
                                                            "smsp__sass_sectors_mem_local"};

using Counts = std::array<std::int64_t, MetricCount>;
using SourceLine = std::pair<std::string, int>;

void add(Traffic& traffic, std::int64_t requests, std::int64_t transactions, std::int64_t ideal) {
  if (transactions == 0) return;
  traffic.requests += requests;
  traffic.transactions += transactions;
  traffic.ideal += ideal;
}

class LineMeter : public Meter {
 public:
  std::string figures() const override { return "sectors and wavefronts"; }

  void moduleLoaded(std::string_view cubin) override {
    CUpti_GetCubinCrcParams crc{.size = CUpti_GetCubinCrcParamsSize, .cubinSize = cubin.size(), .cubin = cubin.data()};
    if (cuptiGetCubinCrc(&crc) != CUPTI_SUCCESS) return;
    const std::lock_guard lock(cubinMutex_);
    cubins_.try_emplace(static_cast<std::uint32_t>(crc.cubinCrc), cubin);
  }

  // CUPTI 13.0 instruments only the first kernel that a module launches, even after it is disabled and enabled again.
  bool singleUse() const override { return true; }

  void start(const LaunchCall& call) override {
    configure(currentDevice());
    context_ = call.context;
    auto enable = CUPTI_PARAMS(CUpti_SassMetricsEnable_Params, .ctx = context_, .enableLazyPatching = 1);
    CUPTI_CHECK(cuptiSassMetricsEnable, &enable);
  }

  void stop(RecordedLaunch& result) override {
    auto size = CUPTI_PARAMS(CUpti_SassMetricsGetDataProperties_Params, .ctx = context_);
    CUPTI_CHECK(cuptiSassMetricsGetDataProperties, &size);
    if (size.numOfPatchedInstructionRecords == 0) throw Error("CUPTI did not instrument a kernel");

    std::vector<CUpti_SassMetrics_Data> records(size.numOfPatchedInstructionRecords);
    std::vector<CUpti_SassMetrics_InstanceValue> values(records.size() * size.numOfInstances);
    for (std::size_t i = 0; i < records.size(); ++i) records[i].pInstanceValues = &values[i * size.numOfInstances];
    auto flush = CUPTI_PARAMS(CUpti_SassMetricsFlushData_Params, .ctx = context_,
                              .numOfPatchedInstructionRecords = records.size(), .numOfInstances = size.numOfInstances,
                              .pMetricsData = records.data());
    CUPTI_CHECK(cuptiSassMetricsFlushData, &flush);
    result.lines = sumByLine(records, size.numOfInstances);
  }

 private:
  void configure(int device) {
    const std::string chip = startProfiler(device);
    std::vector<CUpti_SassMetrics_Config> configs;
    for (int metric = 0; metric < MetricCount; ++metric) {
      auto find = CUPTI_PARAMS(CUpti_SassMetrics_GetProperties_Params, .pChipName = chip.c_str(),
                               .pMetricName = kMetricNames[metric]);
      CUPTI_CHECK(cuptiSassMetricsGetProperties, &find);
      configs.push_back({find.metric.metricId, CUPTI_SASS_METRICS_OUTPUT_GRANULARITY_GPU});
      metrics_[find.metric.metricId] = static_cast<Metric>(metric);
    }
    auto set = CUPTI_PARAMS(CUpti_SassMetricsSetConfig_Params, .numOfMetricConfig = configs.size(),
                            .pConfigs = configs.data(), .deviceIndex = static_cast<std::uint32_t>(device));
    CUPTI_CHECK(cuptiSassMetricsSetConfig, &set);
  }

  SourceLine sourceOf(const CUpti_SassMetrics_Data& record) {
    const std::lock_guard lock(cubinMutex_);
    const auto cubin = cubins_.find(record.cubinCrc);
    if (cubin == cubins_.end() || cubin->second.find(".debug_line") == std::string::npos) return {};
    CUpti_GetSassToSourceCorrelationParams place{.size = CUpti_GetSassToSourceCorrelationParamsSize,
                                                 .cubin = cubin->second.data(),
                                                 .functionName = record.functionName,
                                                 .cubinSize = cubin->second.size(),
                                                 .pcOffset = record.pcOffset};
    SourceLine line;
    if (cuptiGetSassToSourceCorrelation(&place) == CUPTI_SUCCESS && place.fileName) {
      line = {std::filesystem::path(place.dirName ? place.dirName : "") / place.fileName, place.lineNumber};
    }
    std::free(place.fileName);
    std::free(place.dirName);
    return line;
  }

  std::vector<LineCounters> sumByLine(const std::vector<CUpti_SassMetrics_Data>& records, std::size_t instances) {
    struct Instruction {
      const CUpti_SassMetrics_Data* record = nullptr;
      Counts counts{};
    };
    std::map<std::array<std::uint32_t, 3>, Instruction> instructions;
    for (const CUpti_SassMetrics_Data& record : records) {
      for (const auto& value : std::span(record.pInstanceValues, instances)) {
        const auto metric = metrics_.find(value.metricId);
        if (value.value == 0 || metric == metrics_.end()) continue;
        Instruction& instruction = instructions[{record.cubinCrc, record.functionIndex, record.pcOffset}];
        instruction.record = &record;
        instruction.counts[metric->second] += static_cast<std::int64_t>(value.value);
      }
    }

    std::map<SourceLine, LineCounters> lines;
    for (const auto& [address, instruction] : instructions) {
      const Counts& counts = instruction.counts;
      LineCounters& line = lines[sourceOf(*instruction.record)];
      line.instructions += counts[Instructions];
      add(line.global, counts[Instructions], counts[Sectors], counts[IdealSectors]);
      add(line.shared, counts[Instructions], counts[Wavefronts], counts[IdealWavefronts]);
      add(line.local, counts[Instructions], counts[LocalSectors], 0);
    }
    std::vector<LineCounters> sorted;
    for (auto& [source, line] : lines) {
      std::tie(line.file, line.line) = source;
      sorted.push_back(std::move(line));
    }
    return sorted;
  }

  std::mutex cubinMutex_;
  std::map<std::uint32_t, std::string> cubins_;  // by checksum
  std::map<std::uint64_t, Metric> metrics_;      // by CUPTI's id
  CUcontext context_ = nullptr;
};

}  // namespace

std::unique_ptr<Meter> makeLineMeter() { return std::make_unique<LineMeter>(); }

}  // namespace gpuadvise::recorder
