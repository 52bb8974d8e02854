#include "analyzer/ir/lexer.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace gpuadvise::ir {
namespace {

bool isWordCharacter(char c) { return llvm::isAlnum(c) || c == '_' || c == '$' || c == '%' || c == '.'; }

}  // namespace

std::string_view Lexer::take() {
  const std::string_view token = token_;
  advance();
  return token;
}

bool Lexer::accept(std::string_view token) {
  if (token_ != token) return false;
  advance();
  return true;
}

std::int64_t Lexer::takeInteger() {
  const bool negative = accept("-");
  const std::uint64_t magnitude = parseNumber(take()).value_or(0);
  return static_cast<std::int64_t>(negative ? 0 - magnitude : magnitude);
}

void Lexer::skipPast(std::string_view token) {
  while (!atEnd() && take() != token) {
  }
}

void Lexer::skipBlanks() {
  while (at_ < text_.size()) {
    const std::string_view rest = text_.substr(at_);
    if (llvm::isSpace(rest[0])) {
      startsLine_ |= rest[0] == '\n';
      ++at_;
    } else if (rest.starts_with("//")) {
      at_ += std::min(rest.find('\n'), rest.size());
    } else if (rest.starts_with("/*")) {
      at_ += std::min(rest.find("*/", 2), rest.size() - 2) + 2;
    } else {
      return;
    }
  }
}

void Lexer::advance() {
  startsLine_ = false;
  skipBlanks();
  const std::size_t begin = at_;
  if (at_ < text_.size() && text_[at_] == '"') {
    for (++at_; at_ < text_.size() && text_[at_] != '"'; ++at_) at_ += text_[at_] == '\\' ? 1 : 0;
    at_ = std::min(at_ + 1, text_.size());
  } else if (at_ < text_.size() && isWordCharacter(text_[at_])) {
    // Inline assembly may run an opcode into its first register: `mov.b32%r1`.
    for (++at_; at_ < text_.size() && text_[at_] != '%'; ++at_) {
      if (text_.substr(at_).starts_with("::")) {
        ++at_;
      } else if (!isWordCharacter(text_[at_])) {
        break;
      }
    }
  } else if (at_ < text_.size()) {
    ++at_;
  }
  token_ = text_.substr(begin, at_ - begin);
}

std::optional<std::int64_t> parseNumber(std::string_view word) {
  llvm::StringRef digits(word);
  if (digits.empty() || !llvm::isDigit(digits[0])) return std::nullopt;
  const bool isFloat = digits.consume_front_insensitive("0f") || digits.consume_front_insensitive("0d");
  digits.consume_back("U");
  std::uint64_t number = 0;
  if (digits.getAsInteger(isFloat ? 16 : 0, number)) return std::nullopt;
  return static_cast<std::int64_t>(number);
}

std::string unquote(std::string_view token) {
  llvm::StringRef rest = llvm::StringRef(token).substr(1);
  rest.consume_back("\"");
  std::string bytes;
  while (!rest.empty()) {
    unsigned octal = 0;
    const bool escaped = rest.size() > 1 && rest.consume_front("\\");
    if (escaped && !rest.take_front(3).getAsInteger(8, octal)) {
      bytes += static_cast<char>(octal);
      rest = rest.substr(3);
    } else {
      bytes += escaped && rest[0] == 't' ? '\t' : rest[0];
      rest = rest.substr(1);
    }
  }
  return bytes;
}

}  // namespace gpuadvise::ir
