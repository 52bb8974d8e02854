#pragma once

#include <cstdint>
#include <string_view>

#include "analyzer/model/job.h"

// Values that read the same on the command line, in a config file and in a comment. Each throws Error for a bad one.
namespace gpuadvise {

/// Reads "4096", "0x1000" or "1e6". `what` names the value in the error.
std::int64_t parseInteger(std::string_view text, std::string_view what);

/// Reads "X[,Y[,Z]]".
Dim3 parseSize(std::string_view text, std::string_view what);

/// Reads "NAME=VALUE[,NAME=VALUE]" into `overrides`.
void parseAssumptions(std::string_view list, Overrides& overrides);

/// Takes a number, or a range such as `1..1e10`.
void assume(const std::string& name, std::string_view text, std::string_view what, Overrides& overrides);

}  // namespace gpuadvise
