#pragma once

#include "rules/sizes/witnesses.h"
#include "rules/watch/watching.h"

// A 32-bit loop counter that wraps before it reaches its bound, so that the loop goes on.
namespace gpuadvise::rules {

/// Whether the counter of any loop has wrapped, in the iterations that the thread's indices name.
Term anyCounterWraps(const Subject& subject);

std::unique_ptr<Watcher> watchCounters(const Watched& watched);

/// Reports the counter of a grid-stride loop, at the launch's own values or at other sizes.
void checkCounters(const Subject& subject, Findings& findings);

}  // namespace gpuadvise::rules
