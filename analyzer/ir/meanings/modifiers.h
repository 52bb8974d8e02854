#pragma once

#include <array>

#include "analyzer/ir/statement.h"

// Modifiers that mean the same on every opcode that takes them.
namespace gpuadvise::ir {

/// The first space that it names.
StateSpace spaceOf(const Form& form);

/// The sides in a modifier such as `m16n8k16`, or zeros.
std::array<int, 3> matrixShapeOf(const Form& form);

/// What `.add`, `.min`, `.and` and the like stand for, or Op::Unknown.
Op combinerOf(const Form& form);

/// A float primitive with the form's rounding, flushing, saturation and precision.
Instruction realPrimitive(const Form& form, Op op, Type type);

}  // namespace gpuadvise::ir
