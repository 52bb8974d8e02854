#include <cstdlib>
#include <set>
#include <utility>

#include "runtime-validator/recorder/cupti_calls.h"
#include "runtime-validator/recorder/pass.h"
#include "support/error.h"

namespace gpuadvise::recorder {
namespace {

class CounterPass : public Pass {
 public:
  CounterPass(Journal& journal, const Recording& plan, std::unique_ptr<Meter> meter)
      : journal_(journal), meter_(std::move(meter)) {
    for (const RecordedLaunch& launch : plan.launches) wanted_.insert(launch.shape);
  }

  // The lock is held until the launch call returns, so that no other thread's kernel falls into the counters.
  void beforeLaunch(const LaunchCall& call) override {
    launching_.lock();
    if (!wanted_.contains(call.shape)) return;
    try {
      if (!device_) device_ = currentDevice();
      if (isCaptured(call) || currentDevice() != *device_) return;
      wanted_.erase(call.shape);
      DRIVER(cuStreamSynchronize)(call.stream);
      meter_->start(call);
      metering_ = true;
    } catch (const Error& error) {
      journal_.addMissing(meter_->figures() + ": " + error.what());
      if (meter_->singleUse()) std::_Exit(EXIT_SUCCESS);
    }
  }

  void afterLaunch(const LaunchCall& call, bool launched) override {
    const std::lock_guard lock(launching_, std::adopt_lock);
    if (!std::exchange(metering_, false)) return;
    RecordedLaunch result{.shape = call.shape};
    try {
      const bool finished = DRIVER(cuStreamSynchronize)(call.stream) == CUDA_SUCCESS;
      meter_->stop(result);
      if (!launched || !finished) throw Error("a kernel failed while it was measured");
    } catch (const Error& error) {
      result = {.shape = call.shape};
      journal_.addMissing(meter_->figures() + ": " + error.what());
    }
    journal_.add({.launches = {std::move(result)}});
    if (meter_->singleUse()) std::_Exit(EXIT_SUCCESS);
  }

  void moduleLoaded(std::string_view cubin) override { meter_->moduleLoaded(cubin); }

 private:
  Journal& journal_;
  std::unique_ptr<Meter> meter_;
  std::mutex launching_;
  std::set<LaunchShape> wanted_;
  std::optional<int> device_;
  bool metering_ = false;
};

}  // namespace

std::unique_ptr<Pass> makeCounterPass(Journal& journal, const Recording& plan, std::unique_ptr<Meter> meter) {
  return std::make_unique<CounterPass>(journal, plan, std::move(meter));
}

}  // namespace gpuadvise::recorder
