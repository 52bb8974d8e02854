#include "runtime-validator/recorder/cupti_calls.h"

#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include "support/error.h"

namespace gpuadvise::recorder {

void check(CUptiResult status, const char* call) {
  if (status == CUPTI_SUCCESS) return;
  if (status == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) {
    throw Error("this user may not read the GPU's counters (ERR_NVGPUCTRPERM)");
  }
  const char* text = nullptr;
  cuptiGetResultString(status, &text);
  throw Error(std::string(call) + " gave " + (text ? text : "an unknown error"));
}

std::string startProfiler(int device) {
  auto start = CUPTI_PARAMS(CUpti_Profiler_Initialize_Params);
  CUPTI_CHECK(cuptiProfilerInitialize, &start);
  auto chip = CUPTI_PARAMS(CUpti_Device_GetChipName_Params, .deviceIndex = static_cast<std::size_t>(device));
  CUPTI_CHECK(cuptiDeviceGetChipName, &chip);
  return chip.pChipName;
}

}  // namespace gpuadvise::recorder
