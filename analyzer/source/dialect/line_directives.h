#pragma once

#include "analyzer/source/syntax.h"

namespace gpuadvise::source {

/// What each `#line` in the user's files does. The compilers' line information follows them, and gpuadvise does not.
std::vector<Renumbering> findRenumberings(const Unit& unit);

}  // namespace gpuadvise::source
