#pragma once

#include <string>

#include "analyzer/machine/launch_input.h"
#include "tuning/launch/freedom.h"

// Checks that another launch of a kernel computes the same thing. Each gives the reason why not, or nothing.
namespace gpuadvise::advice {

/// The shape is one that the code allows, and the threads that only one of the launches has do nothing.
std::string compareShapes(const ir::Program& program, const Freedom& freedom, const machine::LaunchInput& present,
                          const machine::LaunchInput& other);

/// Whether the threads just past the launch's own would do nothing.
bool guardsItsIndex(const ir::Program& program, const Freedom& freedom, const machine::LaunchInput& launch);

/// Whether threads divide work among themselves, so that only running a launch shows that all of it is done.
bool needsRunning(const Freedom& freedom);

/// The same elements are read and written, and shared memory does the same work.
std::string compareRuns(const Freedom& freedom, const Profile& present, const Profile& other);

}  // namespace gpuadvise::advice
