#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>

#include <array>
#include <cmath>
#include <vector>

#include "runtime-validator/recorder/cupti_calls.h"
#include "runtime-validator/recorder/pass.h"
#include "support/error.h"

namespace gpuadvise::recorder {
namespace {

enum Metric { Occupancy, DramBytes, MetricCount };

struct ReleaseHost {
  void operator()(CUpti_Profiler_Host_Object* host) const {
    auto release = CUPTI_PARAMS(CUpti_Profiler_Host_Deinitialize_Params, .pHostObject = host);
    cuptiProfilerHostDeinitialize(&release);
  }
};

struct ReleaseProfiler {
  void operator()(CUpti_RangeProfiler_Object* profiler) const {
    auto release = CUPTI_PARAMS(CUpti_RangeProfiler_Disable_Params, .pRangeProfilerObject = profiler);
    cuptiRangeProfilerDisable(&release);
  }
};

using Host = std::unique_ptr<CUpti_Profiler_Host_Object, ReleaseHost>;
using Profiler = std::unique_ptr<CUpti_RangeProfiler_Object, ReleaseProfiler>;

class RangeMeter : public Meter {
 public:
  std::string figures() const override { return "achieved occupancy and DRAM bytes"; }

  void start(const LaunchCall& call) override {
    if (!host_) configure(call.context);
    auto enable = CUPTI_PARAMS(CUpti_RangeProfiler_Enable_Params, .ctx = call.context);
    CUPTI_CHECK(cuptiRangeProfilerEnable, &enable);
    Profiler profiler(enable.pRangeProfilerObject);

    auto size = CUPTI_PARAMS(CUpti_RangeProfiler_GetCounterDataSize_Params, .pRangeProfilerObject = profiler.get(),
                             .pMetricNames = names_.data(), .numMetrics = names_.size(), .maxNumOfRanges = 1,
                             .maxNumRangeTreeNodes = 1);
    CUPTI_CHECK(cuptiRangeProfilerGetCounterDataSize, &size);
    counters_.assign(size.counterDataSize, 0);
    auto clear =
        CUPTI_PARAMS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params, .pRangeProfilerObject = profiler.get(),
                     .counterDataSize = counters_.size(), .pCounterData = counters_.data());
    CUPTI_CHECK(cuptiRangeProfilerCounterDataImageInitialize, &clear);

    auto set =
        CUPTI_PARAMS(CUpti_RangeProfiler_SetConfig_Params, .pRangeProfilerObject = profiler.get(),
                     .configSize = config_.size(), .pConfig = config_.data(), .counterDataImageSize = counters_.size(),
                     .pCounterDataImage = counters_.data(), .range = CUPTI_AutoRange, .replayMode = CUPTI_KernelReplay,
                     .maxRangesPerPass = 1, .numNestingLevels = 1, .minNestingLevel = 1, .targetNestingLevel = 1);
    CUPTI_CHECK(cuptiRangeProfilerSetConfig, &set);
    auto begin = CUPTI_PARAMS(CUpti_RangeProfiler_Start_Params, .pRangeProfilerObject = profiler.get());
    CUPTI_CHECK(cuptiRangeProfilerStart, &begin);
    profiler_ = std::move(profiler);
  }

  void stop(RecordedLaunch& result) override {
    const Profiler profiler = std::move(profiler_);
    auto end = CUPTI_PARAMS(CUpti_RangeProfiler_Stop_Params, .pRangeProfilerObject = profiler.get());
    CUPTI_CHECK(cuptiRangeProfilerStop, &end);
    auto decode = CUPTI_PARAMS(CUpti_RangeProfiler_DecodeData_Params, .pRangeProfilerObject = profiler.get());
    CUPTI_CHECK(cuptiRangeProfilerDecodeData, &decode);
    auto info = CUPTI_PARAMS(CUpti_RangeProfiler_GetCounterDataInfo_Params, .pCounterDataImage = counters_.data(),
                             .counterDataImageSize = counters_.size());
    CUPTI_CHECK(cuptiRangeProfilerGetCounterDataInfo, &info);
    if (info.numTotalRanges == 0) throw Error("CUPTI did not profile a kernel");

    std::array<double, MetricCount> values{};
    auto evaluate =
        CUPTI_PARAMS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, .pHostObject = host_.get(),
                     .pCounterDataImage = counters_.data(), .counterDataImageSize = counters_.size(),
                     .ppMetricNames = names_.data(), .numMetrics = names_.size(), .pMetricValues = values.data());
    CUPTI_CHECK(cuptiProfilerHostEvaluateToGpuValues, &evaluate);
    if (std::isfinite(values[Occupancy])) result.achievedOccupancyPercent = std::round(values[Occupancy] * 10) / 10;
    if (std::isfinite(values[DramBytes])) result.dramBytes = values[DramBytes];
  }

 private:
  void configure(CUcontext context) {
    const std::string chip = startProfiler(currentDevice());
    auto available = CUPTI_PARAMS(CUpti_Profiler_GetCounterAvailability_Params, .ctx = context);
    CUPTI_CHECK(cuptiProfilerGetCounterAvailability, &available);
    availability_.resize(available.counterAvailabilityImageSize);
    available.pCounterAvailabilityImage = availability_.data();
    CUPTI_CHECK(cuptiProfilerGetCounterAvailability, &available);

    auto create =
        CUPTI_PARAMS(CUpti_Profiler_Host_Initialize_Params, .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER,
                     .pChipName = chip.c_str(), .pCounterAvailabilityImage = availability_.data());
    CUPTI_CHECK(cuptiProfilerHostInitialize, &create);
    Host host(create.pHostObject);
    auto add = CUPTI_PARAMS(CUpti_Profiler_Host_ConfigAddMetrics_Params, .pHostObject = host.get(),
                            .ppMetricNames = names_.data(), .numMetrics = names_.size());
    CUPTI_CHECK(cuptiProfilerHostConfigAddMetrics, &add);
    auto size = CUPTI_PARAMS(CUpti_Profiler_Host_GetConfigImageSize_Params, .pHostObject = host.get());
    CUPTI_CHECK(cuptiProfilerHostGetConfigImageSize, &size);
    config_.resize(size.configImageSize);
    auto image = CUPTI_PARAMS(CUpti_Profiler_Host_GetConfigImage_Params, .pHostObject = host.get(),
                              .configImageSize = config_.size(), .pConfigImage = config_.data());
    CUPTI_CHECK(cuptiProfilerHostGetConfigImage, &image);
    host_ = std::move(host);
  }

  std::array<const char*, MetricCount> names_{"sm__warps_active.avg.pct_of_peak_sustained_active", "dram__bytes.sum"};
  std::vector<std::uint8_t> availability_;
  std::vector<std::uint8_t> config_;
  std::vector<std::uint8_t> counters_;
  Host host_;
  Profiler profiler_;
};

}  // namespace

std::unique_ptr<Meter> makeRangeMeter() { return std::make_unique<RangeMeter>(); }

}  // namespace gpuadvise::recorder
