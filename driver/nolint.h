#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "driver/engine.h"

namespace gpuadvise::cli {

/// The NOLINT comments of one file.
class Suppressions {
 public:
  struct Problem {
    int line = 0;
    std::string message;
  };

  Suppressions(std::string_view source, RuleList rules);

  bool covers(int line, std::string_view rule) const;

  /// Comments that suppress less than their writer meant.
  const std::vector<Problem>& problems() const { return problems_; }

 private:
  struct Span {
    int first = 0;
    int last = 0;
    std::vector<std::string> patterns;
  };

  void readComment(std::string_view comment, int line, RuleList rules);
  void add(std::string_view kind, Span span);

  std::vector<Span> spans_;
  std::vector<Span> open_;
  std::vector<Problem> problems_;
};

}  // namespace gpuadvise::cli
