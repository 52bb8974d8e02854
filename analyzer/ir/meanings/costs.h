#pragma once

#include "analyzer/ir/instruction.h"

// What ptxas 13.0 makes of each kind of instruction for sm_90. bench/micro/core.cu measures the rates of the long ones.
namespace gpuadvise::ir {

class Lowering;

namespace costs {

Cost nothing(const Lowering& l);
Cost move(const Lowering& l);
Cost logic(const Lowering& l);
Cost add(const Lowering& l);
Cost multiply(const Lowering& l);
Cost shiftLeft(const Lowering& l);
Cost divide(const Lowering& l);
Cost countBits(const Lowering& l);
Cost convert(const Lowering& l);

Cost real(const Lowering& l);
Cost realSign(const Lowering& l);
Cost realCompare(const Lowering& l);
Cost realExtreme(const Lowering& l);
Cost realDivide(const Lowering& l);
Cost root(const Lowering& l);
Cost reciprocal(const Lowering& l);
Cost special(const Lowering& l);
Cost sine(const Lowering& l);

/// One instruction, whose result nothing waits long for.
Cost issue(const Lowering& l);
Cost load(const Lowering& l);
Cost store(const Lowering& l);
Cost exchange(const Lowering& l);
Cost texture(const Lowering& l);
Cost matrix(const Lowering& l);

}  // namespace costs
}  // namespace gpuadvise::ir
