#include "tuning/rewrites/private_header.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Regex.h>

#include <filesystem>

#include "analyzer/toolchain/header_names.h"
#include "support/files.h"

namespace gpuadvise::tuning {
namespace {

namespace fs = std::filesystem;

bool mayInclude(const std::string& path, const std::string& header) {
  static const llvm::Regex kCode(R"(\.(cuh?|hip|[ch](pp|xx|\+\+)?|cc|hh|in[cl]|[it]pp|tcc)$)", llvm::Regex::IgnoreCase);
  if (!kCode.match(path)) return false;
  const std::optional<std::string> text = readFileIfPresent(path);
  return !text || llvm::any_of(headerNamesIn(*text).included, [&](const HeaderName& included) {
    return included.name.empty() || fs::path(included.name).filename() == fs::path(header).filename();
  });
}

}  // namespace

bool isPrivateHeader(const std::string& header, const std::string& source) {
  if (parentOf(header) != parentOf(source)) return false;
  std::error_code unlisted;
  for (fs::recursive_directory_iterator entry(parentOf(source), unlisted), end; !unlisted && entry != end;
       entry.increment(unlisted)) {
    if (entry->path() != source && mayInclude(entry->path(), header)) return false;
  }
  return !unlisted;
}

}  // namespace gpuadvise::tuning
