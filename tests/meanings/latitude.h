#pragma once

#include <span>
#include <string_view>

#include "bench/chip/trial.h"

// Where the PTX manual lets a card choose. Nothing here asks the table what a form computes.
namespace gpuadvise::chip {

/// One case of a trial, with what the card gave for one of its results.
struct Case {
  const Trial& trial;
  const Values& inputs;
  int index = 0;
  std::size_t result = 0;
  std::uint64_t onCard = 0;

  /// Without the noise.
  std::uint64_t input(std::size_t source) const;
  bool takesPart() const;
};

/// Why the manual leaves the result open. Empty where it does not.
std::string_view whyUndefined(const Case& sample);

bool isApproximate(const Trial& trial);

/// Whether the card's result is as close to the correctly rounded one as the manual says.
bool isWithinStatedError(const Case& sample, std::uint64_t rounded);

}  // namespace gpuadvise::chip
