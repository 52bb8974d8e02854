#include "driver/nolint.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <llvm/ADT/StringExtras.h>

#include "analyzer/toolchain/comments.h"
#include "driver/project/values.h"

namespace gpuadvise::cli {
namespace {

using llvm::StringRef;

constexpr llvm::StringLiteral kWord = "NOLINT";
constexpr unsigned kTypoDistance = 2;  // a name further from ours than this is another linter's

bool isWordCharacter(char c) { return llvm::isAlnum(c) || c == '_'; }

/// The rules that a comment goes on to name without brackets, as in `NOLINT: bank-conflict`.
std::vector<std::string> rulesLeading(StringRef text, RuleList rules) {
  std::vector<std::string> names;
  while (true) {
    text = text.drop_until(llvm::isAlnum);
    const StringRef word = text.take_while([](char c) { return llvm::isAlnum(c) || c == '-'; });
    if (!llvm::is_contained(namesOf(rules), std::string_view(word))) return names;
    names.push_back(word.str());
    text = text.drop_front(word.size());
  }
}

}  // namespace

Suppressions::Suppressions(std::string_view source, RuleList rules) {
  if (source.find(kWord) == std::string_view::npos) return;
  for (const auto [index, line] : llvm::enumerate(lexLines(source))) {
    for (const std::string& comment : line.comments) readComment(comment, static_cast<int>(index) + 1, rules);
  }
  for (const Span& span : open_) problems_.push_back({span.first, "NOLINTBEGIN has no NOLINTEND, so it is ignored"});
}

void Suppressions::readComment(std::string_view text, int line, RuleList rules) {
  const StringRef comment = text;
  for (std::size_t at = comment.find(kWord); at != StringRef::npos; at = comment.find(kWord, at + 1)) {
    const StringRef before = comment.take_front(at);
    const StringRef kind = comment.drop_front(at + kWord.size()).take_while(isWordCharacter);
    if (!before.empty() && isWordCharacter(before.back())) continue;
    if (!llvm::is_contained({"", "NEXTLINE", "BEGIN", "END"}, kind)) continue;

    StringRef after = comment.drop_front(at + kWord.size() + kind.size()).ltrim();
    const StringRef closing = after.consume_front("(") ? ")" : after.consume_front("[") ? "]" : "";
    if (!after.contains(closing)) {
      problems_.push_back({line, fmt::format("the list of this NOLINT has no '{}', so it is ignored", closing.str())});
      continue;
    }
    Span span{line, line, closing.empty() ? rulesLeading(after, rules) : splitWords(after.split(closing).first)};
    if (closing.empty() && span.patterns.empty()) {
      // Without a list it silences every rule, so it does not count in the middle of a sentence.
      const bool leads = before.trim("/*!< \t").empty() || before.rtrim().ends_with("//");
      if (leads || after.trim("*/ \t").empty()) add(kind, {line, line, {"*"}});
      continue;
    }
    std::ranges::sort(span.patterns);
    for (const std::string& name : span.patterns) {
      const unsigned distance = nearestName(name, namesOf(rules)).second;
      if (distance > 0 && distance <= kTypoDistance && name.find('*') == std::string::npos) {
        problems_.push_back({line, "in NOLINT, " + unknownName("rule", name, namesOf(rules))});
      }
    }
    add(kind, std::move(span));
  }
}

void Suppressions::add(std::string_view kind, Span span) {
  if (kind == "BEGIN") return open_.push_back(std::move(span));
  if (kind == "NEXTLINE") span.last = ++span.first;
  if (kind == "END") {
    // A bare NOLINTEND closes the innermost block, whatever its list.
    const bool bare = span.patterns == std::vector<std::string>{"*"};
    const auto begin = std::find_if(open_.rbegin(), open_.rend(),
                                    [&](const Span& other) { return bare || other.patterns == span.patterns; });
    if (begin == open_.rend())
      return problems_.push_back({span.first, "NOLINTEND has no NOLINTBEGIN with the same list"});
    span = {begin->first, span.last, begin->patterns};
    open_.erase(std::next(begin).base());
  }
  spans_.push_back(std::move(span));
}

bool Suppressions::covers(int line, std::string_view rule) const {
  const std::string name(rule);
  return llvm::any_of(spans_, [&](const Span& span) {
    return span.first <= line && line <= span.last && llvm::any_of(span.patterns, [&](const std::string& pattern) {
             return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
           });
  });
}

}  // namespace gpuadvise::cli
