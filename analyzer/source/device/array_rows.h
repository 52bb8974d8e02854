#pragma once

#include "analyzer/source/device/generic_code.h"

namespace gpuadvise::source {

/// Works out from a shared array's uses whether its rows can be padded, and by multiples of what.
void describeRows(const Unit& unit, const GenericCode& generic, const clang::VarDecl& variable, ArrayVariable& array);

}  // namespace gpuadvise::source
