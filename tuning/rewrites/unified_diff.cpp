#include "tuning/rewrites/unified_diff.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/files.h"

namespace gpuadvise::tuning {
namespace {

constexpr std::size_t kContextLines = 3;

/// Appends each line behind `mark`, and returns how many.
std::size_t appendLines(std::string& out, char mark, std::string_view text) {
  const std::vector<std::size_t> starts = lineStarts(text);
  for (std::size_t i = 1; i < starts.size(); ++i)
    (out += mark) += text.substr(starts[i - 1], starts[i] - starts[i - 1]);
  if (!text.empty() && !text.ends_with('\n')) out += "\n\\ No newline at end of file\n";
  return starts.size() - 1;
}

/// Whole lines from `first` up to `last`, counted from 0, and the replacements in them.
struct Block {
  std::size_t first = 0;
  std::size_t last = 0;
  clang::tooling::Replacements replacements;
};

std::vector<Block> blocksOf(const FilePatch& file, const std::vector<std::size_t>& starts) {
  const auto lineOf = [&](std::size_t offset) {
    return std::min<std::size_t>(std::ranges::upper_bound(starts, offset) - starts.begin(), starts.size() - 1) - 1;
  };
  std::vector<Block> blocks;
  for (const clang::tooling::Replacement& edit : file.replacements) {
    const std::size_t line = lineOf(edit.getOffset());
    if (blocks.empty() || line > blocks.back().last) blocks.push_back({line});
    Block& block = blocks.back();
    block.last = lineOf(edit.getOffset() + edit.getLength()) + 1;
    const auto offset = static_cast<unsigned>(edit.getOffset() - starts[block.first]);
    llvm::cantFail(block.replacements.add({"", offset, edit.getLength(), edit.getReplacementText()}));
  }
  return blocks;
}

std::string hunksOf(const FilePatch& file) {
  const std::vector<std::size_t> starts = lineStarts(file.before);
  const auto lines = [&](std::size_t first, std::size_t last) {
    return file.before.substr(starts[first], starts[last] - starts[first]);
  };
  const std::vector<Block> blocks = blocksOf(file, starts);
  std::string out;
  std::ptrdiff_t shift = 0;
  for (auto block = blocks.begin(); block != blocks.end();) {
    const std::size_t first = block->first - std::min(block->first, kContextLines);
    std::size_t at = first;
    std::size_t newCount = 0;
    std::string body;
    do {
      newCount += appendLines(body, ' ', lines(at, block->first));
      appendLines(body, '-', lines(block->first, block->last));
      newCount += appendLines(body, '+', FilePatch{lines(block->first, block->last), block->replacements}.after());
      at = block->last;
      ++block;
    } while (block != blocks.end() && block->first <= at + 2 * kContextLines);
    const std::size_t last = std::min(at + kContextLines, starts.size() - 1);
    newCount += appendLines(body, ' ', lines(at, last));
    out += fmt::format("@@ -{},{} +{},{} @@\n{}", first + 1, last - first, first + 1 + shift, newCount, body);
    shift += static_cast<std::ptrdiff_t>(newCount - (last - first));
  }
  return out;
}

/// As git writes it: in quotes where it has a control character, and before a tab where it has a space.
std::string headerName(const std::string& name) {
  std::string escaped;
  for (const unsigned char c : name) {
    escaped += c < ' ' || c == '"' || c == '\\' ? fmt::format("\\{:03o}", c) : std::string(1, static_cast<char>(c));
  }
  if (escaped != name) return '"' + escaped + '"';
  return name.find(' ') == std::string::npos ? name : name + '\t';
}

}  // namespace

std::string unifiedDiff(const Patch& patch, const std::string& workingDirectory) {
  std::string out;
  for (const auto& [path, file] : patch.files()) {
    const auto name = pathBelow(workingDirectory, path);
    out += fmt::format("--- {}\n+++ {}\n{}", headerName(name ? "a/" + *name : path),
                       headerName(name ? "b/" + *name : path), hunksOf(file));
  }
  return out;
}

}  // namespace gpuadvise::tuning
