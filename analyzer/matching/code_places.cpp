#include "analyzer/matching/code_places.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "support/files.h"

namespace gpuadvise {
namespace {

/// nvcc writes '?' for each byte of a path that is not UTF-8. This is what both spellings have in common.
std::string asciiOf(std::string path) {
  std::erase_if(path, [](char c) { return c == '?' || !llvm::isASCII(c); });
  return path;
}

std::string pathOnDisk(const std::string& written, const std::set<std::string>& read) {
  std::string path = absolutePath(written, "/");
  if (path.find('?') == std::string::npos || read.contains(path)) return path;
  const auto found = std::ranges::find(read, asciiOf(path), asciiOf);
  return found == read.end() ? path : absolutePath(*found);
}

}  // namespace

CodePlaces::CodePlaces(ir::Module& module, const std::vector<Renumbering>& renumberings,
                       const std::set<std::string>& read, const UserFiles& files)
    : module_(module) {
  for (ir::SourceFile& file : module.files) {
    file.path = pathOnDisk(file.path, read);
    file.isUser = files.contains(file.path);
  }
  for (const Renumbering& lines : renumberings) {
    std::set<int> claimed;
    for (const auto [index, file] : llvm::enumerate(module.files)) {
      if (lines.claims(file.path)) claimed.insert(static_cast<int>(index));
    }
    const auto onDisk =
        static_cast<int>(std::ranges::find(module.files, lines.file, &ir::SourceFile::path) - module.files.begin());
    if (onDisk == std::ssize(module.files)) module.files.push_back({lines.file, files.contains(lines.file)});
    for (const auto [index, place] : llvm::enumerate(module.positions)) {
      const int offset = place.line - lines.claimedFirst;
      if (claimed.contains(place.file) && place.line > 0 && offset >= 0 && offset < lines.count)
        choices_[index].push_back({onDisk, lines.first + offset, place.column, place.inlinedAt});
    }
  }
  // The file that is claimed may also have been compiled itself.
  for (auto& [index, choices] : choices_) choices.push_back(module.positions[index]);
  settleFor({});
}

void CodePlaces::settleFor(const KernelFacts& kernel) {
  const auto isInKernel = [&](const ir::Position& place) {
    return llvm::any_of(kernel.extent, [&](const Range& range) {
      return range.begin.line <= place.line && place.line <= range.endLine &&
             range.begin.file == module_.files[place.file].path;
    });
  };
  for (const auto& [index, choices] : choices_) {
    const auto own = llvm::find_if(choices, isInKernel);
    module_.positions[index] = own != choices.end() ? *own : choices.front();
  }
}

}  // namespace gpuadvise
