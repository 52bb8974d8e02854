#pragma once

#include <stdexcept>

namespace gpuadvise {

/// Bad input or a missing tool. The message names the cause and is shown to the user as it is.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace gpuadvise
