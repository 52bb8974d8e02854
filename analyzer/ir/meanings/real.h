#pragma once

#include "analyzer/ir/meanings/lowering.h"

namespace gpuadvise::ir {

/// `.relu` on a float: zero for what is not positive, though NaN stays.
Term rectified(const Term& value);

}  // namespace gpuadvise::ir
