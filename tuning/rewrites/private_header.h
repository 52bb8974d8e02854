#pragma once

#include <string>

namespace gpuadvise::tuning {

/// Whether `header` lies beside `source`, and no other file in or below that folder includes a header of its name.
/// Host code counts too, though no run analyses it. Both are real paths.
bool isPrivateHeader(const std::string& header, const std::string& source);

}  // namespace gpuadvise::tuning
