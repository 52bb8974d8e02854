#include "analyzer/ir/meanings/modifiers.h"

#include <llvm/ADT/StringRef.h>

namespace gpuadvise::ir {

StateSpace spaceOf(const Form& form) {
  for (const std::string& word : form.words) {
    if (const std::optional<StateSpace> space = parseSpace(word)) return *space;
  }
  return StateSpace::Generic;
}

std::array<int, 3> matrixShapeOf(const Form& form) {
  for (llvm::StringRef rest : form.words) {
    std::array<std::uint16_t, 3> sides{};
    const auto takes = [&](const char* letter, std::uint16_t& side) {
      return rest.consume_front(letter) && !rest.consumeInteger(10, side) && side <= 256;
    };
    if (takes("m", sides[0]) && takes("n", sides[1]) && takes("k", sides[2])) return {sides[0], sides[1], sides[2]};
  }
  return {};
}

Op combinerOf(const Form& form) {
  for (const Op op : {Op::Add, Op::Min, Op::Max, Op::And, Op::Or, Op::Xor}) {
    if (form.has(nameOf(op))) return op;
  }
  return Op::Unknown;
}

Instruction realPrimitive(const Form& form, Op op, Type type) {
  return {.op = op,
          .type = type,
          .rounding = form.has("rz") || form.has("rzi")   ? Rounding::Zero
                      : form.has("rm") || form.has("rmi") ? Rounding::Down
                      : form.has("rp") || form.has("rpi") ? Rounding::Up
                                                          : Rounding::Nearest,
          .precision = form.has("approx") || form.has("full") ? Precision::Approximate : Precision::Exact,
          .flushes = form.has("ftz"),
          .saturates = form.has("sat") && type.isFloat()};
}

}  // namespace gpuadvise::ir
