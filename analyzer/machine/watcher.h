#pragma once

#include <any>
#include <memory>

#include "analyzer/machine/machine.h"
#include "analyzer/model/analysis.h"

namespace gpuadvise::machine {

/// A run that is about to start.
struct Watched {
  enum class Purpose : std::uint8_t {
    Report,
    OtherSizes,  // the same launch, with sizes that nothing divides
    Witness,     // a few blocks, at values that the solver proposed
    OtherBlock,  // a candidate for advice, of which only `fault` is asked
  };

  const Context& context;
  const RunOptions& options;
  const TargetAnalysis& target;
  const KernelAnalysis& kernel;
  Purpose purpose = Purpose::Report;
  std::optional<Place> focus;  // the byte that a witness is about
};

/// The part of a rule that looks at a run.
class Watcher : public Observer {
 public:
  explicit Watcher(const Watched& watched) : watched_(watched), program_(watched.context.program) {}

  /// What the rule's check will find in Run::seen. It must not point into the program.
  virtual std::any finish(const Run& run) = 0;

  /// Why such a launch must not be advised: "threads would race". Empty where it saw no reason.
  virtual std::string fault(const Profile& /*profile*/) const { return {}; }

 protected:
  const Watched& watched_;
  const ir::Program& program_;
};

template <typename T>
std::unique_ptr<Watcher> watchWith(const Watched& watched) {
  return std::make_unique<T>(watched);
}

/// One watcher of each kind in TargetAnalysis::watchers.
class Watchers {
 public:
  explicit Watchers(const Watched& watched) : watched_(watched) {
    // No rule looks at a library's kernels.
    if (watched.kernel.library) return;
    for (const WatcherFactory make : watched.target.watchers) all_.push_back(make(watched_));
  }
  Watchers(const Watchers&) = delete;

  std::vector<Observer*> observers() const {
    std::vector<Observer*> list;
    list.reserve(all_.size());
    for (const auto& watcher : all_) list.push_back(watcher.get());
    return list;
  }

  void finish(Run& run) const {
    for (const auto& watcher : all_) run.sights.push_back(watcher->finish(run));
  }

  std::string firstFault(const Profile& profile) const {
    for (const auto& watcher : all_) {
      if (std::string fault = watcher->fault(profile); !fault.empty()) return fault;
    }
    return {};
  }

 private:
  Watched watched_;
  std::vector<std::unique_ptr<Watcher>> all_;
};

}  // namespace gpuadvise::machine
