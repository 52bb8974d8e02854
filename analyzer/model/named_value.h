#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "analyzer/model/geometry.h"

namespace gpuadvise {

enum class Certainty { Known, Given, Assumed };

/// A named host value that the figures of a launch rest on.
struct NamedValue {
  std::string name;
  std::int64_t value = 0;
  Certainty certainty = Certainty::Known;
  std::optional<Location> location;
};

}  // namespace gpuadvise
