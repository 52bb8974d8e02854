#pragma once

#include <string>
#include <string_view>

namespace gpuadvise {

/// A device variable's name with its scopes and template arguments, the same from Clang's mangled name as from nvcc's:
/// "input::offset", "scale<2>", "kernel(float*)::count".
std::string variableKey(std::string_view mangled);

}  // namespace gpuadvise
