#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyzer/model/geometry.h"

namespace gpuadvise {

/// Values at which a fault happens, in the user's names, and the thread that it happens in.
struct Witness {
  std::map<std::string, std::int64_t> values;
  std::optional<Dim3> block;  // both are empty for a fault of the host
  std::optional<Dim3> thread;
};

/// Something that a launch presumes of its sizes.
struct Presumption {
  enum class Kind : std::uint8_t { AtLeast, AtMost, MultipleOf, Other };

  std::string subject;  // "rows", "rows * cols"; for Other, the whole condition
  Kind kind = Kind::AtLeast;
  std::int64_t number = 0;
};

/// "n = 5", "cols = 3 and rows = 2".
std::string witnessText(const Witness& witness);

/// "'n' is a multiple of 4 and 'm' is at most 65,535".
std::string inWords(std::span<const Presumption> presumptions);

/// The strictest of each kind, as C would write them: "1 <= rows <= 65535", "cols % 4 == 0".
std::vector<std::string> asConditions(std::span<const Presumption> presumptions);

}  // namespace gpuadvise
