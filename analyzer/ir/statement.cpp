#include "analyzer/ir/statement.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <bit>

namespace gpuadvise::ir {

std::string Form::mnemonic() const { return llvm::join(words, "."); }

bool Form::has(std::string_view modifier) const { return llvm::is_contained(llvm::drop_begin(words), modifier); }

std::optional<Type> parseType(std::string_view modifier) {
  using Kind = Type::Kind;
  llvm::StringRef word(modifier);
  if (word == "pred") return kPredicate;
  if (word == "tf32") return Type{Kind::OtherFloat, 32};
  if (word == "e4m3x2" || word == "e5m2x2") return Type{Kind::OtherFloat, 16};
  const int parts = partsOf(modifier);
  if (parts == 2) word.consume_back("x2");
  const std::optional<Kind> kind = word.consume_front("bf")  ? Kind::BFloat
                                   : word.consume_front("b") ? Kind::Bits
                                   : word.consume_front("f") ? Kind::Float
                                   : word.consume_front("s") ? Kind::Signed
                                   : word.consume_front("u") ? Kind::Unsigned
                                                             : std::optional<Kind>();
  unsigned bits = 0;
  if (!kind || word.getAsInteger(10, bits) || !std::has_single_bit(bits) || bits > 128) return std::nullopt;
  if (*kind >= Kind::Float && (bits < 16 || bits > (*kind == Kind::Float ? 64 : 16))) return std::nullopt;
  return Type{*kind}.withBits(static_cast<int>(bits) * parts);
}

std::optional<StateSpace> parseSpace(std::string_view modifier) {
  const llvm::StringRef word = llvm::StringRef(modifier).split("::").first;
  if (word == "global") return StateSpace::Global;
  if (word == "shared") return StateSpace::Shared;
  if (word == "local") return StateSpace::Local;
  if (word == "const") return StateSpace::Constant;
  if (word == "param") return StateSpace::Parameter;
  return std::nullopt;
}

}  // namespace gpuadvise::ir
