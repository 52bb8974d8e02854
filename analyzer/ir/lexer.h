#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gpuadvise::ir {

/// Splits PTX into words, quoted strings and single punctuation marks. The token at the end is empty.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) { advance(); }

  std::string_view peek() const { return token_; }
  bool atEnd() const { return token_.empty(); }
  bool startsLine() const { return startsLine_; }

  std::string_view take();
  bool accept(std::string_view token);
  std::int64_t takeInteger();
  void skipPast(std::string_view token);

 private:
  void advance();
  void skipBlanks();

  std::string_view text_;
  std::string_view token_;
  std::size_t at_ = 0;
  bool startsLine_ = true;
};

/// An integer, or the bits of a `0f` or `0d` literal.
std::optional<std::int64_t> parseNumber(std::string_view word);

/// The bytes that a quoted string stands for.
std::string unquote(std::string_view token);

}  // namespace gpuadvise::ir
